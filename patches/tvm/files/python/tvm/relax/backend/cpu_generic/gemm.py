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
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from tvm import ir, tirx

from .builder import Array, Int, KernelBuilder, Subroutine, Variable, divide_up, lanes_of, static
from .machine import Machine
from .tiling import even_part, parts, quotient, zeros
from .vector_math import fma

# Each row of A needs a general-purpose register for its address.
_MOST_ROWS = 8
# Two multipliers with a latency of four cycles need this many independent sums.
_SUMS_IN_FLIGHT = 8
_PANEL_PART_BYTES = 128 * 1024
_CACHE_LINE = 16

_Arguments = TypeVar("_Arguments")
_Sums: TypeAlias = list[list[Variable]]


class Block(NamedTuple):
    """The arguments of a subroutine that multiplies `rows` rows of A by a panel `b` into `c`.

    A row is made of `runs` runs of `depth` consecutive elements, such as the taps of a
    convolution. A run starts at ``a[row_starts[row] + run_starts[run]]``. There is at least one
    run, which may be empty. The rows of `c` are as wide as the panel.
    """

    a: Array
    row_starts: Array
    rows: Int
    run_starts: Array
    runs: Int
    depth: Int
    b: Array
    c: Array


def declare(k: KernelBuilder, arguments: type[_Arguments]) -> _Arguments:
    """Add the fields of a named tuple of arrays and sizes to a subroutine's parameters.

    The arrays hold float32, except for tables of ``*_starts``.
    """
    return arguments(
        *(
            k.pointer("int64" if name.endswith("_starts") else "float32", name)
            if kind is Array
            else k.scalar(ir.Var(name, "int64"))
            for name, kind in arguments.__annotations__.items()
        )
    )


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
        widest = machine.registers // 8
        # A tile of three vectors is short of rows on 16 registers, but suits some narrow products.
        is_narrow = columns is not None and columns <= 9 * lanes
        tiles = [
            Tile(min((machine.registers - vectors - 1) // vectors, _MOST_ROWS), vectors, lanes)
            for vectors in range(max(widest, 3) if is_narrow else widest, 0, -1)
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
    sums = _new_sums(k, rows, vectors, chains, init)
    _add_products(k, sums, k.let(depth), a, b)
    return _totals(k, sums)


def _new_sums(
    k: KernelBuilder,
    rows: int,
    vectors: int,
    chains: int,
    init: Callable[[int, int], ir.Expr] | None = None,
) -> list[_Sums]:
    first = [
        [init(row, v) if init else zeros(k.machine.lanes()) for v in range(vectors)]
        for row in range(rows)
    ]
    sums = [[[k.variable(value) for value in row] for row in first]]
    for _ in range(chains - 1):
        sums.append([[k.variable(zeros(lanes_of(value))) for value in row] for row in first])
    return sums


def _add_products(
    k: KernelBuilder,
    chains: list[_Sums],
    depth: ir.Expr,
    a: Callable[[int, ir.Expr], ir.Expr],
    b: Callable[[ir.Expr, int], ir.Expr],
) -> None:
    count = len(chains)
    rounds = k.let(quotient(depth, count))
    with k.loop(rounds, name="step") as step:
        for chain, tile in enumerate(chains):
            _step(k, tile, step * count + chain, a, b)
    if count > 1 and static(depth - rounds * count) != 0:
        with k.loop(rounds * count, depth, name="step") as step:
            _step(k, chains[0], step, a, b)


def _totals(k: KernelBuilder, chains: list[_Sums]) -> list[list[ir.Expr]]:
    return [
        [k.let(functools.reduce(tirx.Add, [part.get() for part in sums])) for sums in zip(*rows)]
        for rows in zip(*chains)
    ]


def _step(
    k: KernelBuilder,
    tile: _Sums,
    step: ir.Expr,
    a: Callable[[int, ir.Expr], ir.Expr],
    b: Callable[[ir.Expr, int], ir.Expr],
) -> None:
    columns = [k.let(b(step, v)) for v in range(len(tile[0]))]
    for row, sums in enumerate(tile):
        factor = k.let(a(row, step))
        for column, total in zip(columns, sums):
            total.set(fma(factor, column, total.get()))


@functools.cache
def panel_product(machine: Machine, tile: Tile) -> Subroutine:
    """Return the subroutine that multiplies some rows of A by one packed panel of B.

    It takes the arguments of :class:`Block`. All the products of a module share it.
    """
    k = KernelBuilder(machine)
    block = declare(k, Block)
    # A part of the panel stays in the cache while all the rows pass, and the next is fetched.
    most_steps = _PANEL_PART_BYTES // (4 * tile.width)
    part_depth = k.let(even_part(block.depth, most_steps))
    part_runs = k.let(even_part(block.runs, tirx.max(quotient(most_steps, part_depth), 1)))
    tiles = tirx.max(quotient(block.rows, tile.rows), 1)
    pace = k.let(tirx.min(divide_up(tile.width, tiles), _CACHE_LINE))
    heights = [tile.rows, *(rows for rows in (8, 4, 2, 1) if rows < tile.rows)]

    with (
        parts(k, block.runs, part_runs) as (run, runs),
        parts(k, block.depth, part_depth) as (step, depth),
    ):
        done, steps = k.let(run * block.depth + step), k.let(runs * depth)
        b = block.b.at(done * tile.width)
        ahead, first = k.variable(steps * tile.width), k.variable(0)
        for rows in heights:
            with k.loop(quotient(block.rows - first.get(), rows)):
                row, fetched = first.get(), ahead.get()
                a, c = block.a.at(step), block.c.at(row * tile.width)
                part = Block(
                    a, block.row_starts.at(row), rows, block.run_starts.at(run), runs, depth, b, c
                )
                subroutine = _tile_product(machine, Tile(rows, tile.vectors, tile.lanes))
                k.call(subroutine, *part, done, b.at(fetched), pace)
                first.set(row + rows)
                ahead.set(fetched + steps * pace)
    return k.finish_subroutine(f"panel_product_{tile.width}")


@functools.cache
def _tile_product(machine: Machine, tile: Tile) -> Subroutine:
    """One tile of a block. It adds to `c` unless `done` is 0, and prefetches from `ahead` on."""
    k = KernelBuilder(machine)
    block = declare(k, Block)
    done = k.scalar(ir.Var("done", "int64"))
    ahead, pace = k.pointer("float32", "ahead"), k.scalar(ir.Var("pace", "int64"))

    rows = [block.a.at(k.load(block.row_starts, row)) for row in range(tile.rows)]
    chains = _new_sums(
        k, tile.rows, tile.vectors, -(-_SUMS_IN_FLIGHT // (tile.rows * tile.vectors))
    )
    places = list(itertools.product(range(tile.rows), range(tile.vectors)))
    with k.when(done > 0):
        for row, v in places:
            chains[0][row][v].set(k.load(block.c, row * tile.width + v * tile.lanes, tile.lanes))
    with k.loop(block.runs, name="run") as run:
        start, first = k.load(block.run_starts, run), k.let(run * block.depth)

        def b(step: ir.Expr, v: int) -> ir.Expr:
            if v == 0 and len(chains) == 1:
                k.prefetch(ahead, (first + step) * pace)
            return k.load(block.b, (first + step) * tile.width + v * tile.lanes, tile.lanes)

        _add_products(k, chains, block.depth, lambda row, i: k.load(rows[row], start + i), b)
    totals = _totals(k, chains)
    for row, v in places:
        k.store(block.c, row * tile.width + v * tile.lanes, totals[row][v])
    return k.finish_subroutine(f"tile_product_{tile.rows}x{tile.width}")
