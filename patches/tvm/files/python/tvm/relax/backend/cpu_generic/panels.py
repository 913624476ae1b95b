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
"""The right operand of a product, cut into the panels of columns that a micro-kernel reads."""

import abc
from dataclasses import dataclass

import numpy as np

from tvm import ir, tirx

from . import gemm, thin_products
from .builder import Array, Int, KernelBuilder, Subroutine, divide_up, first_lanes, int64, static
from .fusion.access import transposition
from .machine import Machine
from .tiling import each_vector, quotient, zeros


@dataclass(frozen=True)
class Matrix:
    """Where the elements of a matrix are. One of the strides is 1."""

    array: Array
    row_stride: Int
    column_stride: Int


@dataclass(frozen=True)
class PanelFormat(abc.ABC):
    """A micro-kernel, and the layout of its panels.

    The matrix has ``runs * depth`` rows, as in :class:`gemm.Block`. The micro-kernel computes
    `height` rows of `width` columns at a time.
    """

    runs: int
    depth: Int
    height: int
    width: int
    subroutine: Subroutine

    @property
    @abc.abstractmethod
    def size(self) -> Int:
        """The number of elements in a panel."""

    @abc.abstractmethod
    def pack(self, matrices: np.ndarray) -> np.ndarray:
        """Return the panels of constant matrices, one after the other."""

    @abc.abstractmethod
    def emit_pack(self, k: KernelBuilder, matrix: Matrix, columns: ir.Expr, panel: Array) -> None:
        """Copy the first `columns` columns of a matrix, at most `width`, into a panel."""


class RowPanels(PanelFormat):
    """Panels in row-major order."""

    @property
    def size(self) -> Int:
        return self.runs * self.depth * self.width

    def pack(self, matrices: np.ndarray) -> np.ndarray:
        return gemm.pack(matrices, self.width)

    def emit_pack(self, k: KernelBuilder, matrix: Matrix, columns: ir.Expr, panel: Array) -> None:
        rows, lanes = k.let(self.runs * self.depth), k.machine.lanes()
        if static(matrix.column_stride) == 1:
            self._copy_rows(k, matrix, rows, columns, panel)
            return
        with k.when(columns < self.width), k.loop(rows * (self.width // lanes)) as vector:
            k.store(panel, vector * lanes, zeros(lanes))
        # Whole squares are transposed in registers, and the edges one element at a time.
        square = k.scratch(lanes * lanes)
        whole_rows, whole_columns = (k.let(quotient(n, lanes) * lanes) for n in (rows, columns))
        with k.loop(quotient(columns, lanes)) as j, k.loop(quotient(rows, lanes)) as i:
            corner = matrix.array.at((i + j * matrix.column_stride) * lanes)
            k.call(transposition(k.machine, "float32", lanes), corner, matrix.column_stride, square)
            with k.loop(lanes, name="row") as row:
                value = k.load(square, row * lanes, lanes)
                k.store(panel, (i * lanes + row) * self.width + j * lanes, value)
        with k.loop(columns, name="column") as column:
            with k.loop(tirx.Select(column < whole_columns, whole_rows, int64(0)), rows) as row:
                value = k.load(matrix.array, row + column * matrix.column_stride)
                k.store(panel, row * self.width + column, value)

    def _copy_rows(
        self, k: KernelBuilder, matrix: Matrix, rows: ir.Expr, columns: ir.Expr, panel: Array
    ) -> None:
        lanes = k.machine.lanes()
        with k.when(columns >= self.width), k.loop(rows, name="row") as row:
            for at in range(0, self.width, lanes):
                value = k.load(matrix.array, row * matrix.row_stride + at, lanes)
                k.store(panel, row * self.width + at, value)
        with k.otherwise(), k.loop(rows, name="row") as row:
            for at in range(0, self.width, lanes):
                mask = k.let(first_lanes(columns - at, lanes))
                value = k.load(matrix.array, row * matrix.row_stride + at, lanes, mask=mask)
                k.store(panel, row * self.width + at, tirx.Select(mask, value, zeros(lanes)))


@dataclass(frozen=True)
class ColumnPanels(PanelFormat):
    """Panels in column-major order, with each run padded to whole vectors."""

    lanes: int

    @property
    def padded_depth(self) -> ir.Expr:
        """The distance between two runs."""
        return divide_up(self.depth, self.lanes) * self.lanes

    @property
    def size(self) -> Int:
        return self.runs * self.padded_depth * self.width

    def pack(self, matrices: np.ndarray) -> np.ndarray:
        *batch, rows, columns = matrices.shape
        depth = rows // self.runs
        runs = np.swapaxes(matrices, -1, -2).reshape(*batch, columns, self.runs, depth)
        padding = [0] * len(batch) + [-columns % self.width, 0, -depth % self.lanes]
        return np.pad(runs.astype("float32"), [(0, amount) for amount in padding])

    def emit_pack(self, k: KernelBuilder, matrix: Matrix, columns: ir.Expr, panel: Array) -> None:
        size, padded = k.let(self.size), k.let(self.padded_depth)
        each_vector(k, size, self.lanes, lambda at, _: k.store(panel, at, zeros(self.lanes)), True)
        with k.loop(columns) as column, k.loop(self.runs) as run, k.loop(self.depth) as step:
            offset = (run * self.depth + step) * matrix.row_stride + column * matrix.column_stride
            k.store(panel, (column * self.runs + run) * padded + step, k.load(matrix.array, offset))


def gemm_format(machine: Machine, runs: int, depth: Int, columns: Int) -> RowPanels:
    """Return the format of the GEMM micro-kernel."""
    tile = gemm.Tile.choose(machine, static(columns))
    return RowPanels(runs, depth, tile.rows, tile.width, gemm.panel_product(machine, tile))


def fastest_format(machine: Machine, runs: int, depth: Int, columns: Int) -> PanelFormat:
    """Return the fastest format for a matrix. An unknown size is taken to be large."""
    lanes, count = machine.lanes(), static(columns)
    if count is None or count > lanes:
        return gemm_format(machine, runs, depth, columns)
    width = next(width for width in (4, 2, 1) if count % width == 0 or count > 2 * width)
    steps = depth if isinstance(depth, int) else 256
    # In loads and shuffles for one row. A GEMM tile is bound by its loads from the row.
    loads = runs * -(-steps // lanes) * (1 + 1 / width**2)
    if -(-count // width) * width * (loads + 4) >= 1.2 * runs * steps:
        return gemm_format(machine, runs, depth, columns)
    subroutine = thin_products.dot_products(machine, width)
    return ColumnPanels(runs, depth, lanes // width, width, subroutine, lanes)


def depthwise_format(machine: Machine, taps: int, channels: int) -> RowPanels:
    """Return the format for a depthwise convolution's weights, with one row for each tap."""
    lanes = machine.lanes()
    needed = -(-channels // lanes)
    vectors = next(count for count in (4, 3, 2, 1) if -needed % count * 8 <= needed)
    rows = 12 // vectors if vectors > 1 else 8
    subroutine = thin_products.channel_products(machine, rows, vectors)
    return RowPanels(taps, 1, rows, vectors * lanes, subroutine)
