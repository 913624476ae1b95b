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
# ruff: noqa: E402
"""Elementwise operators, reductions and matrix products, against TensorFlow."""

import numpy as np
import pytest

tf = pytest.importorskip("tensorflow")

from tvm.relax.frontend.tensorflow import from_tensorflow
from tvm.relax.frontend.tensorflow.testing import Random, build, check, trace


def each(names):
    """One function that applies all the named operators, so that it is compiled once."""
    functions = [getattr(tf.raw_ops, name) for name in names.split()]
    return lambda *xs: [function(**dict(zip("xy", xs))) for function in functions]


UNARY = "Abs Neg Sign Square Round"
FLOAT_UNARY = """Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Erfc Exp Expm1 Floor Inv
    IsFinite IsInf IsNan Log Log1p Reciprocal Rint Rsqrt Sigmoid Sin Sinh Sqrt Tan Tanh"""
BINARY = """Add AddV2 Div Equal FloorDiv FloorMod Greater GreaterEqual Less LessEqual Maximum
    Minimum Mod Mul NotEqual SquaredDifference Sub TruncateDiv TruncateMod"""
EDGES = np.float32([np.nan, np.inf, -np.inf, -2.5, -1, -0.5, 0, 1e-6, 0.5, 1, 1.5, 30])


def test_unary():
    check(each(f"{UNARY} {FLOAT_UNARY}"), EDGES)


def test_binary_operators_broadcast_unknown_sizes():
    sizes = [{"n": 3, "m": 3}, {"n": 1, "m": 4}, {"n": 2, "m": 1}]
    function = each(f"{BINARY} Atan2 Pow RealDiv")
    check(function, Random(["n", 5]), Random(["m", 1], low=0.5), sizes=sizes)


def test_integers():
    def function(x, y):
        return each(f"{UNARY} Invert")(x), each(f"{BINARY} BitwiseAnd BitwiseOr BitwiseXor")(x, y)

    check(function, Random(["m", 4], "int32", -9, 9), np.int32([-3, -1, 2, 5]))
    check(each("Pow"), np.int64([[3], [-2]]), np.int64([0, 1, 5, 39]))
    check(each("LeftShift RightShift"), np.int32([[-5], [9]]), np.int32([-1, 0, 3, 31, 40]))


def test_operators_that_guard_against_zero():
    x = np.float32([[0], [2], [-3]])
    check(each("DivNoNan MulNoNan Xdivy Xlogy Xlog1py"), x, np.float32([0, 1, 4, -0.5]))


@pytest.mark.parametrize("dtype, tolerance", [("float32", 1e-5), ("float64", 1e-12)])
def test_special_functions_keep_their_relative_precision(dtype, tolerance):
    x = np.concatenate([np.linspace(-9, 9, 101), np.logspace(-9, 0, 30)]).astype(dtype)
    function = trace(each("Erfc Expm1 Log1p"), x)
    for actual, expected in zip(build(from_tensorflow(function))(x), function(x)):
        np.testing.assert_allclose(actual, expected, rtol=tolerance)


def test_choosing_and_clipping():
    def function(x, y, rows):
        width = tf.cast(tf.size(x), "float32") / 20
        clip = tf.raw_ops.ClipByValue
        return [
            tf.raw_ops.Select(condition=rows, x=x, y=y),
            tf.where(tf.logical_not(x > 0) | (y > 1) & (y < 1.5), x, 0.0),
            tf.add_n([x, y, x]),
            clip(t=x, clip_value_min=0.0, clip_value_max=width),
            clip(t=x, clip_value_min=-tf.abs(y), clip_value_max=tf.abs(y)),
        ]

    check(function, Random(["n", "m"]), Random(["n", "m"]), Random(["n"], "bool"))


@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_reductions(dtype):
    def function(x):
        names = "Sum Prod Mean Max Min EuclideanNorm".split()
        calls = [(getattr(tf.raw_ops, name), x) for name in names]
        calls += [(tf.raw_ops.All, x > -2), (tf.raw_ops.Any, x > 1)]
        axes = [([-1, 0], False), ([1], True), (tf.zeros([0], "int32"), False)]
        reduced = [f(input=y, axis=a, keep_dims=keep) for f, y in calls for a, keep in axes]
        return reduced, tf.argmax(x, 1), tf.argmin(x, -1, "int32")

    check(function, Random(["n", "m", 2], dtype, -2, 3))


def test_reducing_nothing():
    def function(x):
        reducers = tf.reduce_sum, tf.reduce_prod, tf.reduce_max, tf.reduce_min, tf.reduce_mean
        return [f(x, 0) for f in reducers], tf.reduce_all(x > 0), tf.reduce_any(x > 0)

    check(function, Random([0, 2]))


def test_run_time_axes():
    def function(x, axes):
        return tf.reduce_mean(x, axes), tf.reduce_any(x > 1.5, axes, keepdims=True)

    check(function, Random(["n", "m", 2]), np.int32([-1, 0]))


def test_matrix_products():
    def function(a, b, batch):
        return tf.matmul(a, b, transpose_b=True), tf.matmul(batch, a, adjoint_a=True)

    check(function, Random(["n", "m"]), Random([4, "m"]), Random(["k", "n", 2]))
