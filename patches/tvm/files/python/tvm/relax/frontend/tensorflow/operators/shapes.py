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
"""Operators that reshape, join, split, repeat and pad tensors."""

from __future__ import annotations

from tvm.relax import Expr, op

from ...lowering import (
    Builder,
    axis_index,
    conform,
    dims,
    integer,
    ints,
    rank,
    scalars,
)
from ...lowering.axes import insert_axes
from ...lowering.broadcasting import broadcast_to
from ...lowering.padding import pad
from ...lowering.rearrange import roll
from ...lowering.reshaping import concat, permuted, reshape, squeeze, stack, tile
from ...lowering.slicing import select, slice_axes, split, split_evenly
from ..operands import fixed_int, fixed_ints, int_pairs, int_vector
from ..registry import operator


@operator("Reshape")
def _reshape(bb: Builder, x: Expr, shape: Expr) -> Expr:
    return reshape(bb, x, ints(bb, shape))


@operator("ExpandDims")
def _expand_dims(bb: Builder, x: Expr, axis: Expr) -> Expr:
    return insert_axes(bb, x, [integer(bb, axis)])


@operator("Squeeze")
def _squeeze(bb: Builder, x: Expr, *, squeeze_dims: list[int]) -> Expr:
    return squeeze(bb, x, sorted({axis_index(axis, rank(bb, x)) for axis in squeeze_dims}) or None)


@operator("Transpose", "ConjugateTranspose")
def _transpose(bb: Builder, x: Expr, order: Expr) -> Expr:
    axes = [axis_index(axis, rank(bb, x)) for axis in fixed_ints(bb, order, "permutation")]
    return permuted(bb, x, axes)


@operator("BroadcastTo")
def _broadcast_to(bb: Builder, x: Expr, shape: Expr) -> Expr:
    return broadcast_to(bb, x, ints(bb, shape))


@operator("Tile")
def _tile(bb: Builder, x: Expr, repeats: Expr) -> Expr:
    return tile(bb, x, int_vector(bb, repeats, rank(bb, x)))


@operator("Concat")
def _concat(bb: Builder, axis: Expr, *tensors: Expr) -> Expr:
    return concat(bb, tensors, fixed_int(bb, axis, "axis"))


@operator("ConcatV2")
def _concat_v2(bb: Builder, *operands: Expr) -> Expr:
    return _concat(bb, operands[-1], *operands[:-1])


@operator("Pack")
def _pack(bb: Builder, *tensors: Expr, axis: int) -> Expr:
    return stack(bb, tensors, axis)


@operator("Unpack")
def _unpack(bb: Builder, x: Expr, *, num: int, axis: int) -> list[Expr]:
    shape = dims(bb, x)
    shape[axis_index(axis, len(shape))] = num
    x = conform(bb, x, shape, f"cannot unpack {num} tensors")
    return [select(bb, x, axis, index) for index in range(num)]


@operator("Split")
def _split(bb: Builder, axis: Expr, x: Expr, *, num_split: int) -> list[Expr]:
    return split_evenly(bb, x, fixed_int(bb, axis, "axis"), num_split)


@operator("SplitV")
def _split_v(bb: Builder, x: Expr, sizes: Expr, axis: Expr, *, num_split: int) -> list[Expr]:
    position = axis_index(fixed_int(bb, axis, "axis"), rank(bb, x))
    given = int_vector(bb, sizes, num_split)
    rest = dims(bb, x)[position] - sum(given) - 1
    resolved = [scalars.select(scalars.equal(size, -1), rest, size) for size in given]
    return split(bb, x, position, [scalars.simplify(size) for size in resolved])


@operator("Pad", "PadV2")
def _pad(bb: Builder, x: Expr, paddings: Expr, value: Expr | int = 0) -> Expr:
    return pad(bb, x, int_pairs(bb, paddings, rank(bb, x)), value=value)


@operator("MirrorPad")
def _mirror_pad(bb: Builder, x: Expr, paddings: Expr, *, mode: str) -> Expr:
    pairs = int_pairs(bb, paddings, rank(bb, x))
    edge = int(mode == "REFLECT")
    fits = [
        scalars.any_of(scalars.equal(amount, 0), amount <= size - edge)
        for size, pair in zip(dims(bb, x), pairs)
        for amount in pair
    ]
    bb.require(scalars.all_of(*fits), "a padding is larger than what there is to mirror")
    return pad(bb, x, pairs, mode.lower())


@operator("ReverseV2")
def _reverse_v2(bb: Builder, x: Expr, axes: Expr) -> Expr:
    for axis in fixed_ints(bb, axes, "axes"):
        x = bb.emit(op.flip(x, axis_index(axis, rank(bb, x))))
    return x


@operator("Reverse")
def _reverse(bb: Builder, x: Expr, flags: Expr) -> Expr:
    steps = [1 - 2 * flag for flag in int_vector(bb, flags, rank(bb, x))]
    return slice_axes(bb, x, {axis: slice(None, None, step) for axis, step in enumerate(steps)})


@operator("Roll")
def _roll(bb: Builder, x: Expr, shifts: Expr, axes: Expr) -> Expr:
    for shift, axis in zip(ints(bb, shifts), fixed_ints(bb, axes, "axes"), strict=True):
        x = roll(bb, x, shift, axis)
    return x
