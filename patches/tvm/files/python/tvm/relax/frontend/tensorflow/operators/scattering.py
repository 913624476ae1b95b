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
"""Operators that write at indices."""

from __future__ import annotations

import functools

from tvm.relax import Expr, op

from ...lowering import (
    Builder,
    conform,
    const,
    dims,
    dtype_of,
    integer,
    ints,
    rank,
    require_all,
    scalars,
)
from ...lowering.broadcasting import broadcast_to
from ...lowering.creation import full, iota
from ...lowering.one_hot import one_hot
from ...lowering.reductions import largest
from ...lowering.reshaping import concat, flattened, reshape
from ...lowering.scattering import scatter_nd
from ..graph import Node
from ..registry import operator
from .gathering import refuse_ignoring
from .slices import apply_indexing, indexing


def scatter_rows(
    bb: Builder, x: Expr, indices: Expr, rows: Expr, reduction: str = "update"
) -> Expr:
    """Update ``x[index]`` for each of the indices, which may have any shape."""
    return scatter_nd(bb, x, op.expand_dims(indices, -1), rows, reduction, negative=False)


def _tensor_scatter(
    reduction: str, bb: Builder, x: Expr, indices: Expr, updates: Expr, *, node: Node
) -> Expr:
    refuse_ignoring(node)
    if rank(bb, indices) == 1:
        indices = op.expand_dims(indices, 1)
    return scatter_nd(bb, x, indices, updates, reduction, negative=False)


for _name in ("Add", "Max", "Min", "Update"):
    operator(f"TensorScatter{_name}")(functools.partial(_tensor_scatter, _name.lower()))


@operator("TensorScatterSub")
def _scatter_sub(bb: Builder, x: Expr, indices: Expr, updates: Expr, *, node: Node) -> Expr:
    return _tensor_scatter("add", bb, x, indices, op.negative(updates), node=node)


@operator("ScatterNd")
def _scatter_nd(bb: Builder, indices: Expr, updates: Expr, shape: Expr, *, node: Node) -> Expr:
    zeros = full(bb, ints(bb, shape), 0, dtype_of(updates))
    return _tensor_scatter("add", bb, zeros, indices, updates, node=node)


@operator("TensorStridedSliceUpdate")
def _slice_update(
    bb: Builder, x: Expr, begin: Expr, end: Expr, strides: Expr, value: Expr, *, node: Node
) -> Expr:
    shape = dims(bb, x)
    positions = reshape(bb, iota(bb, scalars.product(shape)), shape)
    targets = apply_indexing(bb, positions, indexing(bb, x, begin, end, strides, node))
    values = broadcast_to(bb, value, dims(bb, targets))
    return reshape(bb, scatter_rows(bb, flattened(bb, x), targets, values), shape)


@operator("DynamicStitch", "ParallelDynamicStitch")
def _stitch(bb: Builder, *operands: Expr, N: int) -> Expr:
    parts = []
    for indices, data in zip(operands[:N], operands[N:]):
        outer = dims(bb, indices)
        row = dims(bb, data)[len(outer) :]
        data = conform(bb, data, outer + row, "the data do not fit their indices")
        parts.append(reshape(bb, data, [scalars.product(outer), *row]))
    rows, targets = concat(bb, parts), concat(bb, [flattened(bb, x) for x in operands[:N]])
    count = largest(bb, targets, -1) + 1
    return scatter_rows(
        bb, full(bb, [count, *dims(bb, rows)[1:]], 0, dtype_of(rows)), targets, rows
    )


@operator("OneHot")
def _one_hot(bb: Builder, indices: Expr, depth: Expr, on: Expr, off: Expr, *, axis: int) -> Expr:
    return one_hot(bb, indices, integer(bb, depth), on, off, dtype_of(on), axis)


@operator("InvertPermutation")
def invert_permutation(bb: Builder, order: Expr) -> Expr:
    """The position of each number in a permutation."""
    (count,), dtype = dims(bb, order), dtype_of(order)
    inverse = scatter_rows(bb, full(bb, [count], -1, dtype), order, iota(bb, count, dtype))
    require_all(bb, op.greater_equal(inverse, const(0, dtype)), "a permutation repeats a number")
    return inverse
