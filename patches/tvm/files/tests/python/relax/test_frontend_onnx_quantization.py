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
"""ONNX's quantized operators."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import check, noise, parse


def integers(*shape):
    return np.clip(noise(*shape) * 50 + 128, 0, 255).astype("uint8")


SCALES = {"s": np.float32(0.02), "z": np.uint8(120), "out": np.float32(0.11)}


def test_convolution_with_a_scale_for_each_channel():
    model = parse(
        """(uint8[1, 2, H, W] x) => (uint8[] y) {
            y = QLinearConv <pads = [1, 0, 1, 0]> (x, s, z, w, each, z, out, z, b) }""",
        w=integers(3, 2, 3, 2),
        each=np.float32([0.01, 0.02, 0.03]),
        b=np.int32([100, -200, 0]),
        **SCALES,
    )
    check(model, [integers(1, 2, 4, 5)])


def test_matrix_product():
    body = "y = QLinearMatMul(a, s, z, b, s, z, out, z)"
    model = parse(f"(uint8[N, K] a, uint8[L, M] b) => (uint8[] y) {{ {body} }}", **SCALES)
    check(model, [integers(2, 5), integers(5, 3)])


def test_dynamic_quantization_of_zeros():
    model = parse("""(float[N] x) => (uint8[] y, float[] s, uint8[] z) {
        y, s, z = DynamicQuantizeLinear(x) }""")
    check(model, [noise(7)], [np.zeros(3, "float32")])


@pytest.mark.parametrize("count, operands", [("3", "s, z"), ("K", "s")])
def test_a_scale_for_each_of_a_run_time_number_of_channels(count, operands):
    model = parse(
        f"""(float[N, C, W] x, float[{count}] s) => (float[] y) {{
            q = QuantizeLinear(x, {operands}) y = DequantizeLinear(q, {operands}) }}""",
        z=np.int8([0, 1, -3]),
    )
    scales = np.float32([0.5, 0.1, 0.02])
    run = check(model, [noise(2, 3, 4), scales])
    with pytest.raises(ValueError, match="QuantizeLinear"):
        run(noise(2, 2, 4), scales)


if __name__ == "__main__":
    pytest.main([__file__])
