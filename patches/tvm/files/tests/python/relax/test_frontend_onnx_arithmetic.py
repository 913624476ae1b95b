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
"""ONNX's elementwise operators with several inputs."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import build, check, noise, parse


@pytest.mark.parametrize("name", ["Add", "Max", "Mean"])
def test_differently_named_dims_may_be_equal_or_one(name):
    model = parse(f"(float[N] a, float[M] b) => (float[] y) {{ y = {name}(a, b) }}")
    run = check(model, [noise(3), -noise(3)], [noise(1), noise(4)], [noise(2), noise(1)])
    with pytest.raises(ValueError, match="cannot broadcast"):
        run(noise(2), noise(3))


def test_arithmetic_on_a_shape():
    model = parse(
        "(float[N, 3] x) => (int64[2] y, bool[2] z) { s = Shape(x) y = Mul(s, k) z = Equal(s, k) }",
        k=[2],
    )
    check(model, [noise(2, 3)], [noise(5, 3)])


def test_clip_keeps_nan_and_ignores_a_nan_bound():
    model = parse("(float[N] x, float a, float b) => (float[] y) { y = Clip(x, a, b) }")
    x = np.array([np.nan, -3, 0.5, 3], "float32")
    check(model, *([x, *np.float32(bounds)] for bounds in [(0, 1), (np.nan, 1), (2, 1)]))


def test_pow_of_mixed_types():
    model = parse(
        "(int64[N] a, float[N] b) => (int64[] y, float[] z) { y = Pow(a, b) z = Pow(b, a) }"
    )
    check(model, [[2, 3, -2], np.float32([3, 0.5, 2])])


def test_an_integer_division_by_zero_raises():
    run = check(parse("(int64[N] a, int64[N] b) => (int64[] y) { y = Div(a, b) }"), [[-7], [2]])
    with pytest.raises(ValueError, match="divided by zero"):
        run([1], [0])


def test_an_integer_power_is_exact():
    run = build(parse("(int64[N] x, int32[N] n) => (int64[N] y) { y = Pow(x, n) }"))
    assert run([3, -1, 2], np.int32([39, -3, -1]))[0].tolist() == [3**39, -1, 0]


if __name__ == "__main__":
    pytest.main([__file__])
