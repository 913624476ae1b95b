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

from tvm import ir, tirx

from . import gemm, linear_maps
from .builder import Array, Int, KernelBuilder, Subroutine, divide_up, int64
from .elementwise import literal
from .fast_algorithms import Algorithm
from .fusion.reducers import Reducer
from .machine import Machine
from .tiling import divide, even_part, parts, zeros
from .vector_math import fma

_PANEL_VECTORS = 2
# The sums and the transformed weights each take up to this many rows of a panel in the cache.
_CACHED_ROWS = 3100
_MOST_TILES = 56
#: Keeps the points, which are written side by side, out of each other's cache sets.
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
    def weight_stride(self) -> int:
        """The distance between two points of the transformed weights."""
        return self.depth * self.width + GAP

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
    """Transform a patch into ``x[chunk][point][channel]``."""
    k, lanes = KernelBuilder(plan.machine), plan.machine.lanes()
    patch, patch_stride, channels = k.pointer("float32"), _size(k, "stride"), _size(k, "channels")
    x, stride = k.pointer("float32"), _size(k, "stride")
    with k.loop(divide_up(channels, lanes)) as vector:
        chunk, channel = divide(k, vector * lanes, plan.depth)
        source = patch.at(k.let(vector * lanes))
        target = x.at(k.let(chunk * plan.algorithm.points * stride + channel))
        linear_maps.emit(
            k,
            plan.algorithm.from_patch,
            lambda index: k.load(source, index * patch_stride, lanes),
            lambda point, value: k.store(target, point * stride, value),
        )
    return k.finish_subroutine("patch_map")


@functools.cache
def weight_map(plan: Plan) -> Subroutine:
    """Transform `depth` rows of each tap of a panel into ``w[point][row][column]``."""
    k, lanes = KernelBuilder(plan.machine), plan.machine.lanes()
    weights, stride, depth = k.pointer("float32"), _size(k, "stride"), _size(k, "depth")
    w = k.pointer("float32")
    with k.loop(depth * _PANEL_VECTORS) as vector:
        source, target = weights.at(k.let(vector * lanes)), w.at(k.let(vector * lanes))
        linear_maps.emit(
            k,
            plan.algorithm.from_weights,
            lambda tap: k.load(source, tap * stride, lanes),
            lambda point, value: k.store(target, point * plan.weight_stride, value),
        )
    return k.finish_subroutine("weight_map")


@functools.cache
def point_products(plan: Plan) -> Subroutine:
    """For each point, multiply an even number of tiles by the weights into `y`.

    The products are added to `y` unless `done` is 0. The weights at `ahead` are prefetched.
    """
    k, lanes = KernelBuilder(plan.machine), plan.machine.lanes()
    x, x_stride, w = k.pointer("float32"), _size(k, "stride"), k.pointer("float32")
    y, y_stride = k.pointer("float32"), _size(k, "stride")
    tiles, depth, done = (_size(k, name) for name in ("tiles", "depth", "done"))
    ahead, tap_stride = k.pointer("float32"), _size(k, "stride")
    # Each point prefetches a piece of one tap of the next chunk.
    pieces = plan.algorithm.points // plan.algorithm.taps
    pace = -(-plan.width // pieces)

    def multiply(rows: int, a: Array, b: Array, c: Array, piece: Array) -> None:
        def weights(step: ir.Expr, v: int) -> ir.Expr:
            if v == 0:
                k.prefetch(piece, step * pace)
            return k.load(b, step * plan.width + v * lanes, lanes)

        sums = gemm.accumulate(
            k,
            rows,
            _PANEL_VECTORS,
            depth,
            lambda row, step: k.load(a, step + row * plan.depth),
            weights,
        )
        totals = [total for row in sums for total in row]
        with k.when(done > 0):
            for index, total in enumerate(totals):
                k.store(c, index * lanes, total + k.load(c, index * lanes, lanes))
        with k.otherwise():
            for index, total in enumerate(totals):
                k.store(c, index * lanes, total)

    height = k.let(2 * even_part(tirx.truncdiv(tiles, int64(2)), plan.height // 2))
    with k.loop(plan.algorithm.points) as point, parts(k, tiles, height) as (first, count):
        a = x.at(k.let(point * x_stride + first * plan.depth))
        b = w.at(k.let(point * plan.weight_stride))
        c = y.at(k.let(point * y_stride + first * plan.width))
        tap, part = divide(k, point, pieces)
        piece = ahead.at(
            k.let(tirx.min(tap, plan.algorithm.taps - 1) * tap_stride + part * (plan.depth * pace))
        )
        for rows in range(2, plan.height + 1, 2):
            with k.when(count == rows):
                multiply(rows, a, b, c, piece)
    return k.finish_subroutine("point_products")


@functools.cache
def tile_map(plan: Plan) -> Subroutine:
    """Transform one tile's points into ``sums[position][column]``.

    Rounding errors, NaN and infinity spread over the whole tile. ``least[0]`` becomes what the sum
    of a position's squares must exceed for them to be harmless there: negative if any will do.
    """
    k, lanes = KernelBuilder(plan.machine), plan.machine.lanes()
    y, stride = k.pointer("float32"), _size(k, "stride")
    sums, least = k.pointer("float32"), k.pointer("float32")
    positions, squares = math.prod(plan.algorithm.tile), k.variable(zeros(lanes))
    with k.loop(_PANEL_VECTORS) as vector:

        def store(position: int, value: ir.Expr) -> None:
            squares.set(fma(value, value, squares.get()))
            k.store(sums, position * plan.width + vector * lanes, value)

        source = y.at(k.let(vector * lanes))
        linear_maps.emit(
            k, plan.algorithm.to_tile, lambda i: k.load(source, i * stride, lanes), store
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
