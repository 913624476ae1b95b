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

from tvm.relax import Expr, op

from ...lowering import Builder, broadcasting, dims, from_scalars, rank, reshaping, scalars
from ...lowering.axes import checked_axes
from ...lowering.reshaping import regrouped
from ..operands import vector
from ..registry import operator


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
    sizes = vector(bb, shape, "shape")
    result = reshaping.reshape(bb, data, sizes, zero_copies=not allowzero)
    for axis, size in enumerate(sizes):
        if allowzero and scalars.same(size, -1):  # onnxruntime would leave out the zeros.
            others = dims(bb, result)
            is_clear = scalars.any_of(others.pop(axis) > 0, scalars.product(others) > 0)
            bb.require(is_clear, "a size of -1 is ambiguous next to a size of 0")
    return result


@operator("Flatten")
def _flatten(bb: Builder, data: Expr, *, axis: int = 1) -> Expr:
    shape = dims(bb, data)
    if abs(axis) > len(shape):
        raise ValueError(f"Flatten axis {axis} is out of range for rank {len(shape)}")
    halves = [scalars.product(shape[:axis]), scalars.product(shape[axis:])]
    return regrouped(bb, data, halves)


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
