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
"""Moving blocks of positions along an axis, or into the channels or the batch and back."""

from collections.abc import Sequence

from tvm import relax

from . import scalars
from .builder import Builder
from .padding import Pads, pad
from .reshaping import concat, reshape
from .scalars import Int
from .slicing import split
from .values import axis_index, conform, dims


def roll(bb: Builder, x: relax.Expr, shift: Int, axis: int) -> relax.Expr:
    """Move the elements along an axis. Those that leave at one end come in at the other."""
    shape = dims(bb, x)
    size = shape[axis_index(axis, len(shape))]
    tail = scalars.floormod(shift, size)
    if scalars.same(tail, 0):
        return x
    bb.assume(scalars.all_of(tail >= 0, tail <= size))
    parts = split(bb, x, axis, [size - tail, tail])
    return conform(bb, concat(bb, parts[::-1], axis), shape, "cannot roll")


def _regroup(
    bb: Builder, x: relax.Expr, parts: Sequence[Int], order: Sequence[int], shape: Sequence[Int]
) -> relax.Expr:
    """Split the axes into ``parts``, reorder those, and join them into ``shape``."""
    return reshape(bb, relax.op.permute_dims(reshape(bb, x, parts), list(order)), shape)


def _blocks(bb: Builder, size: Int, block: Int, what: str) -> Int:
    divides = scalars.all_of(block > 0, scalars.equal(scalars.floormod(size, block), 0))
    bb.require(divides, f"{what}, {size}, is not a multiple of {block}")
    return scalars.floordiv(size, block)


def _axis_names(channels_last: bool, mode: str) -> tuple[str, str]:
    """The split axes of the deep and of the wide tensor; i and j count within a block."""
    depth = {"DCR": "ijC", "CRD": "Cij"}[mode]
    return (f"HW{depth}", "HiWjC") if channels_last else (f"{depth}HW", "CHiWj")


def _move_blocks(
    bb: Builder, x: relax.Expr, sizes: dict[str, Int], old: str, new: str, shape: Sequence[Int]
) -> relax.Expr:
    batch = dims(bb, x)[:-3]
    order = [*range(len(batch)), *(len(batch) + old.index(name) for name in new)]
    return _regroup(bb, x, [*batch, *(sizes[name] for name in old)], order, [*batch, *shape])


def depth_to_space(
    bb: Builder, x: relax.Expr, block: int, *, channels_last: bool = False, mode: str = "DCR"
) -> relax.Expr:
    """Spread the channels over squares of ``block`` positions a side.

    In mode "DCR" the position in the square varies slowest along the channels, in "CRD" fastest.
    """
    layout = "HWC" if channels_last else "CHW"
    sizes = dict(zip(layout, dims(bb, x)[-3:], strict=True), i=block, j=block)
    sizes["C"] = _blocks(bb, sizes["C"], block * block, "the number of channels")
    shape = [sizes[name] * (1 if name == "C" else block) for name in layout]
    return _move_blocks(bb, x, sizes, *_axis_names(channels_last, mode), shape)


def space_to_depth(
    bb: Builder, x: relax.Expr, block: int, *, channels_last: bool = False, mode: str = "DCR"
) -> relax.Expr:
    """The inverse of :func:`depth_to_space`."""
    layout = "HWC" if channels_last else "CHW"
    sizes = dict(zip(layout, dims(bb, x)[-3:], strict=True), i=block, j=block)
    sizes["H"] = _blocks(bb, sizes["H"], block, "the height")
    sizes["W"] = _blocks(bb, sizes["W"], block, "the width")
    shape = [sizes[name] * (block * block if name == "C" else 1) for name in layout]
    return _move_blocks(bb, x, sizes, *_axis_names(channels_last, mode)[::-1], shape)


def _on_spatial_axes(pairs: Pads, ndim: int) -> Pads:
    return [(0, 0), *pairs, *[(0, 0)] * (ndim - 1 - len(pairs))]


def space_to_batch(bb: Builder, x: relax.Expr, block: Sequence[Int], paddings: Pads) -> relax.Expr:
    """Pad the axes after the batch, and make one batch of each position within a block."""
    x = pad(bb, x, _on_spatial_axes(paddings, len(dims(bb, x))))
    batch, *sizes = dims(bb, x)
    counts = [_blocks(bb, size, n, "a padded size") for size, n in zip(sizes, block)]
    rest, end = sizes[len(block) :], 2 * len(block) + 1
    parts = [batch, *(size for pair in zip(counts, block) for size in pair), *rest]
    order = [*range(2, end, 2), 0, *range(1, end, 2), *range(end, len(parts))]
    return _regroup(bb, x, parts, order, [scalars.product([*block, batch]), *counts, *rest])


def batch_to_space(bb: Builder, x: relax.Expr, block: Sequence[Int], crops: Pads) -> relax.Expr:
    """The inverse of :func:`space_to_batch`."""
    batches, *sizes = dims(bb, x)
    bb.require(scalars.all_of(*(n > 0 for n in block)), "a block is empty")
    batch, count = _blocks(bb, batches, scalars.product(block), "the batch"), len(block)
    parts = [*block, batch, *sizes]
    woven = [position for axis in range(count) for position in (count + 1 + axis, axis)]
    shape = [batch, *(size * n for size, n in zip(sizes, block)), *sizes[count:]]
    x = _regroup(bb, x, parts, [count, *woven, *range(2 * count + 1, len(parts))], shape)
    return pad(bb, x, _on_spatial_axes([(-a, -b) for a, b in crops], len(shape)))
