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
"""The windows of a channels-last convolution, as the rows of a matrix."""

import math
from dataclasses import dataclass

from tvm import ir, tirx

from .builder import Array, Int, KernelBuilder, int64
from .division import Task
from .product import Locate, Rows, write_row_starts
from .tiling import divide, offset_of, quotient, strides_of, unravel

# A band of this many float32 elements is still in the cache when it is read.
_BAND_ELEMENTS = 32 * 1024


@dataclass(frozen=True)
class Axis:
    """A spatial axis. `windows` is the result's size.

    The first window starts `before` elements before the data, which may be fewer than none.
    Unless the axis `is_padded`, all the windows lie within the data.
    """

    size: Int
    windows: Int
    taps: int
    stride: int
    dilation: int
    before: Int
    is_padded: bool

    @property
    def reach(self) -> int:
        """The distance from a window's first element to just after its last."""
        return (self.taps - 1) * self.dilation + 1

    @property
    def covered(self) -> Int:
        """The part of the padded axis that the windows cover."""
        return (self.windows - 1) * self.stride + self.reach


@dataclass(frozen=True)
class Image:
    """A channels-last tensor, and the windows that slide over it."""

    array: Array
    batch: Int
    axes: list[Axis]
    channels: int

    def copy_padded(self, k: KernelBuilder, begin: ir.Expr, end: ir.Expr, band: Array) -> None:
        """Copy some slabs of the padded images, which are stacked along their first axis."""
        height = k.let(self.axes[0].covered)
        image_size = math.prod(axis.size for axis in self.axes) * self.channels
        with k.loop(quotient(begin, height), quotient(end - 1, height) + 1) as image:
            top = k.let(image * height)
            low, high = k.let(tirx.max(begin - top, 0)), k.let(tirx.min(end - top, height))
            target = band.at((top - begin) * self.slab_size)
            self._copy_axis(k, self.axes, self.array.at(image * image_size), target, low, high)

    @property
    def slab_size(self) -> Int:
        """The number of elements at one position on the first padded axis."""
        return math.prod(axis.covered for axis in self.axes[1:]) * self.channels

    def _copy_axis(
        self, k: KernelBuilder, axes: list[Axis], source: Array, target: Array, low: Int, high: Int
    ) -> None:
        axis, *inner = axes
        source_step = k.let(math.prod(a.size for a in inner) * self.channels)
        step = k.let(math.prod(a.covered for a in inner) * self.channels)
        start = k.let(tirx.min(tirx.max(int64(axis.before), low), high))
        stop = k.let(tirx.min(tirx.max(int64(axis.before + axis.size), start), high))
        zero = tirx.IntImm("int32", 0)
        _call_c(k, "memset", target.at(low * step), zero, (start - low) * step)
        if inner:
            with k.loop(start, stop) as i:
                part = source.at((i - axis.before) * source_step)
                self._copy_axis(k, inner, part, target.at(i * step), 0, inner[0].covered)
        else:
            first = source.at((start - axis.before) * step).address()
            _call_c(k, "memcpy", target.at(start * step), first, (stop - start) * step)
        _call_c(k, "memset", target.at(stop * step), zero, (high - stop) * step)


def _call_c(k: KernelBuilder, name: str, target: Array, source: ir.Expr, elements: Int) -> None:
    with k.when(elements > 0):
        call = tirx.call_extern("handle", name, target.address(), source, int64(elements * 4))
        k.emit(tirx.Evaluate(call))


class Windows(Rows):
    """One row for each window, with one run for each tap.

    Where there is padding, each thread copies a band of the padded input at a time.

    Parameters
    ----------
    image : Image
        The input.

    joins_taps : bool
        Whether the taps along the last axis, which must be neighbours, make one run.

    overrun : int
        How many elements the micro-kernel may read after the last one.
    """

    def __init__(self, image: Image, joins_taps: bool, overrun: int = 0) -> None:
        self._image, self._overrun = image, overrun
        self._is_copied = overrun > 0 or any(axis.is_padded for axis in image.axes)
        self._taps = [axis.taps for axis in image.axes]
        if joins_taps:
            self._taps[-1] = 1
        self._extents = [axis.covered if self._is_copied else axis.size for axis in image.axes]
        self.batch = 1
        self.count = image.batch * math.prod(axis.windows for axis in image.axes)
        self.fresh_elements = math.prod(min(a.stride, a.taps) for a in image.axes) * image.channels

    def open(self, k: KernelBuilder, most_rows: ir.Expr) -> tuple[Array, Locate]:
        image, axes = self._image, self._image.axes
        strides = [k.let(s) for s in strides_of([image.batch, *self._extents, image.channels])]
        run_starts = k.scratch(math.prod(self._taps), "int64")
        with k.loop(math.prod(self._taps), name="run") as run:
            taps = [tap * axis.dilation for tap, axis in zip(unravel(k, run, self._taps), axes)]
            k.store(run_starts, run, offset_of(taps, strides[1:]))
        band = _Band(k, image, most_rows, self._overrun) if self._is_copied else None

        def locate(task: Task, starts: Array) -> Array:
            shape = [image.batch, *(axis.windows for axis in axes)]
            steps = [strides[0], *(axis.stride * s for axis, s in zip(axes, strides[1:]))]
            before = [axis.before for axis in axes]
            skipped = band.cover(task) if band else offset_of(before, strides[1:])
            write_row_starts(k, starts, task, shape, steps, -skipped)
            return band.array if band else image.array

        return run_starts, locate


class _Band:
    """A thread's copy of consecutive slabs of the padded input."""

    def __init__(self, k: KernelBuilder, image: Image, most_rows: ir.Expr, overrun: int) -> None:
        self._k, self._image = k, image
        axis, *inner = image.axes
        self._slab_rows = k.let(math.prod(a.windows for a in inner))
        self._slab_size = k.let(image.slab_size)
        lines = quotient(most_rows, self._slab_rows) + 2
        needed = lines * axis.stride + (quotient(lines, axis.windows) + 2) * axis.reach
        wanted = needed + quotient(_BAND_ELEMENTS, tirx.max(self._slab_size, 1))
        self._capacity = k.let(tirx.min(wanted, image.batch * axis.covered))
        self.array = k.scratch(self._capacity * self._slab_size + overrun)
        self._begin, self._end = k.variable(0), k.variable(0)

    def cover(self, task: Task) -> ir.Expr:
        """Hold a task's windows, and return how many elements lie before."""
        k, reach = self._k, self._image.axes[0].reach
        low, high = (
            self._first_slab(task.first),
            self._first_slab(task.first + task.count - 1) + reach,
        )
        with k.when(tirx.any(low < self._begin.get(), high > self._end.get())):
            stop = k.let(tirx.min(low + self._capacity, self._first_slab(task.last - 1) + reach))
            self._image.copy_padded(k, low, stop, self.array)
            self._begin.set(low)
            self._end.set(stop)
        return k.let(self._begin.get() * self._slab_size)

    def _first_slab(self, row: ir.Expr) -> ir.Expr:
        axis = self._image.axes[0]
        image, line = divide(self._k, quotient(row, self._slab_rows), axis.windows)
        return self._k.let(image * axis.covered + line * axis.stride)
