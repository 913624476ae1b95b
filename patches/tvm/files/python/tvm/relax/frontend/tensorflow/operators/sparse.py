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
    cast,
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
from ...lowering.creation import full, iota
from ...lowering.gathering import checked_indices, take
from ...lowering.numeric import like
from ...lowering.ordering import cumulative, sort
from ...lowering.padding import pad
from ...lowering.reshaping import concat, reshape, stack
from ...lowering.reverse_sequence import checked_lengths
from ...lowering.scattering import scatter_nd
from ...lowering.selection import compress, true_positions
from ...lowering.slicing import narrow, select
from ..operands import int_vector
from ..registry import operator
from .gathering import unravel_index
from .scattering import invert_permutation, scatter_rows
from .segments import segment_sizes


def _coordinates(bb: Builder, indices: Expr, ndim: int) -> Expr:
    return conform(bb, indices, [dims(bb, indices)[0], ndim], "the indices do not fit the shape")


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
    strides = from_scalars(bb, [scalars.product(old[axis + 1 :]) for axis in range(len(old))])
    positions = bb.emit(op.sum(op.multiply(_coordinates(bb, indices, len(old)), strides), 1))
    resolved = from_scalars(bb, new)
    return [op.permute_dims(unravel_index(bb, positions, resolved)), resolved]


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


@operator("CTCGreedyDecoder")
def _ctc_greedy_decoder(
    bb: Builder, logits: Expr, lengths: Expr, *, merge_repeated: bool, blank_index: int
) -> list[Expr]:
    time, batch, classes = dims(bb, logits)
    blank = checked_indices(bb, const(blank_index), classes)
    lengths = op.expand_dims(checked_lengths(bb, lengths, batch, time), 1)
    is_live = bb.emit(op.less(iota(bb, time), lengths))
    best = bb.emit(op.permute_dims(op.argmax(logits, 2)))
    is_kept = op.logical_and(is_live, op.not_equal(best, blank))
    if merge_repeated:
        previous = narrow(bb, pad(bb, best, [(0, 0), (1, 0)], value=-1), 1, 0, time)
        is_kept = op.logical_and(is_kept, op.not_equal(best, previous))
    is_kept = bb.emit(is_kept)

    flags = cast(bb, is_kept, "int64")
    rows = broadcast_to(bb, op.expand_dims(iota(bb, batch), 1), [batch, time])
    entries = stack(bb, [rows, cumulative(bb, flags, 1, exclusive=True), best], 2)
    entries = compress(bb, entries, is_kept)
    longest = op.max(concat(bb, [const([0]), op.sum(flags, 1)]))
    scores = op.where(is_live, op.permute_dims(op.max(logits, 2)), like(logits, 0))
    return [
        narrow(bb, entries, 1, 0, 2),
        select(bb, entries, 1, 2),
        stack(bb, [from_scalars(bb, batch), longest]),
        op.negative(op.sum(scores, 1, keepdims=True)),
    ]
