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
"""The steps of a fast convolution algorithm, as subroutines that a module's layers share."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

from tvm import ir, tirx

from . import gemm, linear_maps
from .builder import Array, Int, KernelBuilder, Subroutine, divide_up
from .elementwise import literal
from .fast_algorithms import Algorithm
from .fusion.reducers import Reducer
from .machine import Machine
from .tiling import divide, even_part, parts, quotient, zeros
from .vector_math import fma

_PANEL_VECTORS = 2
# The sums and the transformed weights each take up to this many rows of a panel in the cache.
_CACHED_ROWS = 3100
_MOST_TILES = 56
#: Keeps rows that are read side by side out of each other's cache sets.
GAP = 16
_HARMLESS_ERROR = 1e-4
# The errors are like the direct form's at a position with this share of its tile's mean square.
_LEAST_SHARE = 1 / 64


@dataclass(frozen=True)
class Plan:
    """An algorithm, and the layout of the points for a machine."""

    machine: Machine
    algorithm: Algorithm

    @property
    def width(self) -> int:
        """The number of output channels in a panel."""
        return _PANEL_VECTORS * self.machine.lanes()

    @property
    def depth(self) -> int:
        """The number of input channels in a chunk."""
        return 32 if 64 * self.algorithm.points <= _CACHED_ROWS else 16

    @property
    def x_stride(self) -> int:
        """The size of a tile in the transformed input, ``x[chunk][tile][point][channel]``."""
        return self.algorithm.points * self.depth + GAP

    @property
    def stride(self) -> int:
        """The size of a row of ``w[channel][point][column]`` and ``y[tile][point][column]``."""
        return self.algorithm.points * self.width + GAP

    @property
    def height(self) -> int:
        """The most tiles whose sums fit the registers."""
        return (self.machine.registers - _PANEL_VECTORS - 2) // _PANEL_VECTORS

    @property
    def most_tiles(self) -> int:
        """The most tiles that a thread works on at a time."""
        return min(_CACHED_ROWS // self.algorithm.points // 2 * 2, _MOST_TILES)

    def work(self, tiles: Int, inputs: int, outputs: int) -> ir.Expr:
        """Return about how many vector operations some tiles take."""
        algorithm, lanes = self.algorithm, self.machine.lanes()

        def cost(outputs: list[linear_maps.Term]) -> int:
            return len(linear_maps.sums_of(outputs)) + 4 * algorithm.points

        vectors = -(-outputs // self.width) * _PANEL_VECTORS
        per_tile = inputs * vectors * algorithm.points * 9 // 8
        per_tile += 2 * (-(-inputs // lanes) * cost(algorithm.from_patch))
        per_tile += 2 * vectors * cost(algorithm.to_tile)
        per_block = inputs * vectors * cost(algorithm.from_weights)
        return tiles * per_tile + divide_up(tiles, self.most_tiles) * per_block


def _size(k: KernelBuilder, name: str) -> ir.Var:
    return k.scalar(ir.Var(name, "int64"))


@functools.cache
def patch_map(plan: Plan) -> Subroutine:
    """Transform a patch into one tile of each chunk of `x`."""
    k, lanes = KernelBuilder(plan.machine), plan.machine.lanes()
    patch, patch_stride, channels = k.pointer("float32"), _size(k, "stride"), _size(k, "channels")
    x, stride = k.pointer("float32"), _size(k, "stride")
    with k.loop(divide_up(channels, lanes)) as vector:
        chunk, channel = divide(k, vector * lanes, plan.depth)
        source = patch.at(k.let(vector * lanes))
        target = x.at(k.let(chunk * stride + channel))
        linear_maps.emit(
            k,
            plan.algorithm.from_patch,
            lambda index: k.load(source, index * patch_stride, lanes),
            lambda point, value: k.store(target, point * plan.depth, value),
        )
    return k.finish_subroutine("patch_map")


@functools.cache
def weight_map(plan: Plan) -> Subroutine:
    """Transform `depth` rows of each tap of a panel into `w`."""
    k, lanes = KernelBuilder(plan.machine), plan.machine.lanes()
    weights, stride, depth = k.pointer("float32"), _size(k, "stride"), _size(k, "depth")
    w = k.pointer("float32")
    with k.loop(depth * _PANEL_VECTORS) as vector:
        row, column = divide(k, vector * lanes, plan.width)
        source, target = weights.at(k.let(vector * lanes)), w.at(k.let(row * plan.stride + column))
        linear_maps.emit(
            k,
            plan.algorithm.from_weights,
            lambda tap: k.load(source, tap * stride, lanes),
            lambda point, value: k.store(target, point * plan.width, value),
        )
    return k.finish_subroutine("weight_map")


class Chunk(NamedTuple):
    """The arguments of the products of `depth` input channels.

    For each point, `tiles` rows of `x` are multiplied by `w` into `y`, or added to it unless `done`
    is 0. The next weights, whose taps are `tap_stride` apart from `ahead` on, are prefetched.
    """

    x: Array
    w: Array
    y: Array
    tiles: Int
    depth: Int
    done: Int
    ahead: Array
    tap_stride: Int


@functools.cache
def point_products(plan: Plan) -> Subroutine:
    """Return the subroutine for a :class:`Chunk` with an even number of tiles."""
    k = KernelBuilder(plan.machine)
    chunk = gemm.declare(k, Chunk)
    height = k.let(2 * even_part(quotient(chunk.tiles, 2), plan.height // 2))
    with parts(k, chunk.tiles, height) as (first, count):
        part = chunk._replace(
            x=chunk.x.at(first * plan.x_stride), y=chunk.y.at(first * plan.stride)
        )
        for rows in range(2, plan.height + 1, 2):
            with k.when(count == rows):
                k.call(_row_products(plan, rows), *part)
    return k.finish_subroutine("point_products")


@functools.cache
def _row_products(plan: Plan, rows: int) -> Subroutine:
    k, lanes, taps = KernelBuilder(plan.machine), plan.machine.lanes(), plan.algorithm.taps
    chunk = gemm.declare(k, Chunk)
    # Each point prefetches a piece of one tap.
    pieces = plan.algorithm.points // taps
    pace = -(-plan.width // pieces)
    with k.loop(plan.algorithm.points, name="point") as point:
        x, w = chunk.x.at(point * plan.depth), chunk.w.at(point * plan.width)
        y, (tap, piece) = chunk.y.at(point * plan.width), divide(k, point, pieces)
        ahead = k.let(tirx.min(tap, taps - 1) * chunk.tap_stride + piece * (plan.depth * pace))

        def weights(step: ir.Expr, v: int) -> ir.Expr:
            if v == 0:
                k.prefetch(chunk.ahead, ahead + step * pace)
            return k.load(w, step * plan.stride + v * lanes, lanes)

        sums = gemm.accumulate(
            k,
            rows,
            _PANEL_VECTORS,
            chunk.depth,
            lambda row, i: k.load(x, i + row * plan.x_stride),
            weights,
        )
        totals = {
            row * plan.stride + v * lanes: sums[row][v]
            for row in range(rows)
            for v in range(_PANEL_VECTORS)
        }
        with k.when(chunk.done > 0):
            for at, total in totals.items():
                k.store(y, at, total + k.load(y, at, lanes))
        with k.otherwise():
            for at, total in totals.items():
                k.store(y, at, total)
    return k.finish_subroutine(f"point_products_{rows}")


@functools.cache
def tile_map(plan: Plan) -> Subroutine:
    """Transform one tile's points into ``sums[position][column]``.

    Rounding errors, NaN and infinity spread over the whole tile. ``least[0]`` becomes what the sum
    of a position's squares must exceed for them to be harmless there: negative if any will do.
    """
    k, lanes = KernelBuilder(plan.machine), plan.machine.lanes()
    y, sums, least = (k.pointer("float32", name) for name in ("y", "sums", "least"))
    positions, squares = math.prod(plan.algorithm.tile), k.variable(zeros(lanes))
    with k.loop(_PANEL_VECTORS) as vector:

        def store(position: int, value: ir.Expr) -> None:
            squares.set(fma(value, value, squares.get()))
            k.store(sums, position * plan.width + vector * lanes, value)

        source = y.at(k.let(vector * lanes))
        linear_maps.emit(
            k, plan.algorithm.to_tile, lambda i: k.load(source, i * plan.width, lanes), store
        )
    most = literal(positions * (_HARMLESS_ERROR / plan.algorithm.error) ** 2, "float32", lanes)
    are_small = tirx.LT(squares.get(), most)
    with k.when(k.let(tirx.call_llvm_pure_intrin("bool", "llvm.vector.reduce.and", are_small))):
        k.store(least, 0, literal(-1, "float32"))
    with k.otherwise():
        k.store(least, 0, _sum_of_lanes(k, squares.get()) * (_LEAST_SHARE / positions))
    return k.finish_subroutine("tile_map")


def is_accurate(k: KernelBuilder, plan: Plan, sums: Array, least: ir.Expr) -> ir.Expr:
    """Return whether one position's sums pass the test of `tile_map`."""
    lanes = plan.machine.lanes()
    vectors = [k.load(sums, v * lanes, lanes) for v in range(_PANEL_VECTORS)]
    squares = functools.reduce(tirx.Add, (vector * vector for vector in vectors))
    return k.let(tirx.GT(_sum_of_lanes(k, squares), least))


def _sum_of_lanes(k: KernelBuilder, vector: ir.Expr) -> ir.Expr:
    total = Reducer(k, "sum", "float32", k.machine.lanes())
    total.add(vector)
    return total.result(k.machine.lanes(), across_lanes=True)
