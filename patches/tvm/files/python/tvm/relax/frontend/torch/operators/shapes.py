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
"""Giving tensors other shapes, reordering their axes, and joining them."""

from collections.abc import Sequence
from typing import Any

from tvm import relax

from ...lowering import Int, axis_index, dims, scalars
from ...lowering import reshaping as lower
from ...lowering.broadcasting import broadcast_to
from ...lowering.rearrange import roll
from ..builder import Builder
from ..operands import Ints, Tensor, axis_of, promote, to_ints
from ..registry import converts


def reshaped(bb: Builder, x: Tensor, shape: Sequence[Int]) -> Tensor:
    """The tensor in a shape that may be its own."""
    old = dims(bb, x)
    is_same = len(old) == len(shape) and all(map(scalars.same, old, shape))
    return x if is_same else lower.reshape(bb, x, shape)


def _shape_back(bb: Builder, input: Tensor, changed: Tensor, *_: Any, **__: Any) -> Tensor:
    return reshaped(bb, changed, dims(bb, input))


@converts("view", "_unsafe_view", view=True, put=_shape_back)
@converts("reshape", may_copy=True, put=_shape_back)
def _reshape(
    bb: Builder, input: Tensor, *sizes: Any, shape: Any = None, size: Any = None
) -> Tensor:
    return reshaped(bb, input, to_ints(bb, *sizes or [shape or size or ()]))


@converts("view_as", view=True, put=_shape_back)
@converts("reshape_as", may_copy=True, put=_shape_back)
def _reshape_as(bb: Builder, input: Tensor, other: Tensor) -> Tensor:
    return reshaped(bb, input, dims(bb, other))


