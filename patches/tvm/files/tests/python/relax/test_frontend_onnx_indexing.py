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
"""ONNX's gathers and scatters."""

import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import check, noise, parse


@pytest.mark.parametrize(
    "body",
    [
        "y = Gather(x, i)",
        "y = GatherElements(x, i)",
        "y = GatherND(x, i)",
        "u = Cast <to = 1> (i) y = ScatterElements(x, i, u)",
    ],
)
def test_an_index_out_of_range_raises(body):
    model = parse(f"(float[N, 2] x, int64[K, 2] i) => (float[] y) {{ {body} }}")
    run = check(model, [noise(3, 2), [[-3, 1], [2, 0]]], [noise(5, 2), [[4, -1]]])
    for index in (3, -4, 10**10):
        with pytest.raises(ValueError, match="out of range"):
            run(noise(3, 2), [[index, 0]])


def test_reverse_sequence():
    model = parse("(float[T, N] x, int64[N] n) => (float[] y) { y = ReverseSequence(x, n) }")
    check(model, [noise(4, 2), [4, 2]], [noise(3, 3), [0, 1, 3]])


def test_tensor_scatter():
    model = parse(
        """(float[N, T, 2] x, float[N, K, 2] u, int64[N] at) => (float[] y) {
            y = TensorScatter <mode = "circular"> (x, u, at) }""",
        24,
    )
    check(model, [noise(2, 4, 2), noise(2, 2, 2), [3, 0]])


if __name__ == "__main__":
    pytest.main([__file__])
