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
"""Operators that tell or change a shape."""

from collections.abc import Sequence
from typing import Any

from tvm.relax import Expr, op

from ...lowering import Builder, broadcasting, dims, from_scalars, rank, reshaping, scalars
from ...lowering.axes import checked_axes, with_axes, without_axes
from ...lowering.reshaping import regrouped
from ..operands import vector
from ..registry import operator
from ..translator import Finished, Rest
from .branches import either


@operator("Shape")
def _shape(bb: Builder, data: Expr, *, start: int = 0, end: int | None = None) -> Expr:
    if data.ty.ndim < 0 and (start, end) == (0, None):
        return op.shape_of(data)  # With an unknown length, it can only be an output.
    return from_scalars(bb, dims(bb, data)[start:end])


@operator("Size")
def _size(bb: Builder, data: Expr) -> Expr:
    return from_scalars(bb, scalars.product(dims(bb, data)))


@operator("Reshape")
def _reshape(bb: Builder, data: Expr, shape: Expr, *, allowzero: int = 0) -> Expr:
    return reshaping.reshape(bb, data, vector(bb, shape, "shape"), zero_copies=not allowzero)


@operator("Flatten")
def _flatten(bb: Builder, data: Expr, *, axis: int = 1) -> Expr:
    shape = dims(bb, data)
    if abs(axis) > len(shape):
        raise ValueError(f"Flatten axis {axis} is out of range for rank {len(shape)}")
    halves = [scalars.product(shape[:axis]), scalars.product(shape[axis:])]
    return regrouped(bb, data, halves)


@operator("Squeeze")
def _squeeze(bb: Builder, data: Expr, axes: Expr | None = None, *, rest: Rest) -> Any:
    shape = dims(bb, data)
    given = [] if axes is None else vector(bb, axes, "axes")
    if not given and scalars.is_static(*shape):
        return op.squeeze(data)
    if not given:
        return Finished(_squeeze_ones(bb, data, [], 0, rest))
    positions = checked_axes(bb, given, len(shape), distinct=not scalars.is_static(*given))
    if scalars.is_static(*given):
        return reshaping.squeeze(bb, data, list(dict(zip(positions, given)).values()))
    are_ones = [
        scalars.any_of(scalars.not_equal(axis, k), scalars.equal(size, 1))
        for axis in positions
        for k, size in enumerate(shape)
    ]
    bb.require(scalars.all_of(*are_ones), "only axes of size 1 can be squeezed")
    return regrouped(bb, data, without_axes(shape, positions))


def _squeeze_ones(bb: Builder, data: Expr, found: list[int], axis: int, rest: Rest) -> list[Any]:
    """Branch on each size from ``axis`` on that may be 1."""
    shape = dims(bb, data)
    if axis == len(shape):
        return rest([reshaping.squeeze(bb, data, found)])
    return either(
        bb,
        scalars.equal(shape[axis], 1),
        lambda: _squeeze_ones(bb, data, [*found, axis], axis + 1, rest),
        lambda: _squeeze_ones(bb, data, found, axis + 1, rest),
    )


@operator("Unsqueeze")
def _unsqueeze(bb: Builder, data: Expr, axes: Expr) -> Expr:
    shape = dims(bb, data)
    given = vector(bb, axes, "axes")
    positions = checked_axes(bb, given, len(shape) + len(given))
    if not scalars.is_static(*positions):
        return regrouped(bb, data, with_axes(shape, positions))
    for position in sorted(positions):
        data = op.expand_dims(data, position)
    return data


@operator("Transpose")
def _transpose(bb: Builder, data: Expr, *, perm: Sequence[int] | None = None) -> Expr:
    ndim = rank(bb, data)
    if ndim and perm is not None and len(checked_axes(bb, perm, ndim)) != ndim:
        raise ValueError(f"its perm {perm} does not have the rank of its input, {ndim}")
    return op.permute_dims(data, perm) if ndim else data


@operator("Expand")
def _expand(bb: Builder, data: Expr, shape: Expr) -> Expr:
    own = dims(bb, data)
    # Exporters write PyTorch's -1, which keeps the size.
    wanted = [1 if scalars.same(size, -1) else size for size in vector(bb, shape, "shape")]
    bb.require(scalars.all_of(*(size >= 0 for size in wanted)), "a size is negative")
    target = broadcasting.broadcast_shapes(bb, own, [bb.size(size) for size in wanted])
    return broadcasting.broadcast_to(bb, data, target)


@operator("Concat")
def _concat(bb: Builder, *inputs: Expr, axis: int = 0) -> Expr:
    return reshaping.concat(bb, inputs, axis)


@operator("Tile")
def _tile(bb: Builder, data: Expr, repeats: Expr) -> Expr:
    return reshaping.tile(bb, data, vector(bb, repeats, "repeats", rank(bb, data)))
