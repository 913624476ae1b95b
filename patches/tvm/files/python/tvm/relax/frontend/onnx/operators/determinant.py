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
"""The determinant, by Gaussian elimination."""

from tvm import tirx
from tvm.relax import Expr, op
from tvm.script.ir_builder import tirx as T

from ...lowering import Builder, cast, conform, dims, dtype_of
from ...lowering.einsum import einsum
from ...lowering.kernel import Flat, counter, emit_kernel
from ..registry import operator


@operator("Det")
def _det(bb: Builder, x: Expr) -> Expr:
    shape = dims(bb, x)
    if len(shape) < 2:
        raise ValueError(f"its input must hold matrices, but has the shape {shape}")
    shape[-2] = shape[-1]
    square = conform(bb, cast(bb, x, "float64"), shape, "the matrices are not square")
    upper = emit_kernel(bb, "triangulate", _triangulate, [square], shape, "float64")
    return cast(bb, op.prod(einsum(bb, "...ii->...i", [upper]), -1), dtype_of(x))


def _triangulate(source: Flat, matrix: Flat) -> None:
    """Give each matrix an upper triangle with the same determinant. The rest is left over."""
    size, pivot = source.shape[-1], counter()
    held = Flat(T.decl_buffer([1], "float64", scope="local"))
    with T.serial(0, source.size()) as position:
        matrix[position] = source[position]
    with T.serial(0, source.size(0, -2)) as which, T.serial(0, size) as step:

        def at(row: tirx.Expr, column: tirx.Expr) -> tirx.Expr:
            return (which * size + row) * size + column

        pivot[0] = step
        with T.serial(step, size) as row:
            is_larger = tirx.abs(matrix[at(row, step)]) > tirx.abs(matrix[at(pivot[0], step)])
            pivot[0] = tirx.Select(is_larger, row, pivot[0])
        with T.If(pivot[0] > step), T.Then(), T.serial(step, size) as column:
            held[0] = matrix[at(step, column)]
            matrix[at(step, column)] = matrix[at(pivot[0], column)]
            matrix[at(pivot[0], column)] = -held[0]  # The sign makes up for the swap.
        with T.If(tirx.abs(matrix[at(step, step)]) > 0), T.Then():
            with T.serial(step + 1, size) as row, T.serial(step + 1, size) as column:
                factor = matrix[at(row, step)] / matrix[at(step, step)]
                matrix[at(row, column)] -= factor * matrix[at(step, column)]
