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
"""Stable sorting in TIR, so that a compiled model needs no sorting library at run time."""

import math
from collections.abc import Callable

from tvm import te, tirx
from tvm.script.ir_builder import IRBuilder
from tvm.script.ir_builder import tirx as T

# This many elements are compared at once with the worst of the best so far.
_BLOCK = 32

Precedes = Callable[[tirx.Expr, tirx.Expr], tirx.Expr]


def sorted_order(
    data: te.Tensor, axis: int, is_ascend: bool, count: int | None = None
) -> te.Tensor:
    """The int64 positions that sort an axis. Ties keep their order, and NaN is the largest.

    With a ``count``, only that many positions are found.
    """
    axis = int(axis) % len(data.shape)
    size, inner = data.shape[axis], math.prod(data.shape[axis + 1 :])
    shape = list(data.shape)
    shape[axis] = length = size if count is None else count

    def body(inputs: list[tirx.Buffer], outputs: list[tirx.Buffer]) -> tirx.Stmt:
        with IRBuilder() as builder:
            with T.parallel(0, _index(math.prod(data.shape[:axis]) * inner)) as row:
                outer, offset = row // tirx.max(inner, 1), row % tirx.max(inner, 1)
                keys = _Row(inputs[0], outer * size * inner + offset, inner)
                order = _Row(outputs[0], outer * length * inner + offset, inner)

                def precedes(a: tirx.Expr, b: tirx.Expr) -> tirx.Expr:
                    return _less(keys[a], keys[b]) if is_ascend else _less(keys[b], keys[a])

                if count is None:
                    _merge_runs(order, _index(size), precedes)
                else:
                    _select_best(order, _index(size), _index(count), precedes)
            return builder.get()

    return _order_operator(data, shape, body)


def row_order(matrix: te.Tensor) -> te.Tensor:
    """The int64 positions that sort a matrix's rows, by the first column in which they differ."""
    size, width = map(_index, matrix.shape)

    def body(inputs: list[tirx.Buffer], outputs: list[tirx.Buffer]) -> tirx.Stmt:
        with IRBuilder() as builder:
            with T.seq_scope():
                keys, column = _Row(inputs[0], _index(0), _index(1)), _integers(1)

                def precedes(a: tirx.Expr, b: tirx.Expr) -> tirx.Expr:
                    x, y = keys[a * width + column[0]], keys[b * width + column[0]]
                    tied = tirx.EQ(_lead(_less, x, y), 0)
                    column[0] = _index(0)
                    with T.While(tirx.if_then_else(column[0] < width, tied, False)):
                        column[0] = column[0] + 1
                    return tirx.if_then_else(column[0] < width, _less(x, y), False)

                _merge_runs(_Row(outputs[0], _index(0), _index(1)), size, precedes)
            return builder.get().body

    return _order_operator(matrix, [matrix.shape[0]], body)


def _order_operator(data: te.Tensor, shape: list, body: Callable) -> te.Tensor:
    return te.extern(
        [shape],
        [data],
        body,
        in_buffers=[tirx.decl_buffer(data.shape, data.dtype, "data", layout=None)],
        out_buffers=[tirx.decl_buffer(shape, "int64", "order", layout=None)],
        name="sorted_order",
    )


def take_in_order(data: te.Tensor, order: te.Tensor, axis: int, shape: list) -> te.Tensor:
    """The elements of ``data`` at the front of a :func:`sorted_order`."""
    axis = int(axis) % len(shape)
    return te.compute(shape, lambda *i: data(*i[:axis], order(*i), *i[axis + 1 :]), "sorted")


def positions_in_order(order: te.Tensor, shape: list, dtype: str) -> te.Tensor:
    """The front of a :func:`sorted_order`, in another type."""
    return te.compute(shape, lambda *i: order(*i).astype(dtype), "positions")


class _Row:
    """The elements of a buffer along one axis."""

    def __init__(self, buffer: tirx.Buffer, start: tirx.Expr, stride: tirx.Expr) -> None:
        if len(buffer.shape) > 1:  # The proxy would divide each index among the axes.
            size = math.prod(map(_index, buffer.shape))
            buffer = T.decl_buffer([size], buffer.dtype, data=buffer.data, layout=None)
        self._flat, self._start, self._stride = T.buffer_proxy(buffer), start, stride

    def __getitem__(self, index: tirx.Expr) -> tirx.Expr:
        return self._flat[self._start + index * self._stride]

    def __setitem__(self, index: tirx.Expr, value: tirx.Expr) -> None:
        self._flat[self._start + index * self._stride] = value


