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
"""Fused kernels of elementwise, data-movement and reducing operators."""

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm import relax
from tvm.relax import op
from tvm.relax.backend.cpu_generic.testing import build, noise, operators

# Either side of a vector of 4, 8 and 16 lanes, and enough for threads.
SIZES = [(0, 3), (3, 0), (1, 1), (3, 5), (7, 9), (16, 16), (15, 17), (33, 64), (300, 1025)]


def check(body, expected, *signatures, sizes=SIZES, kernels=1, target=None):
    """Compare with NumPy, where the dims "m" and "n" take each pair of sizes."""
    assert [name for name in operators(body, *signatures) if name != "reshape"] == [
        "call_tir"
    ] * kernels
    run = build(body, *signatures, target=target)
    typed = [s if isinstance(s, tuple) else (s, "float32") for s in signatures]
    for m, n in sizes:
        shapes = [[{"m": m, "n": n}.get(dim, dim) for dim in shape] for shape, _ in typed]
        arrays = [noise(*shape, dtype=dtype) for shape, (_, dtype) in zip(shapes, typed)]
        desired = expected(*arrays)
        np.testing.assert_allclose(run(*arrays), desired, rtol=1e-4, atol=1e-4, strict=True)


@pytest.mark.parametrize("target", [None, "llvm"])
def test_elementwise_operators_that_broadcast(target):
    check(
        lambda bb, x, row, column: op.where(op.less(x, row), op.tanh(x + column), x * row),
        lambda x, row, column: np.where(x < row, np.tanh(x + column), x * row),
        *(["m", "n"], ["n"], ["m", 1]),
        target=target,
    )


def test_a_value_that_is_used_elsewhere_gets_its_own_kernel():
    def body(bb, x):
        shared = bb.emit(op.exp(x))
        return relax.Tuple([op.negative(shared), op.square(shared)])

    assert operators(body, ["n"]) == ["call_tir"] * 3


@pytest.mark.parametrize("channels", [1, 3, 20])
def test_subsampling(channels):
    check(
        lambda bb, x: op.strided_slice(x, [1, 2], [0, 1], [2**30] * 2, [2, 2]),
        lambda x: x[:, ::2, 1::2],
        [2, "m", "n", channels],
    )


@pytest.mark.parametrize("dtype", ["float32", "int64", "uint8", "bool"])
def test_transpose(dtype):
    check(lambda bb, x: op.permute_dims(x), lambda x: x.T, (["m", "n"], dtype))


@pytest.mark.parametrize("shape, axes", [([3, "m", "n"], [1, 2, 0]), (["m", "n", 3], [2, 0, 1])])
def test_transpose_of_a_short_axis(shape, axes):
    check(lambda bb, x: op.permute_dims(x, axes), lambda x: x.transpose(axes), shape)


def test_views_join_the_kernel_that_reads_them():
    def body(bb, x):
        a, b = bb.emit(op.split(op.flip(x, 0), 2, axis=2))
        return op.permute_dims(op.reshape(a * op.sigmoid(b), [*x.ty.shape.values[:2], 2, 5]))

    def expected(x):
        a, b = np.split(x[::-1], 2, axis=2)
        return (a / (1 + np.exp(-b))).reshape(*x.shape[:2], 2, 5).T

    check(body, expected, ["m", "n", 20], sizes=SIZES[:-1])


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_concat_computes_its_parts_in_place(axis):
    check(
        lambda bb, x: op.concat([op.abs(x), x, op.negative(x)], axis),
        lambda x: np.concatenate([abs(x), x, -x], axis),
        ["m", "n", 1],
    )


def test_pad():
    check(
        lambda bb, x: op.nn.pad(op.abs(x), [1, 0, 2, 19], "constant", 0.5),
        lambda x: np.pad(abs(x), [(1, 0), (2, 19)], constant_values=0.5),
        ["m", "n"],
    )


@pytest.mark.parametrize("axis", [0, 1])
def test_take(axis):
    check(
        lambda bb, x, i: op.abs(op.take(x, op.clip(i, 0, 20), axis)),
        lambda x, i: abs(x.take(i.clip(0, 20), axis)),
        *([21, 21], (["m", "n"], "int32")),
        sizes=SIZES[:-1],
    )


@pytest.mark.parametrize("axis", [[0], [1], [0, 1]])
@pytest.mark.parametrize("name, dtype", [("sum", "float64"), ("max", "float32"), ("min", "int8")])
def test_reductions_give_the_identity_for_no_elements(name, dtype, axis):
    initial = {"sum": 0, "max": -np.inf, "min": 127}[name]
    check(
        lambda bb, x: getattr(op, name)(op.negative(x), axis),
        lambda x: getattr(np, name)(-x, tuple(axis), initial=initial),
        (["m", "n"], dtype),
    )


def test_max_keeps_nan():
    run = build(lambda bb, x: op.max(x, [1]), ["m", "n"])
    np.testing.assert_array_equal(run(np.where(np.eye(37), np.nan, noise(37, 37))), np.nan)


def test_a_normalization_that_is_spelled_out_is_one_kernel():
    def body(bb, x, y):
        total = bb.emit(x + y)
        centered = bb.emit(total - op.expand_dims(op.mean(total, [1]), 1))
        square = op.power(centered, relax.const(2.0))
        return centered / op.sqrt(op.mean(square, [1], True) + relax.const(0.1))

    def expected(x, y):
        total = x + y
        return (total - total.mean(1)[:, None]) / np.sqrt(total.var(1) + 0.1)[:, None]

    check(body, expected, ["m", "n"], ["n"], sizes=SIZES[2:])


def test_a_result_does_not_share_memory_with_an_input():
    assert operators(lambda bb, x: op.flatten(x), ["m", "n"]) == ["call_tir"]


if __name__ == "__main__":
    tvm.testing.main()
