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
"""Operators whose result has a size that depends on the data. None calls back into Python."""

from typing import NamedTuple

import numpy as np

from tvm import relax, te, tirx
from tvm.script.ir_builder import tirx as T
from tvm.topi import merge_sort

from . import scalars
from .builder import Builder
from .kernel import Flat, counter, emit_kernel
from .ordering import cumulative
from .reshaping import concat, flattened, reshape
from .scalars import Int
from .slicing import slice_axes
from .values import as_tensor, axis_index, conform, const, constant, dims, from_scalars


def true_positions(bb: Builder, mask: relax.Expr) -> relax.Expr:
    """The row-major positions of the elements that are not zero, as an int64 vector."""
    mask = as_tensor(bb, mask)
    fixed = constant(bb, mask)
    if fixed is not None:
        return const(np.flatnonzero(fixed), "int64")
    if mask.ty.dtype != "bool":
        mask = bb.emit(relax.op.logical_not(relax.op.equal(mask, const(0, mask.ty.dtype.dtype))))

    def count_true(flags: Flat, total: Flat) -> None:
        found = counter()
        with T.serial(0, flags.size()) as position:
            found[0] = found[0] + flags[position].astype("int64")
        total[0] = found[0]

    def list_true(flags: Flat, positions: Flat) -> None:
        found = counter()
        with T.serial(0, flags.size()) as position, T.If(flags[position]), T.Then():
            positions[found[0]] = position
            found[0] = found[0] + 1

    (count,) = bb.read_sizes(emit_kernel(bb, "count_true", count_true, [mask], [1], "int64"))
    bb.assume(count <= scalars.product(dims(bb, mask)))
    return emit_kernel(bb, "list_true", list_true, [mask], [count], "int64")


def nonzero(bb: Builder, x: relax.Expr) -> relax.Expr:
    """The coordinates of the elements that are not zero: int64, one row for each."""
    x = as_tensor(bb, x)
    return bb.emit_te(_unravel, true_positions(bb, x), dims(bb, x), primfunc_name_hint="unravel")


def _unravel(positions: te.Tensor, shape: list[Int]) -> te.Tensor:
    def coordinate(row: tirx.Expr, column: tirx.Expr) -> tirx.Expr:
        rest, result = positions(row), scalars.to_expr(0)
        for axis in reversed(range(len(shape))):
            size = scalars.maximum(shape[axis], 1)
            result, rest = tirx.Select(column.equal(axis), rest % size, result), rest // size
        return result

    return te.compute((positions.shape[0], len(shape)), coordinate, name="coordinates")


def compress(bb: Builder, x: relax.Expr, mask: relax.Expr, axis: int = 0) -> relax.Expr:
    """The slices where a mask holds. It covers axes from ``axis`` on, which become one."""
    x, mask = as_tensor(bb, x), as_tensor(bb, mask)
    shape, covered = dims(bb, x), len(dims(bb, mask))
    start = axis_index(axis, len(shape)) if covered else axis
    mask = conform(bb, mask, shape[start : start + covered], "the mask does not fit the data")
    if covered != 1:
        merged = scalars.product(dims(bb, mask))
        x = reshape(bb, x, [*shape[:start], merged, *shape[start + covered :]])
    return bb.emit(relax.op.take(x, true_positions(bb, mask), start))


class Unique(NamedTuple):
    """The distinct values; where each first is; which each input is; how often each occurs."""

    values: relax.Expr
    first: relax.Expr
    inverse: relax.Expr
    counts: relax.Expr


def unique(bb: Builder, x: relax.Expr, axis: int | None = None, sort: bool = True) -> Unique:
    """The distinct elements, or slices along an axis: ascending, or as they first occur."""
    x = as_tensor(bb, x)
    if axis is None:
        x, axis = flattened(bb, x), 0
    shape = dims(bb, x)
    axis = axis_index(axis, len(shape))
    size, others = shape[axis], [a for a in range(len(shape)) if a != axis]
    width = scalars.product(shape[a] for a in others)
    rows = reshape(bb, relax.op.permute_dims(x, [axis, *others]), [size, width])
    order = bb.emit_te(merge_sort.row_order, rows)

    def mark_changes(table: Flat, sorted_rows: Flat, changes: Flat) -> None:
        columns = table.shape[1]
        with T.serial(0, table.shape[0]) as i:
            changes[i] = (i < 1).astype("int64")
            with T.serial(0, columns * tirx.min(i, 1)) as k:
                a, b = (table[sorted_rows[j] * columns + k] for j in (i, i - 1))
                changes[i] = tirx.Select(tirx.EQ(a, b), changes[i], scalars.to_expr(1))

    changes = emit_kernel(bb, "mark_changes", mark_changes, [rows, order], [size], "int64")
    starts = true_positions(bb, changes)
    following = slice_axes(bb, concat(bb, [starts, from_scalars(bb, [size])]), {0: slice(1, None)})
    counts = bb.emit(relax.op.subtract(conform(bb, following, dims(bb, starts), "unique"), starts))
    first = bb.emit(relax.op.take(order, starts, 0))
    groups = relax.op.subtract(cumulative(bb, changes, 0), const(1, "int64"))
    inverse = bb.emit(relax.op.take(groups, _invert(bb, order), 0))
    if not sort:
        by_position = bb.emit(relax.op.argsort(first, dtype="int64"))
        first, counts = (bb.emit(relax.op.take(t, by_position, 0)) for t in (first, counts))
        inverse = bb.emit(relax.op.take(_invert(bb, by_position), inverse, 0))
    return Unique(bb.emit(relax.op.take(x, first, axis)), first, inverse, counts)


def _invert(bb: Builder, permutation: relax.Expr) -> relax.Expr:
    def body(forward: Flat, backward: Flat) -> None:
        with T.serial(0, forward.size()) as position:
            backward[forward[position]] = position

    return emit_kernel(bb, "invert", body, [permutation], dims(bb, permutation), "int64")