def _index(value: int | tirx.Expr) -> tirx.Expr:
    return tirx.const(value, "int64") if isinstance(value, int) else value.astype("int64")


def _integers(count: int | tirx.Expr, scope: str = "local") -> _Row:
    return _Row(T.decl_buffer([count], "int64", scope=scope), _index(0), _index(1))


def _less(a: tirx.Expr, b: tirx.Expr) -> tirx.Expr:
    if not a.ty.dtype.startswith("float"):
        return a.astype("int32") < b.astype("int32") if a.ty.dtype == "bool" else a < b
    return tirx.any(a < b, tirx.all(tirx.isnan(b), tirx.Not(tirx.isnan(a))))


def _lead(precedes: Precedes, a: tirx.Expr, b: tirx.Expr) -> tirx.Expr:
    """1, 0 for a tie, or -1. A negated comparison would be simplified as if there were no NaN."""
    return precedes(a, b).astype("int32") - precedes(b, a).astype("int32")


def _select_best(order: _Row, size: tirx.Expr, count: tirx.Expr, precedes: Precedes) -> None:
    """Keep the best so far in a heap with the worst on top, which most elements fail to beat."""
    kept = tirx.min(count, size)
    hole, child, last, better = (_integers(1) for _ in range(4))

    def follows(a: tirx.Expr, b: tirx.Expr) -> tirx.Expr:
        return 2 * _lead(precedes, b, a) + (a > b).astype("int32") > 0

    def sink(position: tirx.Expr, top: tirx.Expr, end: tirx.Expr) -> None:
        hole[0], child[0] = top, 2 * top + 1
        with T.While(child[0] < end):
            sibling = tirx.min(child[0] + 1, end - 1)
            child[0] = tirx.Select(follows(order[sibling], order[child[0]]), sibling, child[0])
            with T.If(follows(order[child[0]], position)):
                with T.Then():
                    order[hole[0]] = order[child[0]]
                    hole[0] = child[0]
                    child[0] = 2 * child[0] + 1
                with T.Else():
                    child[0] = end
        order[hole[0]] = position

    # A row that is too short repeats its first position.
    with T.serial(kept, count) as place:
        order[place] = _index(0)
    with T.serial(0, kept) as done:
        sink(kept - 1 - done, kept - 1 - done, kept)
    with T.serial(0, tirx.ceildiv(size - kept, _BLOCK)) as block:
        start, end = kept + block * _BLOCK, tirx.min(kept + (block + 1) * _BLOCK, size)
        better[0] = _index(0)
        with T.serial(start, end) as position:
            better[0] = better[0] | precedes(position, order[0]).astype("int64")
        with T.If(better[0] > 0), T.Then(), T.serial(start, end) as position:
            with T.If(precedes(position, order[0])), T.Then():
                sink(position, _index(0), kept)
    with T.serial(1, kept) as done:
        last[0] = order[kept - done]
        order[kept - done] = order[0]
        sink(last[0], _index(0), kept - done)


def _merge_runs(order: _Row, size: tirx.Expr, precedes: Precedes) -> None:
    runs, width, heads = _integers(size + 1, "global"), _integers(1), _integers(2)
    takes_right = _integers(1)
    with T.serial(0, size) as position:
        order[position] = position
    width[0] = _index(1)
    with T.While(width[0] < size):
        with T.serial(0, size) as position:
            runs[position] = order[position]
        with T.serial(0, tirx.ceildiv(size, 2 * width[0])) as pair:
            start = pair * 2 * width[0]
            middle, end = tirx.min(start + width[0], size), tirx.min(start + 2 * width[0], size)
            heads[0], heads[1] = start, middle
            with T.serial(start, end) as position:
                # A spent run's head is clamped, so that choosing between them takes no branch.
                left, right = (runs[tirx.min(heads[k], end - 1)] for k in (0, 1))
                is_better = tirx.all(heads[1] < end, precedes(right, left))
                takes_right[0] = tirx.any(heads[0] == middle, is_better).astype("int64")
                order[position] = tirx.Select(takes_right[0] > 0, right, left)
                heads[0], heads[1] = heads[0] + 1 - takes_right[0], heads[1] + takes_right[0]
        width[0] = 2 * width[0]
