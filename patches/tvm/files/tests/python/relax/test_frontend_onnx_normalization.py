# Licensed to the Apache Software Foundation (ASF) under one
# or more contributor license agreements.  See the NOTICE file
# distributed with this work for additional information
# regarding copyright ownership.  The ASF licenses this file
# to you under the Apache License, Version 2.0 (the
# "License"); you may not use this file except in compliance
# with the License.  You may obtain a copy of the License at
#
#   http://www.apache.org/licenses/LICENSE-2.0
#
# Unless required by applicable law or agreed to in writing,
# software distributed under the License is distributed on an
# "AS IS" BASIS, WITHOUT WARRANTIES OR CONDITIONS OF ANY
# KIND, either express or implied.  See the License for the
# specific language governing permissions and limitations
# under the License.
"""ONNX's normalizations."""

import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx import from_onnx
from tvm.relax.frontend.onnx.testing import check, noise, parse


def test_layer_normalization_gives_its_statistics_and_broadcasts():
    model = parse("""(float[N, A, B] x, float[C] s) => (float[] y, float[] m, float[] d) {
        y, m, d = LayerNormalization <axis = 1> (x, s) }""")
    check(model, [noise(2, 3, 4), noise(4)], [noise(1, 2, 5), noise(5)])


def test_layer_normalization_stays_one_operator():
    model = parse("(float[N, M] x) => (float[] y) { y = LayerNormalization(x, s) }", s=noise(4))
    assert "layer_norm" in from_onnx(model).script()
    check(model, [noise(3, 4)])


@pytest.mark.parametrize(
    "call", ["InstanceNormalization(x, s, s)", "BatchNormalization(x, s, s, s, s)"]
)
def test_parameters_must_fit_the_channels(call):
    model = parse(f"(float[N, C, W] x, float[K] s) => (float[] y) {{ y = {call} }}")
    run = check(model, [noise(2, 3, 4), abs(noise(3))])
    with pytest.raises(ValueError, match="do not fit the channels"):
        run(noise(2, 3, 4), noise(2))


@pytest.mark.parametrize(
    "call", ["LpNormalization <p = 1>", "LRN <size = 3>", "Hardmax <axis = 1>"]
)
def test_symbolic_dims(call):
    check(parse(f"(float[N, C, H, W] x) => (float[] y) {{ y = {call} (x) }}"), [noise(2, 4, 3, 2)])


def test_instance_normalization_of_float16_with_a_large_variance():
    graph = "(float16[N, 2, W] x) => (float16[] y) { y = InstanceNormalization(x, s, s) }"
    model = parse(graph, s=noise(2, dtype="float16"))
    check(model, [noise(1, 2, 9, dtype="float16") * 900], tolerance=1e-2)


if __name__ == "__main__":
    pytest.main([__file__])
