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
"""Cutting tensors apart, by Python's rules, with bounds that may be known only at run time."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from tvm import relax, te

from . import scalars
from .builder import Builder
from .scalars import Int
from .values import as_tensor, axis_index, const, dims

# Exporters write "to the end" as the limit of their index type. Taking that at its word keeps
# the dim as it is, where ``min(dim, limit)`` would make it a different one.
_INT32_LIMIT = 2**31 - 1
_INT64_LIMIT = 2**61


@dataclass(frozen=True)
class Window:
    """The positions ``first + step * i`` for ``i`` below ``count``, all inside their axis."""

    first: Int
    count: Int
    step: Int = 1

    def __iter__(self) -> Iterator[Int]:
        return iter((self.first, self.count, self.step))


def slice_axes(bb: Builder, x: relax.Expr, slices: Mapping[int, slice]) -> relax.Expr:
    """Slice some axes as Python does. The members of each slice are Ints or None."""
    x = as_tensor(bb, x)
    shape = dims(bb, x)
    axes = [axis_index(axis, len(shape)) for axis in slices]
    if len(set(axes)) < len(axes):
        raise ValueError(f"the axes {list(slices)} repeat an axis")
    windows = {a: resolve(bb, part, shape[a]) for a, part in zip(axes, slices.values())}
    columns = [[part.start, part.stop, part.step] for part in slices.values()]
    is_plain = all(
        all(isinstance(value, int) for value in (*column, shape[axis]))
        and windows[axis].count > 0
        and abs(column[2]) < _INT32_LIMIT
        for axis, column in zip(axes, columns)
    )
    if axes and is_plain:
        return bb.emit(relax.op.strided_slice(x, list(slices), *map(list, zip(*columns))))
    return take_windows(bb, x, windows)


def resolve(bb: Builder, part: slice, size: Int) -> Window:
    """The positions that a slice picks from an axis of the given size."""
    start, stop, step = (scalars.unwrap(value) for value in (part.start, part.stop, part.step))
    step = 1 if step is None else step
    bb.require(scalars.not_equal(step, 0), "the step values must be non-zero")
    if scalars.is_static(start, stop, step, size):
        positions = range(*slice(start, stop, step).indices(size))
        return Window(
            positions.start if positions else 0, len(positions), step if positions[1:] else 1
        )
    if scalars.is_static(step):
        step = max(-_INT64_LIMIT, min(step, _INT64_LIMIT))
    backward = step < 0
    lowest = _choose(bb, backward, -1, 0)
    highest = size + lowest

    def position(bound: Int | None, if_forward: Int, if_backward: Int) -> Int:
        if bound is None:
            return _choose(bb, backward, if_backward, if_forward)
        if scalars.is_static(bound) and _is_limit(bound):
            return highest if bound > 0 else lowest
        from_end = _choose(bb, bound + size >= lowest, bound + size, lowest, scalars.maximum)
        from_front = _choose(bb, bound <= highest, bound, highest, scalars.minimum)
        return _choose(bb, bound < 0, from_end, from_front)

    first, last = position(start, lowest, highest), position(stop, highest, lowest)
    distance = _choose(bb, backward, first - last, last - first)
    distance = _choose(bb, distance >= 0, distance, 0, scalars.maximum)
    count = scalars.ceildiv(distance, _choose(bb, backward, -step, step))
    return Window(scalars.simplify(first), count, step)


def _is_limit(bound: int) -> bool:
    return abs(bound) >= _INT64_LIMIT or bound in (_INT32_LIMIT, -_INT32_LIMIT, -_INT32_LIMIT - 1)


def _choose(
    bb: Builder,
    condition: Int,
    if_true: Int,
    if_false: Int,
    either: Callable[[Int, Int], Int] | None = None,
) -> Int:
    """A select that uses the checks so far. ``either`` is a shorter way to write it."""
    if bb.proves(condition):
        return if_true
    if bb.proves(scalars.negate(condition)):
        return if_false
    if either:
        return either(if_true, if_false)
    return scalars.select(condition, if_true, if_false)


def take_windows(bb: Builder, x: relax.Expr, windows: Mapping[int, Window]) -> relax.Expr:
    """Keep a window of each given axis. Nothing is checked."""
    shape = dims(bb, x)
    windows = {
        axis: replace(window, count=bb.size(window.count))
        for axis, window in windows.items()
        if not all(map(scalars.same, window, Window(0, shape[axis])))
    }
    if not windows:
        return x
    for axis, window in windows.items():
        shape[axis] = window.count
    if all(scalars.is_static(w.step) and 0 < w.step < _INT32_LIMIT for w in windows.values()):
        firsts, _, steps = map(list, zip(*windows.values()))
        stops = [scalars.simplify(w.first + w.count * w.step) for w in windows.values()]
        plain = bb.normalize(
            relax.op.strided_slice(x, list(windows), firsts, stops, steps, assume_inbound=True)
        )
        is_empty = any(scalars.same(size, 0) for size in shape)
        if not is_empty and all(map(scalars.same, plain.ty.shape, shape)):
            return bb.emit(plain)
    elif all(scalars.is_static(*window) and window.count for window in windows.values()):
        firsts, _, steps = map(list, zip(*windows.values()))
        stops = [w.first + w.count * w.step for w in windows.values()]
        if scalars.is_static(*(dims(bb, x)[axis] for axis in windows)):
            stops = [stop if stop >= 0 else -_INT32_LIMIT for stop in stops]
            return bb.emit(relax.op.strided_slice(x, list(windows), firsts, stops, steps))
    whole = [windows.get(axis, Window(0, size)) for axis, size in enumerate(shape)]
    return bb.emit_te(_windows, x, [list(window) for window in whole], primfunc_name_hint="slice")


def _windows(x: te.Tensor, windows: list[list[Int]]) -> te.Tensor:
    def element(*index: Int) -> Int:
        return x(*(first + step * i for i, (first, _, step) in zip(index, windows)))

    return te.compute([count for _, count, _ in windows], element, name="slice")


def narrow(bb: Builder, x: relax.Expr, axis: int, start: Int, length: Int) -> relax.Expr:
    """Exactly ``length`` elements from ``start`` on. It is an error if the axis lacks them."""
    x = as_tensor(bb, x)
    shape = dims(bb, x)
    axis = axis_index(axis, len(shape))
    inside = scalars.all_of(start >= 0, length >= 0, start + length <= shape[axis])
    bb.require(inside, f"the slice reaches outside axis {axis}")
    return take_windows(bb, x, {axis: Window(start, length)})


def checked_index(bb: Builder, index: Int, size: Int, negative: bool = True) -> Int:
    """An index that is in range, counted from the front. ``negative`` allows one from the end."""
    inside = scalars.all_of(index >= (-size if negative else 0), index < size)
    bb.require(inside, f"an index is out of range for an axis of size {size}")
    return scalars.simplify(_choose(bb, index < 0, index + size, index))


def select(bb: Builder, x: relax.Expr, axis: int, index: Int) -> relax.Expr:
    """``x[index]`` along an axis, which is dropped. A negative index counts from the end."""
    x = as_tensor(bb, x)
    shape = dims(bb, x)
    position = axis_index(axis, len(shape))
    index = checked_index(bb, index, shape[position])
    if scalars.is_static(index):
        return bb.emit(relax.op.take(x, const(index, "int64"), axis))
    row = take_windows(bb, x, {position: Window(index, 1)})
    return bb.emit(relax.op.squeeze(row, [position]))


def split(
    bb: Builder, x: relax.Expr, axis: int, sizes: Sequence[Int], *, as_sections: bool = False
) -> list[relax.Expr]:
    """Cut an axis into parts of the given sizes, which must add up to it.

    ``as_sections`` promises that all but the last are the axis's share, rounded up.
    """
    x = as_tensor(bb, x)
    shape = dims(bb, x)
    position = axis_index(axis, len(shape))
    *starts, total = itertools.accumulate(sizes, initial=0)
    fits = scalars.all_of(scalars.equal(total, shape[position]), *(size >= 0 for size in sizes))
    bb.require(fits, f"the sizes {list(sizes)} do not split an axis of size {shape[position]}")
    if len(sizes) > 1 and scalars.is_static(*sizes, shape[position]) and all(sizes):
        parts = bb.emit(relax.op.split(x, len(sizes) if as_sections else starts[1:], axis))
        return [bb.emit(parts[index]) for index in range(len(sizes))]
    return [
        take_windows(bb, x, {position: Window(scalars.simplify(start), size)})
        for start, size in zip(starts, sizes)
    ]


def split_evenly(
    bb: Builder, x: relax.Expr, axis: int, count: int, *, short_last: bool = False
) -> list[relax.Expr]:
    """Cut an axis into ``count`` parts of one size. With ``short_last``, the last may be less."""
    shape = dims(bb, x)
    total = shape[axis_index(axis, len(shape))]
    sizes = [(scalars.ceildiv if short_last else scalars.floordiv)(total, count)] * count
    if short_last:
        sizes[-1] = scalars.simplify(total - sum(sizes[:-1]))
    return split(bb, x, axis, sizes, as_sections=True)
