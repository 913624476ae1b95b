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
"""ONNX's operators that make a tensor."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import build, check, noise, parse


def test_range_and_fill_from_a_shape():
    model = parse("""(float[N] x) => (int64[] y, float[] z) {
        zero = Constant <value_int = 0> () step = Constant <value_int = 2> ()
        n = Size(x) y = Range(zero, n, step) s = Shape(y) z = ConstantOfShape(s) }""")
    check(model, [noise(5)], [noise(0)])


def test_an_operator_that_the_standard_defines_by_a_function():
    model = parse("(float[N] x) => (float[N] y) { t = Swish(x) y = Swish <alpha = 0.5> (t) }", 24)
    check(model, [noise(3)], [noise(8)])


def test_triangles():
    model = parse("""(float[N, M] x, int64 k) => (float[] y, int32[] z) {
        y = Trilu <upper = 0> (x, k) z = EyeLike <k = 1, dtype = 6> (x) }""")
    check(model, [noise(3, 4), -1], [noise(5, 2), 1])


def test_a_negative_size_raises():
    run = build(parse("(int64[2] s) => (float[] y) { y = ConstantOfShape(s) }"))
    with pytest.raises(ValueError, match="ConstantOfShape"):
        run([2, -1])


def test_a_float_range_counts_its_steps_in_double():
    model = parse("(float a, float b, float c) => (float[] y) { y = Range(a, b, c) }")
    check(model, *(np.float32(bounds) for bounds in [(0, 0.3, 0.1), (-7.8, -1.4, 0.2), (0, 1, 2)]))


if __name__ == "__main__":
    pytest.main([__file__])
