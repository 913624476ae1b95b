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
"""Reductions over the rows that share a segment's number, and histograms."""

from __future__ import annotations

import functools

from tvm.relax import Expr, op

from ...lowering import (
    Builder,
    Int,
    cast,
    conform,
    const,
    dims,
    dtype_of,
    from_scalars,
    integer,
    rank,
    require_all,
    scalars,
)
from ...lowering.branch import branch
from ...lowering.broadcasting import elementwise
from ...lowering.creation import full, iota
from ...lowering.gathering import take
from ...lowering.numeric import finite_limits, like, type_limits, widened
from ...lowering.reshaping import concat, flattened, reshape
from ...lowering.slicing import narrow, select
from ..registry import operator
from .scattering import scatter_rows

_REDUCTIONS = {
    "Sum": "add",
    "Mean": "add",
    "SqrtN": "add",
    "Prod": "mul",
    "Min": "min",
    "Max": "max",
}


def _start(kind: str, dtype: str) -> float:
    """What an empty segment holds, where the number of segments is given."""
    return finite_limits(dtype)[kind == "Min"] if kind in ("Min", "Max") else int(kind == "Prod")


def _combine(bb: Builder, kind: str, x: Expr, ids: Expr, count: Int, start: float) -> Expr:
    data = widened(bb, x)
    initial = full(bb, [count, *dims(bb, x)[rank(bb, ids) :]], start, dtype_of(data))
    return scatter_rows(bb, initial, ids, data, _REDUCTIONS[kind])


def segment_sizes(bb: Builder, ids: Expr, count: Int) -> Expr:
    """How often each number below `count` occurs."""
    return _combine(bb, "Sum", full(bb, dims(bb, ids), 1, "int64"), ids, count, 0)


def _unsorted(kind: str, bb: Builder, x: Expr, ids: Expr, num_segments: Expr) -> Expr:
    count, ids = integer(bb, num_segments), cast(bb, ids, "int64")
    spare = from_scalars(bb, count)
    require_all(bb, op.less(ids, spare), "a segment's number is out of range")
    # Rows with a negative number are dropped, by way of one more segment.
    ids = bb.emit(op.where(op.less(ids, like(ids, 0)), spare, ids))
    totals = _combine(bb, kind, x, ids, count + 1, _start(kind, dtype_of(x)))
    return cast(bb, narrow(bb, totals, 0, 0, count), dtype_of(x))


def _sorted(kind: str, bb: Builder, x: Expr, ids: Expr, num_segments: Expr | None = None) -> Expr:
    ids = cast(bb, conform(bb, ids, dims(bb, x)[:1], "there is not one number a row"), "int64")
    shifted = concat(bb, [const([-1]), ids])
    is_sorted = op.less_equal(narrow(bb, shifted, 0, 0, dims(bb, ids)[0]), ids)
    require_all(bb, is_sorted, "the segments' numbers are not sorted")
    if num_segments is None:
        count = integer(bb, select(bb, shifted, 0, -1)) + 1
    else:
        count = integer(bb, num_segments)
    is_zero_if_empty = kind in ("Min", "Max") and num_segments is None
    start = (
        type_limits(dtype_of(x))[kind == "Min"] if is_zero_if_empty else _start(kind, dtype_of(x))
    )
    totals = _combine(bb, kind, x, ids, count, start)

    sizes = reshape(
        bb, segment_sizes(bb, ids, count), [dims(bb, totals)[0]] + [1] * (rank(bb, x) - 1)
    )
    if is_zero_if_empty:
        totals = elementwise(bb, op.where, sizes > like(sizes, 0), totals, like(totals, 0))
    elif kind in ("Mean", "SqrtN"):
        divisor = cast(bb, op.maximum(sizes, like(sizes, 1)), dtype_of(totals))
        totals = elementwise(
            bb, op.divide, totals, op.sqrt(divisor) if kind == "SqrtN" else divisor
        )
    return cast(bb, totals, dtype_of(x))


def _sparse(kind: str, bb: Builder, x: Expr, indices: Expr, *segments: Expr) -> Expr:
    return _sorted(kind, bb, take(bb, x, indices, negative=False), *segments)


for _kind in ("Sum", "Prod", "Min", "Max"):
    operator(f"UnsortedSegment{_kind}")(functools.partial(_unsorted, _kind))
    operator(f"Segment{_kind}", f"Segment{_kind}V2")(functools.partial(_sorted, _kind))
operator("SegmentMean")(functools.partial(_sorted, "Mean"))
for _kind in ("Sum", "Mean", "SqrtN"):
    _name = f"SparseSegment{_kind}"
    operator(_name, f"{_name}WithNumSegments")(functools.partial(_sparse, _kind))


@operator("DenseBincount")
def _dense_bincount(
    bb: Builder, x: Expr, size: Expr, weights: Expr, *, binary_output: bool = False
) -> Expr:
    bins, dtype = integer(bb, size), dtype_of(weights)
    *outer, _ = dims(bb, x) or [1]
    values = cast(bb, x, "int64")
    require_all(bb, op.greater_equal(values, like(values, 0)), "a value to count is negative")
    # Values past the last bin go to a spare one.
    ids = bb.emit(op.minimum(values, from_scalars(bb, bins)))
    if outer:
        starts = op.multiply(iota(bb, outer[0]), from_scalars(bb, bins + 1))
        ids = bb.emit(op.add(ids, op.expand_dims(starts, 1)))
    (amounts,) = branch(
        bb,
        binary_output or scalars.equal(scalars.product(dims(bb, weights)), 0),
        lambda: [full(bb, dims(bb, x), 1, dtype)],
        lambda: [reshape(bb, weights, dims(bb, x))],
    )
    count = scalars.product([*outer, bins + 1])
    totals = _combine(bb, "Max" if binary_output else "Sum", amounts, ids, count, 0)
    return narrow(bb, reshape(bb, totals, [*outer, bins + 1]), -1, 0, bins)


@operator("Bincount")
def _bincount(bb: Builder, x: Expr, size: Expr, weights: Expr) -> Expr:
    return _dense_bincount(bb, flattened(bb, x), size, weights)
