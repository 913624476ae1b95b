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
"""Slice, StridedSlice, and writing into a slice."""

from __future__ import annotations

from typing import NamedTuple

from tvm.relax import Expr, op

from ...lowering import Builder, Int, dims, rank, scalars
from ...lowering.scattering import put_windows
from ...lowering.slicing import Window, select, slice_axes, take_windows
from ..graph import Node
from ..operands import int_vector
from ..registry import operator


class Indexing(NamedTuple):
    """What a StridedSlice does, in three steps."""

    #: The input's axes that are sliced by Python's rules.
    slices: dict[int, slice]
    #: The input's axes that are dropped, with the index to take from each.
    picks: dict[int, Int]
    #: The result's axes that are new.
    new_axes: list[int]


def _transform_mask(
    ndim: int, begin: list[Int], end: list[Int], strides: list[Int], masks: dict[str, int]
) -> Indexing:
    """Resolve StridedSlice's five bit masks.

    No size is looked at. A masked bound becomes None and a negative one stays negative, so the
    result is right for an axis of any size, known or not.
    """

    def is_set(mask: str, position: int) -> bool:
        return bool(masks[f"{mask}_mask"] >> position & 1)

    positions = range(len(strides))
    if sum(is_set("ellipsis", p) for p in positions) > 1:
        raise ValueError("it has more than one ellipsis")
    indexed = sum(not is_set("ellipsis", p) and not is_set("new_axis", p) for p in positions)
    if indexed > ndim:
        raise ValueError(f"it indexes {indexed} axes of a tensor that has {ndim}")
    result, axis = Indexing({}, {}, []), 0
    for position in positions:
        if is_set("ellipsis", position):
            axis += ndim - indexed
        elif is_set("new_axis", position):
            result.new_axes.append(axis - len(result.picks) + len(result.new_axes))
        elif is_set("shrink_axis", position):
            result.picks[axis] = begin[position]
            axis += 1
        else:
            start = None if is_set("begin", position) else begin[position]
            stop = None if is_set("end", position) else end[position]
            result.slices[axis] = slice(start, stop, strides[position])
            axis += 1
    return result


def indexing(bb: Builder, x: Expr, begin: Expr, end: Expr, strides: Expr, node: Node) -> Indexing:
    """Read the operands and masks of a StridedSlice, or of an operator that shares them."""
    lengths = [size for vector in (begin, end, strides) for size in dims(bb, vector)]
    length = next(filter(scalars.is_static, lengths), None)
    if length is None:
        raise ValueError("the number of its bounds must be known")
    first, last, steps = (int_vector(bb, vector, length) for vector in (begin, end, strides))
    return _transform_mask(rank(bb, x), first, last, steps, node.attrs)


def apply_indexing(bb: Builder, x: Expr, steps: Indexing) -> Expr:
    """The part of `x` that `steps` describes."""
    # Dropping axes first leaves less to copy.
    for axis, index in reversed(steps.picks.items()):
        x = select(bb, x, axis, index)
    moved = {axis - sum(p < axis for p in steps.picks): s for axis, s in steps.slices.items()}
    x = slice_axes(bb, x, moved)
    return bb.emit(op.expand_dims(x, steps.new_axes)) if steps.new_axes else x


@operator("StridedSlice")
def _strided_slice(
    bb: Builder, x: Expr, begin: Expr, end: Expr, strides: Expr, *, node: Node
) -> Expr:
    return apply_indexing(bb, x, indexing(bb, x, begin, end, strides, node))


@operator("Slice")
def _slice(bb: Builder, x: Expr, begin: Expr, size: Expr) -> Expr:
    shape = dims(bb, x)
    starts, counts = (int_vector(bb, vector, len(shape)) for vector in (begin, size))
    windows = {}
    for axis, (start, count) in enumerate(zip(starts, counts)):
        count = scalars.simplify(
            scalars.select(scalars.equal(count, -1), shape[axis] - start, count)
        )
        inside = scalars.all_of(start >= 0, count >= 0, start + count <= shape[axis])
        bb.require(inside, f"the slice reaches outside axis {axis}")
        windows[axis] = Window(start, count)
    return take_windows(bb, x, windows)


@operator("XlaDynamicUpdateSlice")
def _update_slice(bb: Builder, x: Expr, update: Expr, begin: Expr) -> Expr:
    """Keras writes a key-value cache with this. The update is moved until it lies inside."""
    shape, sizes = dims(bb, x), dims(bb, update)
    room = [size - count for size, count in zip(shape, sizes, strict=True)]
    bb.require(scalars.all_of(*(n >= 0 for n in room)), "the update is larger than the tensor")
    given = int_vector(bb, begin, len(shape))
    starts = [scalars.maximum(scalars.minimum(start, most), 0) for start, most in zip(given, room)]
    return put_windows(bb, x, update, dict(enumerate(map(Window, starts, sizes))))
