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
"""ONNX's pools."""

import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import check, noise, parse


@pytest.mark.parametrize(
    "body",
    [
        'y = MaxPool <kernel_shape = [3], strides = [2], auto_pad = "SAME_LOWER"> (x)',
        "y = AveragePool <kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1> (x)",
        "y = LpPool <kernel_shape = [3], strides = [2], ceil_mode = 1> (x)",
        "t, i = MaxPool <kernel_shape = [2], strides = [2]> (x) s = Shape(x)"
        " y = MaxUnpool <kernel_shape = [2], strides = [2]> (t, i, s)",
    ],
)
def test_a_symbolic_width(body):
    check(
        parse(f"(float[1, 2, N] x) => (float[] y) {{ {body} }}"), [noise(1, 2, 5)], [noise(1, 2, 8)]
    )


def test_col2im():
    model = parse(
        "(float[1, 8, L] x, int64[2] s) => (float[] y) { y = Col2Im <strides = [1, 2]> (x, s, b) }",
        b=[2, 2],
    )
    check(model, [noise(1, 8, 4), [3, 4]], [noise(1, 8, 3), [4, 3]])


@pytest.mark.parametrize("operator", ["GlobalLpPool", "LpPool <kernel_shape = [2]>"])
def test_the_powers_of_float16_do_not_overflow(operator):
    model = parse(f"(float16[N, 2, W] x) => (float16[] y) {{ y = {operator} (x) }}")
    check(model, [noise(1, 2, 9, dtype="float16") * 900], tolerance=1e-2)


if __name__ == "__main__":
    pytest.main([__file__])
