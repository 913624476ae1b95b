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
"""A convolution by a fast algorithm, tile by tile.

The weights are stored once, as for the direct form, and transformed a few channels at a time into
the cache. That costs less than reading transformed weights, which are several times as large.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from tvm import ir, tirx

from . import tile_kernels
from .builder import Array, KernelBuilder, divide_up, int64
from .division import Division, Task
from .product import Columns, Target
from .tile_kernels import GAP, Plan
from .tiling import divide, each_vector, offset_of, parts, quotient, strides_of, unravel, zeros
from .windows import Image


class _Chunks(NamedTuple):
    """The transformed input, and the distance between its chunks of channels."""

    array: Array
    stride: ir.Expr


class TiledConvolution:
    """Emits a convolution with strides of 1 and one group.

    Parameters
    ----------
    k : KernelBuilder
        Where to emit it.

    plan : Plan
        The algorithm for its window.

    image, columns : Image, Columns
        Its input, and its weights in row-major panels of the plan's width.
    """

    def __init__(self, k: KernelBuilder, plan: Plan, image: Image, columns: Columns) -> None:
        self._k, self._plan, self._image, self._columns = k, plan, image, columns
        # A dilated convolution is a plain one on each of `dilation` interleaved grids.
        self._grid = [
            k.let(divide_up(axis.windows, axis.dilation * size) * axis.dilation)
            for axis, size in zip(image.axes, plan.algorithm.tile)
        ]
        self._tiles = k.let(image.batch * math.prod(self._grid))
        self.work = k.let(plan.work(self._tiles, image.channels, columns.count))

    def emit(self, target: Target, failed: Array) -> None:
        """Emit the convolution, which sets ``failed[0]`` and stops if it would be inaccurate."""
        k, plan, columns = self._k, self._plan, self._columns

        def prepare(most_tiles: ir.Expr) -> Callable[[Task], None]:
            chunks = -(-self._image.channels // plan.depth)
            chunk_size = k.let(most_tiles * plan.x_stride)
            x = _Chunks(k.scratch(chunks * chunk_size), chunk_size)
            w, y = k.scratch(plan.depth * plan.stride), k.scratch(most_tiles * plan.stride)
            panel_of, held = columns.open(k), k.variable(-1)

            def run(task: Task) -> None:
                key = k.let(task.first * (plan.most_tiles + 1) + task.count)
                with k.when(tirx.all(held.get() != key, k.load(failed, 0) == 0)):
                    held.set(key)
                    self._transform_input(task, x)
                with (
                    k.loop(task.first_panel, task.end_panel) as panel,
                    k.when(k.load(failed, 0) == 0),
                ):
                    column, width, _ = columns.place(k, panel)
                    self._multiply(task, x, panel_of(task.batch, panel), w, y)
                    self._write_tiles(task, y, column, width, target, failed)

            return run

        prefers_columns = tirx.convert(columns.count > 2 * plan.width)
        division = Division(1, self._tiles, columns.panels, 2, plan.most_tiles, prefers_columns)
        division.run(k, self.work, prepare)

    def _transform_input(self, task: Task, x: _Chunks) -> None:
        k, plan = self._k, self._plan
        patch = k.scratch(math.prod(plan.algorithm.patch) * self._patch_stride)
        # The micro-kernel takes pairs of tiles.
        with k.loop(divide_up(task.count, 2) * 2, name="tile") as tile:
            self._read_patch(task.first + tirx.min(tile, task.count - 1), patch)
            source = patch, self._patch_stride, self._image.channels
            k.call(
                tile_kernels.patch_map(plan), *source, x.array.at(tile * plan.x_stride), x.stride
            )

    def _multiply(self, task: Task, x: _Chunks, panel: Array, w: Array, y: Array) -> None:
        k, plan, channels = self._k, self._plan, self._image.channels
        tiles, tap_stride = k.let(divide_up(task.count, 2) * 2), channels * plan.width
        with parts(k, channels, plan.depth) as (first, depth):
            k.call(
                tile_kernels.weight_map(plan), panel.at(first * plan.width), tap_stride, depth, w
            )
            chunk = x.array.at(quotient(first, plan.depth) * x.stride)
            end, next_panel = first + depth, int64(self._columns.format.size)
            ahead = panel.at(tirx.Select(end < channels, end * plan.width, next_panel))
            arguments = tile_kernels.Chunk(chunk, w, y, tiles, depth, first, ahead, tap_stride)
            k.call(tile_kernels.point_products(plan), *arguments)

    def _write_tiles(
        self, task: Task, y: Array, column: ir.Expr, width: ir.Expr, target: Target, failed: Array
    ) -> None:
        k, plan, sizes = self._k, self._plan, [axis.windows for axis in self._image.axes]
        sums, bound = k.scratch(math.prod(plan.algorithm.tile) * plan.width), k.scratch(1)
        with k.loop(task.count, name="tile") as tile:
            k.call(tile_kernels.tile_map(plan), y.at(tile * plan.stride), sums, bound)
            least = k.load(bound, 0)
            with (
                self._positions(task.first + tile, plan.algorithm.tile) as (batch, position, index),
                k.when(tirx.all(*(at < size for at, size in zip(position, sizes)))),
            ):
                part = sums.at(index * plan.width)
                with (
                    k.when(tirx.Not(k.let(least < 0))),
                    k.when(tirx.Not(tile_kernels.is_accurate(k, plan, part, least))),
                ):
                    k.store(failed, 0, tirx.IntImm("int32", 1))
                row = k.let(offset_of([batch, *position], strides_of([0, *sizes])))
                self._columns.store(k, part, column, width, target.write(row))

    @property
    def _patch_stride(self) -> int:
        return -(-self._image.channels // GAP) * GAP + GAP

    @contextmanager
    def _positions(
        self, tile: ir.Expr, shape: tuple[int, ...]
    ) -> Iterator[tuple[ir.Expr, list[ir.Expr], ir.Expr]]:
        """Loop over a tile or its patch: the image, the position, and the index in `shape`."""
        k, image = self._k, self._image
        batch, *place = unravel(k, k.let(tile), [image.batch, *self._grid])
        corners = []
        for axis, size, index in zip(image.axes, self._plan.algorithm.tile, place):
            block, phase = divide(k, index, axis.dilation)
            corners.append(k.let(block * (size * axis.dilation) + phase))
        with ExitStack() as loops:
            steps = [loops.enter_context(k.loop(size)) for size in shape]
            position = [c + i * axis.dilation for c, i, axis in zip(corners, steps, image.axes)]
            yield batch, position, offset_of(steps, strides_of(shape))

    def _read_patch(self, tile: ir.Expr, patch: Array) -> None:
        k, image, lanes = self._k, self._image, self._k.machine.lanes()
        strides = strides_of([image.batch, *(axis.size for axis in image.axes), image.channels])
        with self._positions(tile, self._plan.algorithm.patch) as (batch, position, index):
            position = [k.let(at - axis.before) for at, axis in zip(position, image.axes)]
            source = image.array.at(k.let(offset_of([batch, *position], strides)))
            target = patch.at(index * self._patch_stride)
            inside = [tirx.all(at >= 0, at < axis.size) for at, axis in zip(position, image.axes)]

            def copy(at: ir.Expr, rest: ir.Expr | None) -> None:
                k.store(target, at, k.load(source, at, lanes, rest))

            def clear(at: ir.Expr, _: ir.Expr | None) -> None:
                k.store(target, at, zeros(lanes))

            with k.when(tirx.all(*inside)):
                each_vector(k, image.channels, lanes, copy)
            with k.otherwise():
                each_vector(k, image.channels, lanes, clear)
