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
"""Operators that search, sort, accumulate, or keep some of the elements."""

from __future__ import annotations

import functools

from tvm.relax import Expr, op

from ...lowering import Builder, cast, conform, const, dims, dtype_of, from_scalars, integer
from ...lowering.axes import along_axis
from ...lowering.gathering import checked_indices, gather_in_range
from ...lowering.numeric import like
from ...lowering.ordering import cumulative, topk
from ...lowering.reductions import reduce
from ...lowering.searching import search_sorted
from ...lowering.selection import compress, nonzero, true_positions, unique
from ...lowering.slicing import select
from ..graph import Node
from ..operands import fixed_ints
from ..registry import operator


@operator("Where")
def _where(bb: Builder, x: Expr) -> Expr:
    return nonzero(bb, x)


@operator("Unique", "UniqueV2", "UniqueWithCounts", "UniqueWithCountsV2")
def _unique(bb: Builder, x: Expr, axis: Expr | None = None, *, out_idx: str) -> list[Expr]:
    axes = [] if axis is None else fixed_ints(bb, axis, "axis")
    found = unique(bb, x, axes[0] if axes else 0, sort=False)
    return [found.values, cast(bb, found.inverse, out_idx), cast(bb, found.counts, out_idx)]


@operator("DynamicPartition")
def _partition(bb: Builder, x: Expr, partitions: Expr, *, num_partitions: int) -> list[Expr]:
    partitions = checked_indices(bb, partitions, num_partitions, negative=False)
    masks = [op.equal(partitions, like(partitions, n)) for n in range(num_partitions)]
    return [compress(bb, x, mask) for mask in masks]


@operator("ListDiff")
def _list_diff(bb: Builder, x: Expr, unwanted: Expr, *, out_idx: str) -> list[Expr]:
    matches = bb.emit(op.equal(op.expand_dims(x, 1), unwanted))
    kept = true_positions(bb, op.logical_not(reduce(bb, "max", matches, [1])))
    return [op.take(x, kept, 0), cast(bb, kept, out_idx)]


@operator("TopK", "TopKV2")
def _top_k(
    bb: Builder, x: Expr, count: Expr | None = None, *, k: int = 0, index_type: str = "int32"
) -> list[Expr]:
    values, positions = topk(bb, x, k if count is None else integer(bb, count))
    return [values, cast(bb, positions, index_type)]


@operator("NthElement")
def _nth_element(bb: Builder, x: Expr, n: Expr, *, reverse: bool) -> Expr:
    return select(bb, topk(bb, x, integer(bb, n) + 1, largest=reverse)[0], -1, -1)


@operator("InTopK", "InTopKV2")
def _in_top_k(
    bb: Builder, scores: Expr, targets: Expr, count: Expr | None = None, *, k: int = 0
) -> Expr:
    batch, classes = dims(bb, scores)
    bb.require(classes > 0, "there are no classes")
    targets = cast(bb, conform(bb, targets, [batch], "there is not one target a row"), "int64")
    last = from_scalars(bb, classes - 1)
    nearest = bb.emit(op.minimum(op.maximum(targets, like(targets, 0)), last))
    chosen = gather_in_range(bb, scores, bb.emit(op.expand_dims(nearest, 1)), 1)
    better = op.sum(op.astype(op.greater(scores, chosen), "int64"), 1)
    is_near_top = op.less(better, cast(bb, const(k) if count is None else count, "int64"))
    is_spoilt = reduce(bb, "max", op.logical_not(op.isfinite(scores)), [1])
    is_valid = op.logical_and(op.equal(nearest, targets), op.logical_not(is_spoilt))
    return op.logical_and(is_near_top, is_valid)


@operator("Cumsum", "Cumprod")
def _cumulative(
    bb: Builder, x: Expr, axis: Expr, *, node: Node, exclusive: bool, reverse: bool
) -> Expr:
    kind = "add" if node.op == "Cumsum" else "mul"
    scan = functools.partial(cumulative, bb, op=kind, exclusive=exclusive, reverse=reverse)
    return along_axis(bb, scan, x, integer(bb, axis))


@operator("LowerBound", "UpperBound")
def _bound(bb: Builder, table: Expr, x: Expr, *, node: Node, out_type: str) -> Expr:
    return search_sorted(bb, table, x, node.op == "UpperBound", out_type)


@operator("Bucketize")
def _bucketize(bb: Builder, x: Expr, *, boundaries: list[float]) -> Expr:
    dtype = "float64" if dtype_of(x) == "float64" else "float32"
    return search_sorted(bb, const(boundaries, dtype), cast(bb, x, dtype), True, "int32")
