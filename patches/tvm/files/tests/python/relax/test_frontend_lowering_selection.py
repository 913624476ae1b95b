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
"""Ordering and data-dependent sizes in the importers' shared lowering, against NumPy."""

import numpy as np
import pytest

import tvm.testing
from tvm.relax.frontend import lowering
from tvm.relax.frontend.lowering import ordering, searching, selection
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp


def digits(*shape):
    return np.random.default_rng(0).integers(0, 3, shape).astype("float32")


def test_topk_with_a_run_time_count():
    run = build(
        lambda bb, x, k: ordering.topk(bb, x, lowering.integer(bb, k)), ["n"], ([], "int64")
    )
    for count in (0, 2, 5):
        values, positions = run(digits(5), count)
        assert_same(positions, np.argsort(-digits(5), kind="stable")[:count])
        assert_same(values, digits(5)[positions])
    with pytest.raises(ValueError, match="cannot take the top"):
        run(digits(5), 6)


def test_cumulative():
    def body(bb, x):
        return [
            ordering.cumulative(bb, x, 0),
            ordering.cumulative(bb, x, 0, "max", reverse=True),
            ordering.cumulative(bb, x, -1, "mul", exclusive=True),
        ]

    run = build(body, ["n", 2])
    for x in (ramp(0, 2), digits(6, 2)):
        total, largest, product = run(x)
        assert_same(total, x.cumsum(0))
        assert_same(largest, np.maximum.accumulate(x[::-1])[::-1])
        assert_same(product, np.stack([np.ones_like(x[:, 0]), x[:, 0]], 1))


def test_nonzero_and_compress():
    def body(bb, x):
        return [selection.nonzero(bb, x), selection.compress(bb, x, x)]

    run = build(body, ["n", "m"])
    for x in (digits(0, 2), 0 * digits(2, 2), digits(4, 5), np.full((1, 1), np.nan, "float32")):
        coordinates, kept = run(x)
        assert_same(coordinates, np.argwhere(x))
        assert_same(kept, x[x != 0])


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("sort", [True, False])
def test_unique(axis, sort):
    run = build(lambda bb, x: list(selection.unique(bb, x, axis, sort)), ["n", "m"])
    for x in (digits(1, 1), digits(20, 2), digits(2, 20)):
        values, first, inverse, counts = np.unique(x, True, True, True, axis)
        order = np.arange(len(first)) if sort else np.argsort(first)
        desired = (
            values.take(order, axis),
            first[order],
            np.argsort(order)[inverse.ravel()],
            counts[order],
        )
        for pair in zip(run(x), desired):
            assert_same(*pair)


@pytest.mark.parametrize("side", ["left", "right"])
def test_search_sorted(side):
    def body(bb, table, x):
        return searching.search_sorted(bb, table, x, side == "right")

    table, x = np.float32([[1, 2, 2, 5], [0, 0, 0, 3]]), np.float32([[0, 2, 9], [0, 3, 1]])
    expected = [np.searchsorted(row, values, side) for row, values in zip(table, x)]
    assert_same(build(body, ["n", "m"], ["n", "k"])(table, x), np.int64(expected))


if __name__ == "__main__":
    tvm.testing.main()
