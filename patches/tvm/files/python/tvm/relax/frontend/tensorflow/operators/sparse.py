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
"""Sparse tensors, which TensorFlow passes as coordinates, values and a dense shape."""

from __future__ import annotations

from tvm.relax import Expr, op

from ...lowering import (
    Builder,
    Int,
    conform,
    const,
    dims,
    dtype_of,
    from_scalars,
    ints,
    rank,
    scalars,
)
from ...lowering.broadcasting import broadcast_to
from ...lowering.creation import full
from ...lowering.gathering import take
from ...lowering.ordering import sort
from ...lowering.padding import pad
from ...lowering.reshaping import concat, reshape
from ...lowering.scattering import scatter_nd
from ...lowering.selection import true_positions
from ...lowering.slicing import narrow, select
from ..operands import int_vector
from ..registry import operator
from .gathering import unravel_index
from .scattering import invert_permutation, scatter_rows
from .segments import segment_sizes


def _coordinates(bb: Builder, indices: Expr, ndim: int) -> Expr:
    return conform(bb, indices, [dims(bb, indices)[0], ndim], "the indices do not fit the shape")


def _positions(bb: Builder, indices: Expr, shape: list[Int]) -> Expr:
    strides = from_scalars(bb, [scalars.product(shape[axis + 1 :]) for axis in range(len(shape))])
    return bb.emit(op.sum(op.multiply(_coordinates(bb, indices, len(shape)), strides), 1))


@operator("SparseToDense")
def _to_dense(bb: Builder, indices: Expr, shape: Expr, values: Expr, default: Expr) -> Expr:
    if rank(bb, indices) < 2:
        indices = reshape(bb, indices, [scalars.product(dims(bb, indices)), 1])
    sizes = ints(bb, shape)
    indices = _coordinates(bb, indices, len(sizes))
    values = broadcast_to(bb, values, dims(bb, indices)[:1])
    return scatter_nd(bb, full(bb, sizes, default), indices, values, negative=False)


@operator("SparseTensorDenseAdd")
def _add(bb: Builder, indices: Expr, values: Expr, shape: Expr, dense: Expr) -> Expr:
    sizes = int_vector(bb, shape, rank(bb, dense))
    agree = scalars.all_of(*map(scalars.equal, sizes, dims(bb, dense)))
    bb.require(agree, "the terms differ in shape")
    return scatter_nd(
        bb, dense, _coordinates(bb, indices, len(sizes)), values, "add", negative=False
    )


@operator("SparseTensorDenseMatMul")
def _matmul(
    bb: Builder,
    indices: Expr,
    values: Expr,
    shape: Expr,
    dense: Expr,
    *,
    adjoint_a: bool,
    adjoint_b: bool,
) -> Expr:
    indices = _coordinates(bb, indices, 2)
    outer, inner = (1, 0) if adjoint_a else (0, 1)
    dense = bb.emit(op.permute_dims(dense)) if adjoint_b else dense
    sizes, (depth, width) = int_vector(bb, shape, 2), dims(bb, dense)
    bb.require(scalars.equal(sizes[inner], depth), "the matrices do not fit")
    values = conform(bb, values, dims(bb, indices)[:1], "there is not one value for each index")
    rows = take(bb, dense, select(bb, indices, 1, inner), negative=False)
    terms = op.multiply(op.expand_dims(values, 1), rows)
    zeros = full(bb, [sizes[outer], width], 0, dtype_of(dense))
    return scatter_rows(bb, zeros, select(bb, indices, 1, outer), terms, "add")


@operator("SparseReshape")
def _reshape(bb: Builder, indices: Expr, shape: Expr, new_shape: Expr) -> list[Expr]:
    old, given = ints(bb, shape), ints(bb, new_shape)
    total = scalars.product(old)
    known = scalars.product(scalars.select(size < 0, 1, size) for size in given)
    new = [scalars.select(size < 0, scalars.floordiv(total, known), size) for size in given]
    bb.require(scalars.equal(scalars.product(new), total), "the shapes differ in size")
    resolved = from_scalars(bb, new)
    return [op.permute_dims(unravel_index(bb, _positions(bb, indices, old), resolved)), resolved]


@operator("SparseReorder")
def _reorder(bb: Builder, indices: Expr, values: Expr, shape: Expr) -> list[Expr]:
    values = conform(bb, values, dims(bb, indices)[:1], "there is not one value for each index")
    _, order = sort(bb, _positions(bb, indices, ints(bb, shape)))
    return [op.take(indices, order, 0), op.take(values, order, 0)]


@operator("SparseFillEmptyRows")
def _fill_empty_rows(
    bb: Builder, indices: Expr, values: Expr, shape: Expr, default: Expr
) -> list[Expr]:
    sizes = ints(bb, shape)
    indices = _coordinates(bb, indices, len(sizes))
    count = dims(bb, indices)[0]
    values = conform(bb, values, [count], "there is not one value for each index")
    is_empty = bb.emit(op.equal(segment_sizes(bb, select(bb, indices, 1, 0), sizes[0]), const(0)))
    empty = true_positions(bb, is_empty)
    indices = concat(
        bb, [indices, pad(bb, op.expand_dims(empty, 1), [(0, 0), (0, len(sizes) - 1)])]
    )
    values = concat(bb, [values, full(bb, dims(bb, empty), default)])
    _, order = sort(bb, select(bb, indices, 1, 0))
    moved_to = narrow(bb, invert_permutation(bb, order), 0, 0, count)
    return [op.take(indices, order, 0), op.take(values, order, 0), is_empty, moved_to]
