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
"""Loads and stores of vectors whose lanes are not always next to each other."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace

from tvm import ir, tirx

from ..builder import (
    Array,
    Int,
    KernelBuilder,
    Subroutine,
    broadcast,
    first_lanes,
    int64,
    lanes_of,
    shuffle,
)
from ..graph import is_constant
from ..machine import Machine
from .affine import Affine

#: Lanes that are at most this far apart are read with what lies between them, and then picked.
DENSE_STEP = 8


@dataclass(frozen=True)
class Site:
    """The positions of a loop nest that one vector covers.

    From `position` on, they are `width` steps on `axis`, of which only the first `count` exist if
    that is given. A vector may hold several such short `rows`, which are steps on `row_axis`.
    """

    position: Mapping[int, Int]
    axis: int = -1
    width: int = 1
    count: Int | None = None
    row_axis: int = -1
    rows: int = 1

    @property
    def lanes(self) -> int:
        """The length of the vector."""
        return self.width * self.rows

    def moved(self, position: Mapping[int, Int]) -> "Site":
        """Return the same vector at other positions on some axes."""
        return replace(self, position={**self.position, **position})

    def steps(self, offset: Affine) -> tuple[Int, Int]:
        """Return the distances between rows, and between the lanes of a row."""
        return (
            offset.step(self.row_axis) if self.rows > 1 else 0,
            offset.step(self.axis) if self.width > 1 else 0,
        )

    def pattern(self, offset: Affine) -> list[int] | None:
        """Return each lane's distance from the first, if that is known at compile time."""
        row_step, step = self.steps(offset)
        if not (isinstance(row_step, int) and isinstance(step, int)):
            return None
        return [row * row_step + i * step for row in range(self.rows) for i in range(self.width)]

    def offsets(self, offset: Affine) -> ir.Expr:
        """Return the offset of each lane, or one for all. Missing lanes repeat the last."""
        result = int64(offset.at(self.position))
        for step, along_row in zip(self.steps(offset), (False, True)):
            if not is_constant(step, 0):
                numbers = [divmod(lane, self.width)[along_row] for lane in range(self.lanes)]
                taken = shuffle([tirx.Ramp(int64(0), int64(1), self.lanes)], numbers)
                if self.count is not None:
                    taken = tirx.Min(taken, broadcast(int64(self.count - 1), self.lanes))
                result = broadcast(result, self.lanes) + taken * broadcast(int64(step), self.lanes)
        return result

    def filled(self, value: ir.Expr, filler: ir.Expr) -> ir.Expr:
        """Return a vector with `filler` in the missing lanes."""
        if self.count is None:
            return value
        both = (broadcast(x, self.lanes) for x in (value, filler))
        return tirx.Select(first_lanes(self.count, self.lanes), *both)


def load(k: KernelBuilder, array: Array, offset: Affine, site: Site) -> ir.Expr:
    """Read a vector, or a scalar if all its lanes are the same element."""
    start, pattern = offset.at(site.position), site.pattern(offset)
    if pattern is not None:
        low, span = min(pattern), max(pattern) - min(pattern) + 1
        if span == 1 or pattern == list(range(site.lanes)):
            return k.load(array, start, span, site.count)
        if site.count is None and span <= DENSE_STEP * site.lanes:
            return k.let(shuffle([k.load(array, start + low, span)], [i - low for i in pattern]))
        if site.count is not None and 0 < pattern[1] <= DENSE_STEP and k.machine.has_masks:
            count = (site.count - 1) * pattern[1] + 1
            return k.let(shuffle([k.load(array, start, site.lanes * pattern[1], count)], pattern))
    row_step, step = site.steps(offset)
    if is_constant(row_step, 1):
        columns = [k.load(array, start + step * i, site.rows) for i in range(site.width)]
        order = [i * site.rows + row for row in range(site.rows) for i in range(site.width)]
        return k.let(shuffle(columns, order))
    return k.load(array, k.let(site.offsets(offset)))


def store(k: KernelBuilder, array: Array, offset: Affine, site: Site, value: ir.Expr) -> None:
    """Write a vector, or a scalar to all its lanes."""
    value = k.let(broadcast(value, site.lanes))
    if site.pattern(offset) == list(range(site.lanes)):
        k.store(array, offset.at(site.position), value, site.count)
        return
    lanes = k.scratch(site.lanes, array.dtype, "lanes")
    k.store(lanes, 0, value)
    with k.loop(site.rows) as row, k.loop(site.width if site.count is None else site.count) as i:
        row_step, step = site.steps(offset)
        target = offset.at(site.position) + row * row_step + i * step
        k.store(array, target, k.load(lanes, row * site.width + i))


@functools.cache
def transposition(machine: Machine, dtype: str, size: int) -> Subroutine:
    """Return the subroutine ``(source, stride, tile)``, which transposes a square of `size`."""
    k = KernelBuilder(machine)
    source, stride = k.pointer(dtype, "source"), k.scalar(ir.Var("stride", "int64"))
    tile = k.pointer(dtype, "tile")
    rows = [k.load(source, stride * row, size) for row in range(size)]
    for _ in range(size.bit_length() - 1):
        pairs = zip(rows[: size // 2], rows[size // 2 :])
        rows = [k.let(_interleaved(*pair, half)) for pair in pairs for half in (0, 1)]
    for row, value in enumerate(rows):
        k.store(tile, row * size, value)
    return k.finish_subroutine("transpose")


def _interleaved(a: ir.Expr, b: ir.Expr, half: int) -> ir.Expr:
    size = lanes_of(a)
    return shuffle([a, b], [half * size // 2 + i // 2 + i % 2 * size for i in range(size)])
