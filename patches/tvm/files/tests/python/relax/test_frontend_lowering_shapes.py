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
"""Slicing, reshaping and broadcasting in the importers' shared lowering, against NumPy."""

import itertools

import numpy as np
import pytest

import tvm.testing
from tvm import relax
from tvm.relax.frontend import lowering
from tvm.relax.frontend.lowering import broadcasting, reshaping, slicing
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp, trace

BOUNDS = [-(2**63), -9, -3, -1, 0, 1, 3, 9, 2**63 - 1]


@pytest.mark.parametrize("size", ["n", 4])
@pytest.mark.parametrize("step", [None, 1, 2, -1, -3])
def test_slice_with_constant_bounds(size, step):
    ends = [None, -(2**63), -2, 0, 3, 2**63 - 1]
    parts = [slice(start, stop, step) for start, stop in itertools.product(ends, ends)]
    run = build(lambda bb, x: [slicing.slice_axes(bb, x, {-1: p}) for p in parts], [2, size])
    for length in range(6) if size == "n" else [size]:
        for part, actual in zip(parts, run(ramp(2, length))):
            assert_same(actual, ramp(2, length)[:, part])


@pytest.mark.parametrize("fixed_step", [None, 1, 2, -2])
def test_slice_with_run_time_bounds(fixed_step):
    def body(bb, x, bounds):
        start, stop, step = lowering.ints(bb, bounds)
        return slicing.slice_axes(bb, x, {0: slice(start, stop, fixed_step or step)})

    run = build(body, ["n"], ([3], "int64"))
    steps = [fixed_step] if fixed_step else [step for step in BOUNDS if step]
    for length, *bounds in itertools.product([0, 1, 4], BOUNDS, BOUNDS, steps):
        assert_same(run(ramp(length), bounds), ramp(length)[slice(*bounds)])


def test_a_chain_of_slices_stays_small():
    def body(bb, x):
        for _ in range(25):
            x = slicing.slice_axes(bb, x, {0: slice(-60, -1)})
        return x

    assert len(trace(body, ["n"])["main"].script()) < 50_000
    assert_same(build(body, ["n"])(ramp(40)), ramp(15))


def test_static_slice_is_the_plain_operator():
    mod = trace(lambda bb, x: slicing.slice_axes(bb, x, {1: slice(-3, 9, 1)}), [2, 4])
    assert "R.strided_slice(x0, (1,), (-3,), (9,), (1,)" in mod.script()


def test_select_and_split():
    def body(bb, x, k):
        index = lowering.integer(bb, k)
        rest = lowering.dims(bb, x)[0] - 1
        rows = [slicing.select(bb, x, 0, index), slicing.select(bb, x, 0, -1)]
        return rows + slicing.split(bb, x, 0, [1, 0, rest])

    run, x = build(body, ["n", 2], ([], "int64")), ramp(3, 2)
    for index in range(-3, 3):
        for actual, desired in zip(run(x, index), [x[index], x[-1], x[:1], x[:0], x[1:]]):
            assert_same(actual, desired)
    for index in (-4, 3, 10**12):
        with pytest.raises(ValueError, match="out of range"):
            run(x, index)


def test_reshape_to_a_run_time_shape():
    def body(bb, x, shape):
        return reshaping.reshape(bb, x, lowering.ints(bb, shape), zero_copies=True)

    run = build(body, ["n", 4], ([2], "int64"))
    for shape, result in [([2, 6], (2, 6)), ([-1, 3], (4, 3)), ([0, -1], (3, 4)), ([3, 0], (3, 4))]:
        assert_same(run(ramp(3, 4), shape), ramp(*result))
    assert_same(run(ramp(0, 4), [-1, 2]), ramp(0, 2))
    for shape in ([5, -1], [-1, -1], [2, 5], [-2, -6]):
        with pytest.raises(ValueError, match="cannot reshape"):
            run(ramp(3, 4), shape)


def test_reshape_cancels_shared_dims_and_needs_no_check():
    def body(bb, x):
        n, m, _ = lowering.dims(bb, x)
        y = reshaping.reshape(bb, x, [m, n, -1, 2])
        assert lowering.dims(bb, y)[2:] == [3, 2]
        return reshaping.reshape(bb, y, [-1, 6])

    assert "assert" not in trace(body, ["n", "m", 6]).script()
    run = build(body, ["n", "m", 6])
    assert_same(run(ramp(2, 3, 6)), ramp(6, 6))
    assert_same(run(ramp(0, 3, 6)), ramp(0, 6))


def test_squeeze_concat_and_tile():
    def body(bb, x, y):
        joined = reshaping.concat(bb, [x, y], 1)
        return reshaping.tile(bb, reshaping.squeeze(bb, joined, [0]), lowering.dims(bb, y)[1:])

    run = build(body, ["a", "b"], ["c", "d"])
    assert run(ramp(1, 1), ramp(1, 2)).tolist() == [1, 1, 2, 1, 1, 2]
    assert run(ramp(1, 1), ramp(1, 0)).tolist() == []
    with pytest.raises(ValueError, match="cannot concatenate"):
        run(ramp(1, 1), ramp(2, 2))
    with pytest.raises(ValueError, match="cannot squeeze"):
        run(ramp(2, 1), ramp(2, 2))


@pytest.mark.parametrize("other", ["m", 3, 0])
def test_unknown_dims_broadcast(other):
    def body(bb, x, y):
        total = broadcasting.elementwise(bb, relax.op.add, x, y)
        return broadcasting.elementwise(bb, relax.op.multiply, x, total)

    run = build(body, ["n"], [2, other])
    for n, m in itertools.product(range(4), range(4) if other == "m" else [other]):
        x, y = ramp(n), ramp(2, m)
        if n == m or 1 in (n, m):
            assert_same(run(x, y), x * (x + y))
        else:
            with pytest.raises(ValueError, match="cannot broadcast"):
                run(x, y)


def test_integer_division_by_zero_is_an_error():
    def body(bb, a, b):
        return broadcasting.elementwise(bb, relax.op.floor_divide, a, b)

    run = build(body, (["n"], "int64"), (["n"], "int64"))
    assert run([7, -7], [2, 2]).tolist() == [3, -4]
    with pytest.raises(ValueError, match="by zero"):
        run([7, -7], [2, 0])


def test_matmul_checks_its_inner_size_and_broadcasts_batches():
    run = build(broadcasting.matmul, ["a", 2, "k"], ["b", "j", 2])
    assert_same(run(ramp(1, 2, 3), ramp(4, 3, 2)), np.matmul(ramp(1, 2, 3), ramp(4, 3, 2)))
    with pytest.raises(ValueError, match="cannot multiply"):
        run(ramp(1, 2, 3), ramp(1, 4, 2))


def test_regrouping_to_a_size_of_zero():
    run = build(lambda bb, x: reshaping.regrouped(bb, x, [6, 0]), [2, 3, 0])
    assert run(ramp(2, 3, 0)).shape == (6, 0)


def test_moved_axis():
    run, x = build(lambda bb, x: reshaping.moved_axis(bb, x, 0, -1), ["n", 3, 4]), ramp(2, 3, 4)
    assert_same(run(x), np.moveaxis(x, 0, -1))


if __name__ == "__main__":
    tvm.testing.main()
