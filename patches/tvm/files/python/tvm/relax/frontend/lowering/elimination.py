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
"""Determinants and linear systems of any size, by Gauss-Jordan elimination in float64."""

from tvm import tirx
from tvm.relax import Expr, op
from tvm.script.ir_builder import tirx as T

from .broadcasting import broadcast_to
from .builder import Builder
from .einsum import einsum
from .kernel import Flat, counter, emit_kernel
from .numeric import like
from .reshaping import concat
from .slicing import narrow
from .triangles import diagonal_offsets
from .values import as_tensor, cast, conform, const, dims, dtype_of, require_all


def determinant(bb: Builder, x: Expr) -> Expr:
    """The determinant of each matrix in the last two axes."""
    x = as_tensor(bb, x)
    return cast(bb, op.prod(_pivots(bb, _eliminated(bb, _square(bb, x))), -1), dtype_of(x))


def solve(bb: Builder, a: Expr, b: Expr) -> Expr:
    """The matrices ``x`` with ``a @ x == b``. It is an error if one of ``a`` is singular."""
    a, b = as_tensor(bb, a), cast(bb, b, "float64")
    square = _square(bb, a)
    size, count = dims(bb, square)[-1], dims(bb, b)[-1]
    system = _eliminated(bb, concat(bb, [square, b], -1))
    pivots = _pivots(bb, narrow(bb, system, -1, 0, size))
    require_all(bb, op.not_equal(pivots, like(pivots, 0)), "a matrix is not invertible")
    solution = op.divide(narrow(bb, system, -1, size, count), op.expand_dims(pivots, -1))
    return cast(bb, solution, dtype_of(a))


def inverse(bb: Builder, x: Expr) -> Expr:
    """The inverse of each matrix in the last two axes. It is an error if there is none."""
    shape = dims(bb, _square(bb, x))
    unit = op.equal(diagonal_offsets(bb, *shape[-2:]), const(0, "int64"))
    return solve(bb, x, broadcast_to(bb, unit, shape))


def _square(bb: Builder, x: Expr) -> Expr:
    shape = dims(bb, x)
    if len(shape) < 2:
        raise ValueError(f"expected matrices, but got a tensor of shape {shape}")
    shape[-2] = shape[-1]
    return conform(bb, cast(bb, x, "float64"), shape, "the matrices are not square")


def _pivots(bb: Builder, square: Expr) -> Expr:
    return einsum(bb, "...ii->...i", [square])


def _eliminated(bb: Builder, system: Expr) -> Expr:
    return emit_kernel(bb, "eliminate", _eliminate, [system], dims(bb, system), "float64")


def _eliminate(source: Flat, matrix: Flat) -> None:
    """Make the square at the left of each matrix diagonal, and keep its determinant.

    The elements that would become zero are left as they are.
    """
    size, width = source.shape[-2:]
    pivot, held = counter(), Flat(T.decl_buffer([1], "float64", scope="local"))
    with T.serial(0, source.size()) as position:
        matrix[position] = source[position]
    with T.serial(0, source.size(0, -2)) as which, T.serial(0, size) as step:

        def at(row: tirx.Expr, column: tirx.Expr) -> tirx.Expr:
            return (which * size + row) * width + column

        pivot[0] = step
        with T.serial(step, size) as row:
            is_larger = tirx.abs(matrix[at(row, step)]) > tirx.abs(matrix[at(pivot[0], step)])
            pivot[0] = tirx.Select(is_larger, row, pivot[0])
        with T.If(pivot[0] > step), T.Then(), T.serial(step, width) as column:
            held[0] = matrix[at(step, column)]
            matrix[at(step, column)] = matrix[at(pivot[0], column)]
            matrix[at(pivot[0], column)] = -held[0]  # The sign makes up for the swap.
        with T.If(tirx.abs(matrix[at(step, step)]) > 0), T.Then():
            with T.serial(0, size) as row, T.If(tirx.NE(row, step)), T.Then():
                held[0] = matrix[at(row, step)] / matrix[at(step, step)]
                with T.serial(step + 1, width) as column:
                    matrix[at(row, column)] -= held[0] * matrix[at(step, column)]