@converts("flatten", "ravel", may_copy=True, put=_shape_back)
def _flatten(bb: Builder, input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    shape = dims(bb, input) or [1]
    for name, dim in (("start_dim", start_dim), ("end_dim", end_dim)):
        if not -len(shape) <= dim < len(shape):
            raise ValueError(f"flatten {name} {dim} is out of range for rank {input.ty.ndim}")
    start, stop = start_dim % len(shape), end_dim % len(shape) + 1
    if start >= stop:
        raise ValueError("start_dim cannot come after end_dim")
    shape[start:stop] = [scalars.product(shape[start:stop])]
    return reshaped(bb, input, shape)


@converts("unflatten", view=True, put=_shape_back)
def _unflatten(bb: Builder, input: Tensor, dim: int, sizes: Ints) -> Tensor:
    shape, axis, parts = dims(bb, input), axis_of(input, dim), to_ints(bb, sizes)
    given = scalars.product(size for size in parts if not scalars.same(size, -1))
    rest = scalars.floordiv(shape[axis], given)
    shape[axis : axis + 1] = [rest if scalars.same(size, -1) else size for size in parts]
    return reshaped(bb, input, shape)


@converts("as_strided", view=True, put=_shape_back)
def _as_strided(
    bb: Builder, input: Tensor, size: Ints, stride: Ints, storage_offset: Any = 0
) -> Tensor:
    shape = to_ints(bb, size)
    is_dense = [
        scalars.any_of(length <= 1, scalars.equal(step, scalars.product(shape[axis + 1 :])))
        for axis, (length, step) in enumerate(zip(shape, to_ints(bb, stride)))
    ]
    is_whole = scalars.equal(0 if storage_offset is None else storage_offset, 0)
    bb.require(scalars.all_of(is_whole, *is_dense), "only contiguous strides are supported")
    return reshaped(bb, input, shape)


@converts("squeeze", view=True, put=_shape_back)
def _squeeze(bb: Builder, input: Tensor, *listed: Any, dim: Ints | None = None) -> Tensor:
    shape = dims(bb, input)
    given = to_ints(bb, *listed or [dim]) if listed or dim is not None else None
    if given == [] or not shape:
        return input
    if scalars.is_static(*shape):  # Relax passes over a size that is not 1, as PyTorch does.
        return relax.op.squeeze(input, given)
    axes = given or range(len(shape))
    message = "for this size, squeeze would give a result of another rank"
    ones = [a for a in axes if bb.decide(scalars.equal(shape[axis_of(input, a)], 1), message)]
    return lower.squeeze(bb, input, ones)


@converts("unsqueeze", view=True, put=_shape_back)
def _unsqueeze(bb: Builder, input: Tensor, dim: int) -> Tensor:
    axis_index(dim, input.ty.ndim + 1)
    return relax.op.expand_dims(input, dim)


def _permute_back(
    bb: Builder, input: Tensor, changed: Tensor, *order: Any, dims: Any = ()
) -> Tensor:
    axes = [axis_of(input, axis) for axis in to_ints(bb, *order or [dims])]
    return _permute(bb, changed, [axes.index(axis) for axis in range(len(axes))])


@converts("permute", view=True, put=_permute_back)
def _permute(bb: Builder, input: Tensor, *order: Any, dims: Any = ()) -> Tensor:
    return relax.op.permute_dims(input, to_ints(bb, *order or [dims])) if input.ty.ndim else input


def _transpose_back(
    bb: Builder, input: Tensor, changed: Tensor, *args: Any, **kwargs: Any
) -> Tensor:
    return _transpose(bb, changed, *args, **kwargs)


@converts("transpose", "swapaxes", "swapdims", "t", "mT", view=True, put=_transpose_back)
def _transpose(bb: Builder, input: Tensor, dim0: int = -1, dim1: int = -2) -> Tensor:
    if input.ty.ndim < 2:
        return input
    order = list(range(input.ty.ndim))
    a, b = axis_of(input, dim0), axis_of(input, dim1)
    order[a], order[b] = b, a
    return relax.op.permute_dims(input, order)


@converts("numpy_T", view=True)
def _reverse_axes(bb: Builder, input: Tensor) -> Tensor:
    return relax.op.permute_dims(input)


@converts("expand", "broadcast_to", view=True)
def _expand(
    bb: Builder, input: Tensor, *sizes: Any, size: Any = (), implicit: bool = False
) -> Tensor:
    shape = to_ints(bb, *sizes or [size])
    old = [-1] * (len(shape) - input.ty.ndim) + dims(bb, input)
    return broadcast_to(bb, input, [o if scalars.same(n, -1) else n for n, o in zip(shape, old)])


@converts("expand_as", view=True)
def _expand_as(bb: Builder, input: Tensor, other: Tensor) -> Tensor:
    return broadcast_to(bb, input, dims(bb, other))


@converts("repeat", "tile")
def _repeat(bb: Builder, input: Tensor, *counts: Any, repeats: Any = (), dims: Any = ()) -> Tensor:
    return lower.tile(bb, input, to_ints(bb, *counts or [repeats or dims]))


@converts("cat", "concat", "concatenate")
def _cat(bb: Builder, tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    parts = promote(bb, *tensors)
    # An empty vector goes with tensors of any rank.
    kept = [x for x in parts if x.ty.ndim != 1 or not scalars.same(dims(bb, x)[0], 0)]
    return lower.concat(bb, kept, dim) if kept else parts[0]


@converts("stack")
def _stack(bb: Builder, tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    return lower.stack(bb, promote(bb, *tensors), dim)


@converts("flip")
def _flip(bb: Builder, input: Tensor, *listed: Any, dims: Any = ()) -> Tensor:
    for axis in to_ints(bb, *listed or [dims]) if input.ty.ndim else ():
        input = bb.emit(relax.op.flip(input, axis))
    return input


@converts("roll")
def _roll(bb: Builder, input: Tensor, shifts: Ints, dims: Any = ()) -> Tensor:
    axes = [] if dims is None else to_ints(bb, dims)
    x = input if axes else lower.flattened(bb, input)
    for shift, axis in zip(to_ints(bb, shifts), axes or [0], strict=True):
        x = roll(bb, x, shift, axis)
    return _reshape_as(bb, x, input)
