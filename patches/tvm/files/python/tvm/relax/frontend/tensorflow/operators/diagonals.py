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
"""The diagonals and bands of matrices."""

from __future__ import annotations

from typing import Any, NamedTuple

from tvm import te, tirx
from tvm.relax import Expr

from ...lowering import Builder, Int, conform, dims, dtype_of, integer, ints, scalars
from ...lowering.creation import compute, full, scalar_tensor
from ...lowering.reshaping import flattened, reshape
from ...lowering.triangles import triangle
from ..registry import operator


@operator("MatrixBandPart")
def _band_part(bb: Builder, x: Expr, below: Expr, above: Expr) -> Expr:
    *_, rows, columns = dims(bb, x)
    lower, upper = integer(bb, below), integer(bb, above)
    bb.require(scalars.all_of(lower <= rows, upper <= columns), "the band is wider than the matrix")
    if not bb.proves(lower < 0):
        x = triangle(bb, x, -scalars.select(lower < 0, rows, lower), upper=True)
    if not bb.proves(upper < 0):
        x = triangle(bb, x, scalars.select(upper < 0, columns, upper), upper=False)
    return x


class _Band(NamedTuple):
    """The diagonals from `low` to `high` of a matrix; 0 is the main one.

    Packed, each is a row, the highest first. Short ones are padded on the side that `align` names
    for the diagonals above and below the main one. A single diagonal has no axis for that.
    """

    align: str
    low: Int
    high: Int
    rows: Int
    columns: Int

    @property
    def is_single(self) -> bool:
        return scalars.same(self.low, self.high)

    def length(self, low: Int, high: Int) -> Int:
        """The length of the longest diagonal from `low` to `high`."""
        down, right = self.rows + scalars.minimum(high, 0), self.columns - scalars.maximum(low, 0)
        return scalars.minimum(down, right)

    @property
    def packed_shape(self) -> list[Int]:
        count = [] if self.is_single else [scalars.simplify(self.high - self.low + 1)]
        return [*count, self.length(self.low, self.high)]

    def padding(self, diagonal: Int) -> Int:
        """How much padding precedes a diagonal."""
        spare = self.length(self.low, self.high) - self.length(diagonal, diagonal)
        above, below = (spare if side == "RIGHT" else 0 for side in self.align.split("_"))
        return scalars.select(diagonal >= 0, above, below)


def _range(bb: Builder, k: Expr | None) -> tuple[Int, Int]:
    bounds = [0] if k is None else ints(bb, k)
    low, high = bounds[0], bounds[-1]
    if not scalars.same(low, high):
        bb.require(low < high, "k must be a rising pair, or be known to name one diagonal")
    return low, high


def _band(bb: Builder, bounds: tuple[Int, Int], rows: Int, columns: Int, align: str) -> _Band:
    for bound in bounds:
        inside = scalars.all_of(bound > -rows, bound < columns)
        bb.require(scalars.any_of(scalars.equal(bound, 0), inside), "k lies outside the matrix")
    return _Band(align, *bounds, rows, columns)


@operator("MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3")
def _diag_part(
    bb: Builder, x: Expr, k: Expr | None = None, fill: Expr | int = 0, *, align: str = "LEFT_LEFT"
) -> Expr:
    *batch, rows, columns = dims(bb, x)
    outer = _band(bb, _range(bb, k), rows, columns, align)

    def element(index: list[Int], matrix: te.Tensor, padding: te.Tensor, sizes: list[Int]) -> Any:
        band = _Band(align, *sizes)
        diagonal = band.high - (0 if outer.is_single else index[-2])
        along = index[-1] - band.padding(diagonal)
        row, column = along - scalars.minimum(diagonal, 0), along + scalars.maximum(diagonal, 0)
        inside = tirx.all(along >= 0, row < band.rows, column < band.columns)
        return tirx.if_then_else(inside, matrix(*index[: len(batch)], row, column), padding())

    padding = scalar_tensor(bb, fill, dtype_of(x))
    return compute(bb, "diag_part", batch + outer.packed_shape, element, x, padding, [*outer[1:]])


def _set_band(bb: Builder, x: Expr, packed: Expr, outer: _Band) -> Expr:
    shape = dims(bb, x)
    packed = conform(bb, packed, shape[:-2] + outer.packed_shape, "the diagonals do not fit")

    def element(index: list[Int], matrix: te.Tensor, source: te.Tensor, sizes: list[Int]) -> Any:
        band, (*batch, row, column) = _Band(outer.align, *sizes), index
        diagonal = column - row
        place = [band.high - diagonal, tirx.min(row, column) + band.padding(diagonal)]
        inside = tirx.all(diagonal >= band.low, diagonal <= band.high)
        return tirx.if_then_else(inside, source(*batch, *place[outer.is_single :]), matrix(*index))

    return compute(bb, "set_diag", shape, element, x, packed, [*outer[1:]])


@operator("MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3")
def _set_diag(
    bb: Builder, x: Expr, packed: Expr, k: Expr | None = None, *, align: str = "LEFT_LEFT"
) -> Expr:
    rows, columns = dims(bb, x)[-2:]
    return _set_band(bb, x, packed, _band(bb, _range(bb, k), rows, columns, align))


@operator("MatrixDiag", "MatrixDiagV2", "MatrixDiagV3")
def _matrix_diag(
    bb: Builder,
    packed: Expr,
    k: Expr | None = None,
    num_rows: Expr | int = -1,
    num_columns: Expr | int = -1,
    fill: Expr | int = 0,
    *,
    align: str = "LEFT_LEFT",
) -> Expr:
    (low, high), shape = _range(bb, k), dims(bb, packed)
    least = shape[-1] - scalars.minimum(high, 0), shape[-1] + scalars.maximum(low, 0)
    given = integer(bb, num_rows), integer(bb, num_columns)
    is_square = scalars.all_of(*(size < 0 for size in given))
    rows, columns = (
        scalars.select(is_square, scalars.maximum(*least), scalars.select(size < 0, enough, size))
        for size, enough in zip(given, least)
    )
    batch = shape[: -1 if scalars.same(low, high) else -2]
    background = full(bb, [*batch, rows, columns], fill, dtype_of(packed))
    rows, columns = dims(bb, background)[-2:]
    return _set_band(bb, background, packed, _Band(align, low, high, rows, columns))


@operator("Diag")
def _diag(bb: Builder, x: Expr) -> Expr:
    return reshape(bb, _matrix_diag(bb, flattened(bb, x)), dims(bb, x) * 2)


@operator("DiagPart")
def _tensor_diag_part(bb: Builder, x: Expr) -> Expr:
    shape = dims(bb, x)
    half = shape[: len(shape) // 2]
    x = conform(bb, x, half * 2, "the two halves of the shape differ")
    return reshape(bb, _diag_part(bb, reshape(bb, x, [scalars.product(half)] * 2)), half)
