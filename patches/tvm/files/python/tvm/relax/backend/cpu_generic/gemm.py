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
"""The float32 matrix-multiplication micro-kernel, and the packing of its weights.

The micro-kernel keeps a tile of the product in vector registers. At each step it loads a few
vectors of one row of B, and multiplies them by one element of each of a few rows of A.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tvm import ir, tirx

from .builder import Int, KernelBuilder, Subroutine, Variable, broadcast, int64, static
from .machine import Machine
from .vector_math import fma

# Each row of A needs a general-purpose register for its address.
_MOST_ROWS = 10


@dataclass(frozen=True)
class Tile:
    """The part of a product that stays in registers: `rows` by `vectors` vectors."""

    rows: int
    vectors: int
    lanes: int

    @property
    def width(self) -> int:
        """The number of columns."""
        return self.vectors * self.lanes

    @staticmethod
    def choose(machine: Machine, columns: int | None) -> "Tile":
        """Return the fastest tile for a product with this many columns, if that is known."""
        lanes = machine.lanes()
        tiles = [
            Tile(min((machine.registers - vectors - 2) // vectors, _MOST_ROWS), vectors, lanes)
            for vectors in range(machine.registers // 8, 0, -1)
        ]

        def time_per_row(tile: Tile) -> float:
            products, loads = tile.rows * tile.vectors, tile.rows + tile.vectors
            panels = -(-(columns or tiles[0].width) // tile.width)
            return panels * (max(products, loads) + loads / 4) / tile.rows

        return min(tiles, key=time_per_row)


def pack(matrix: np.ndarray, width: int) -> np.ndarray:
    """Cut matrices of shape (..., K, N) into panels (..., panels, K, width), padded with zeros."""
    *batch, depth, columns = matrix.shape
    panels = np.zeros((*batch, -(-columns // width), depth, width), "float32")
    for panel, start in enumerate(range(0, columns, width)):
        part = matrix[..., start : start + width]
        panels[..., panel, :, : part.shape[-1]] = part
    return panels


def accumulate(
    k: KernelBuilder,
    rows: int,
    vectors: int,
    depth: Int,
    a: Callable[[int, ir.Expr], ir.Expr],
    b: Callable[[ir.Expr, int], ir.Expr],
    init: Callable[[int, int], ir.Expr] | None = None,
    chains: int = 1,
) -> list[list[ir.Expr]]:
    """Emit the micro-kernel in line.

    Parameters
    ----------
    k : KernelBuilder
        Where to emit it.

    rows, vectors : int
        The size of the tile.

    depth : Int
        The number of products in each sum.

    a : Callable[[int, Expr], Expr]
        Emits the scalar of A for a row and a step.

    b : Callable[[Expr, int], Expr]
        Emits the vector of B for a step and a vector's position in the tile.

    init : Optional[Callable[[int, int], Expr]]
        Emits the starting value for a row and a position. The default is a register of zeros.

    chains : int
        The number of partial sums. More than one hides latency in a small tile.

    Returns
    -------
    sums : List[List[Expr]]
        The tile, by row and position.
    """
    first = [
        [init(row, v) if init else _zeros(k.machine.lanes()) for v in range(vectors)]
        for row in range(rows)
    ]
    sums = [[[k.variable(value) for value in row] for row in first]]
    for _ in range(chains - 1):
        sums.append([[k.variable(_zeros(v.ty.dtype.lanes)) for v in row] for row in first])

    depth = k.let(depth)
    rounds = k.let(tirx.truncdiv(depth, int64(chains)))
    with k.loop(rounds, name="step") as step:
        for chain, tile in enumerate(sums):
            _step(k, tile, step * chains + chain, a, b)
    if static(depth - rounds * chains) != 0 and chains > 1:
        with k.loop(rounds * chains, depth, name="step") as step:
            _step(k, sums[0], step, a, b)
    return [
        [
            k.let(functools.reduce(tirx.Add, [tile[row][v].get() for tile in sums]))
            for v in range(vectors)
        ]
        for row in range(rows)
    ]


def _step(
    k: KernelBuilder,
    tile: list[list[Variable]],
    step: ir.Expr,
    a: Callable[[int, ir.Expr], ir.Expr],
    b: Callable[[ir.Expr, int], ir.Expr],
) -> None:
    columns = [k.let(b(step, v)) for v in range(len(tile[0]))]
    for row, sums in enumerate(tile):
        factor = k.let(a(row, step))
        for column, total in zip(columns, sums):
            total.set(fma(factor, column, total.get()))


def _zeros(lanes: int) -> ir.Expr:
    return broadcast(tirx.FloatImm("float32", 0.0), lanes)


@functools.cache
def tile_subroutine(machine: Machine, tile: Tile) -> Subroutine:
    """Return the micro-kernel as a subroutine that matmuls and convolutions share.

    Its arguments are ``(a, row_starts, run_starts, runs, depth, b, c, ahead)``. A row of A is
    made of `runs` runs of `depth` consecutive elements, such as the taps of a convolution. A run
    starts at ``a[row_starts[row] + run_starts[run]]``. `b` is a packed panel, and the tile is
    written to `c`. One cache line from `ahead` onwards is prefetched at each step.
    """
    k = KernelBuilder(machine)
    a = k.pointer("float32", "a")
    row_starts, run_starts = k.pointer("int64", "row_starts"), k.pointer("int64", "run_starts")
    runs, depth = k.scalar(ir.Var("runs", "int64")), k.scalar(ir.Var("depth", "int64"))
    b, c, ahead = (k.pointer("float32", name) for name in ("b", "c", "ahead"))

    rows = [a.at(k.load(row_starts, row)) for row in range(tile.rows)]
    sums = [[k.variable(_zeros(tile.lanes)) for _ in range(tile.vectors)] for _ in rows]
    with k.loop(runs, name="run") as run:
        start, done = k.load(run_starts, run), k.let(run * depth)
        with k.loop(depth, name="step") as step:
            k.prefetch(ahead, (done + step) * 16)
            _step(
                k,
                sums,
                step,
                lambda row, step: k.load(rows[row], start + step),
                lambda step, v: k.load(b, (done + step) * tile.width + v * tile.lanes, tile.lanes),
            )
    for row, totals in enumerate(sums):
        for v, total in enumerate(totals):
            k.store(c, row * tile.width + v * tile.lanes, total.get())
    return k.finish_subroutine(f"gemm_{tile.rows}x{tile.width}")
