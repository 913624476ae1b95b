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

# Up to this many, keeping the best so far in order beats sorting the whole row.
_MOST_BY_INSERTION = 32

Precedes = Callable[[tirx.Expr, tirx.Expr], tirx.Expr]


def sorted_order(
    data: te.Tensor, axis: int, is_ascend: bool, count: int | None = None
) -> te.Tensor:
    """The int64 positions that sort an axis. Ties keep their order, and NaN is the largest.

    With a ``count``, only that many positions at the front are sure to be there.
    """
    axis = int(axis) % len(data.shape)
    size, inner = data.shape[axis], math.prod(data.shape[axis + 1 :])
    by_insertion = count is not None and count <= _MOST_BY_INSERTION
    shape = list(data.shape)
    shape[axis] = length = count if by_insertion else size

    def body(inputs: list[tirx.Buffer], outputs: list[tirx.Buffer]) -> tirx.Stmt:
        with IRBuilder() as builder:
            with T.parallel(0, _index(math.prod(data.shape[:axis]) * inner)) as row:
                outer, offset = row // tirx.max(inner, 1), row % tirx.max(inner, 1)
                keys = _Row(inputs[0], outer * size * inner + offset, inner)
                order = _Row(outputs[0], outer * length * inner + offset, inner)

                def precedes(a: tirx.Expr, b: tirx.Expr) -> tirx.Expr:
                    return _less(keys[a], keys[b]) if is_ascend else _less(keys[b], keys[a])

                if by_insertion:
                    _insert_best(order, _index(size), _index(length), precedes)
                else:
                    _merge_runs(order, _index(size), precedes)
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
                    tied = tirx.Not(tirx.any(_less(x, y), _less(y, x)))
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


def _insert_best(order: _Row, size: tirx.Expr, count: tirx.Expr, precedes: Precedes) -> None:
    free = _integers(1)
    with T.serial(0, size) as position:
        free[0] = tirx.min(position, count)
        with T.While(tirx.if_then_else(free[0] > 0, precedes(position, order[free[0] - 1]), False)):
            with T.If(free[0] < count), T.Then():
                order[free[0]] = order[free[0] - 1]
            free[0] = free[0] - 1
        with T.If(free[0] < count), T.Then():
            order[free[0]] = position


def _merge_runs(order: _Row, size: tirx.Expr, precedes: Precedes) -> None:
    runs, width, heads = _integers(size + 1, "global"), _integers(1), _integers(2)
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
                both_left = tirx.all(heads[0] < middle, heads[1] < end)
                # A spent run's head is clamped, since ``precedes`` may read at once.
                right_first = precedes(*(runs[tirx.min(heads[k], end - 1)] for k in (1, 0)))
                with T.If(tirx.if_then_else(both_left, right_first, heads[1] < end)):
                    with T.Then():
                        order[position] = runs[heads[1]]
                        heads[1] = heads[1] + 1
                    with T.Else():
                        order[position] = runs[heads[0]]
                        heads[0] = heads[0] + 1
        width[0] = 2 * width[0]
