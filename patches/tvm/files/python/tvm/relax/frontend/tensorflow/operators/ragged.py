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
"""Ragged tensors: flat values, and for each ragged axis the positions at which its rows start."""

from __future__ import annotations

from collections.abc import Sequence

from tvm.relax import Expr, op

from ...lowering import (
    Builder,
    Int,
    cast,
    const,
    dims,
    dtype_of,
    from_scalars,
    integer,
    ints,
    rank,
    require_all,
    scalars,
)
from ...lowering.broadcasting import broadcast_shapes, broadcast_to
from ...lowering.creation import iota
from ...lowering.gathering import take
from ...lowering.numeric import like
from ...lowering.ordering import cumulative
from ...lowering.reductions import largest
from ...lowering.reshaping import concat, flattened, stack
from ...lowering.scattering import scatter_nd
from ...lowering.searching import search_sorted
from ...lowering.selection import compress
from ...lowering.slicing import narrow, select
from ..registry import operator
from .segments import segment_sizes


def _splits(bb: Builder, lengths: Expr) -> Expr:
    return cumulative(bb, concat(bb, [const([0]), cast(bb, lengths, "int64")]), 0)


def _bounds(bb: Builder, splits: Expr) -> tuple[Expr, Expr]:
    """The start and the length of each row."""
    splits, count = cast(bb, splits, "int64"), dims(bb, splits)[0] - 1
    starts = narrow(bb, splits, 0, 0, count)
    return starts, bb.emit(op.subtract(narrow(bb, splits, 0, 1, count), starts))


def _locate(bb: Builder, splits: Expr, positions: Expr) -> tuple[Expr, Expr]:
    """The row of each position, and its place in that row."""
    splits = cast(bb, splits, "int64")
    rows = bb.emit(op.subtract(search_sorted(bb, splits, positions, right=True), const(1)))
    starts = take(bb, _bounds(bb, splits)[0], rows, negative=False)
    return rows, bb.emit(op.subtract(positions, starts))


def _enumerate(bb: Builder, lengths: Expr) -> tuple[Expr, Expr, Expr]:
    """The splits of rows of these lengths, and the row and place of each of their elements."""
    splits = _splits(bb, lengths)
    total = integer(bb, select(bb, splits, 0, -1))
    bb.require(total >= 0, "a row's length is negative")
    return splits, *_locate(bb, splits, iota(bb, total))


@operator("RaggedRange")
def _range(bb: Builder, *bounds: Expr, Tsplits: str) -> list[Expr]:
    shape = broadcast_shapes(bb, [1], *(dims(bb, bound) for bound in bounds))
    starts, limits, steps = (broadcast_to(bb, bound, shape) for bound in bounds)
    require_all(bb, op.not_equal(steps, like(steps, 0)), "the step of a range is zero")
    counts = op.negative(op.floor_divide(op.subtract(starts, limits), steps))
    splits, rows, places = _enumerate(bb, bb.emit(op.maximum(counts, like(steps, 0))))
    offsets = op.multiply(cast(bb, places, dtype_of(steps)), op.take(steps, rows, 0))
    return [cast(bb, splits, Tsplits), op.add(op.take(starts, rows, 0), offsets)]


@operator("RaggedGather")
def _gather(bb: Builder, *operands: Expr, Tsplits: str) -> list[Expr]:
    *nested, values, indices = operands
    shape, positions = dims(bb, indices), flattened(bb, indices)
    result = [
        op.multiply(iota(bb, scalars.product(shape[:axis]) + 1), from_scalars(bb, shape[axis]))
        for axis in range(1, len(shape))
    ]
    for splits in nested:
        starts, lengths = (take(bb, x, positions, negative=False) for x in _bounds(bb, splits))
        gathered, rows, places = _enumerate(bb, lengths)
        positions = bb.emit(op.add(op.take(starts, rows, 0), places))
        result.append(gathered)
    values = take(bb, values, positions, negative=False)
    return [*(cast(bb, splits, Tsplits) for splits in result), values]


def _coordinates(bb: Builder, nested: Sequence[Expr], count: Int) -> tuple[list[Expr], list[Int]]:
    """For each outer and ragged axis, the coordinates of the values and the longest size."""
    positions, coordinates, sizes = iota(bb, count), [], []
    for splits in reversed(nested):
        positions, places = _locate(bb, splits, positions)
        coordinates.append(places)
        sizes.append(largest(bb, _bounds(bb, splits)[1]))
    return [positions, *coordinates[::-1]], [dims(bb, nested[0])[0] - 1, *sizes[::-1]]


@operator("RaggedTensorToSparse")
def _to_sparse(bb: Builder, *operands: Expr) -> list[Expr]:
    *nested, values = operands
    shape = dims(bb, values)
    for axis in range(1, len(shape)):
        rows = iota(bb, scalars.product(shape[:axis]) + 1)
        nested.append(bb.emit(op.multiply(rows, from_scalars(bb, shape[axis]))))
    coordinates, sizes = _coordinates(bb, nested, scalars.product(shape))
    sizes[len(sizes) + 1 - len(shape) :] = shape[1:]
    return [stack(bb, coordinates, 1), flattened(bb, values), from_scalars(bb, sizes)]


@operator("RaggedTensorToTensor")
def _to_tensor(
    bb: Builder,
    shape: Expr,
    values: Expr,
    default: Expr,
    *partitions: Expr,
    row_partition_types: list[str],
) -> Expr:
    nested, count = [], None
    for kind, partition in zip(row_partition_types, partitions):
        if kind == "FIRST_DIM_SIZE":
            count = integer(bb, partition)
        elif kind == "VALUE_ROWIDS" and count is not None:
            nested.append(_splits(bb, segment_sizes(bb, partition, count)))
            count = dims(bb, partition)[0]
        elif kind == "ROW_SPLITS":
            nested.append(partition)
            count = integer(bb, select(bb, partition, 0, -1))
        else:
            raise ValueError(f"the partitions {row_partition_types} are not supported")
    length, *inner = dims(bb, values)
    coordinates, sizes = _coordinates(bb, nested, length)
    if rank(bb, shape):
        given = ints(bb, shape)
        wanted = [
            scalars.select(n < 0, own, n) for n, own in zip(given, sizes + inner, strict=True)
        ]
        agree = scalars.all_of(*map(scalars.equal, wanted[len(sizes) :], inner))
        bb.require(agree, "the shape differs from that of the values")
        sizes = wanted[: len(sizes)]
    places = stack(bb, coordinates, 1)
    outside = op.sum(op.astype(op.greater_equal(places, from_scalars(bb, sizes)), "int64"), 1)
    fits = bb.emit(op.equal(outside, const(0)))
    dense = broadcast_to(bb, default, sizes + inner)
    return scatter_nd(bb, dense, compress(bb, places, fits), compress(bb, values, fits))
