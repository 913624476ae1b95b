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
"""ONNX's operators that tell or change a shape."""

import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx import from_onnx
from tvm.relax.frontend.onnx.testing import build, check, noise, parse


@pytest.mark.parametrize(
    "body, operands",
    [
        ("y = Reshape(x, s)", [[3, -1], [0, 6], [-1, 1]]),
        ("y = Expand(x, s)", [[1, 1], [4, 1], [1, 6]]),
    ],
)
def test_run_time_operand(body, operands):
    model = parse(f"(float[N, 1, 6] x, int64[2] s) => (float[] y) {{ {body} }}")
    check(model, *([noise(n, 1, 6), s] for n, s in zip((2, 3, 5), operands)))


def test_shape_arithmetic_keeps_the_dims():
    model = parse(
        """(float[N, M, 4] x) => (float[] y) {
            s = Shape <end = 1> (x) t = Concat <axis = 0> (s, rest) y = Reshape(x, t) }""",
        rest=[-1, 2],
    )
    main = from_onnx(model, keep_params_in_input=True)["main"]
    assert main.ret_ty.shape[0].same_as(main.params[0].ty.shape[0])
    check(model, [noise(2, 3, 4)], [noise(1, 5, 4)], keep_params_in_input=True)


def test_tile_and_flatten():
    model = parse("(float[N, M] x, int64[2] r) => (float[] y) { t = Tile(x, r) y = Flatten(t) }")
    check(model, [noise(2, 3), [2, 3]], [noise(1, 2), [0, 2]])


def test_a_reshape_that_does_not_divide_raises():
    run = build(parse("(float[N] x) => (float[2, ?] y) { y = Reshape(x, s) }", s=[2, -1]))
    with pytest.raises(ValueError, match=r"node 'y' \(Reshape\): cannot reshape"):
        run(noise(5))


def test_shape_of_an_input_of_unknown_rank():
    main = from_onnx(parse("(float[] x) => (int64[] y) { y = Shape(x) }"))["main"]
    assert "R.shape_of(x)" in main.script()


def test_a_size_that_zeros_leave_open_raises():
    model = parse(
        """(float[N, M, 4] x) => (float[] y) {
            s = Shape <end = 1> (x) t = Concat <axis = 0> (s, rest)
            y = Reshape <allowzero = 1> (x, t) }""",
        rest=[-1, 2],
    )
    run = check(model, [noise(0, 3, 4)], [noise(2, 0, 4)])
    with pytest.raises(ValueError, match="ambiguous"):
        run(noise(0, 0, 4))


if __name__ == "__main__":
    pytest.main([__file__])
