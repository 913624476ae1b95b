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
"""Operators that order, count or pick elements by their values."""

import functools

from tvm.relax import Expr, op

from ...lowering import Builder, axis_index, dims, integer, ordering, rank, selection
from ...lowering.axes import along_axis
from ...lowering.reshaping import flattened
from ...lowering.slicing import slice_axes
from ..operands import shape_of_rank
from ..registry import operator


@operator("TopK")
def _top_k(
    bb: Builder, x: Expr, k: Expr, *, axis: int = -1, largest: int = 1, sorted: int = 1
) -> list[Expr]:
    return list(ordering.topk(bb, x, integer(bb, k), axis, bool(largest)))


def _cumulative(
    how: str, bb: Builder, x: Expr, axis: Expr, *, exclusive: int = 0, reverse: int = 0
) -> Expr:
    along = functools.partial(
        ordering.cumulative, bb, op=how, exclusive=bool(exclusive), reverse=bool(reverse)
    )
    return along_axis(bb, along, x, integer(bb, axis))


operator("CumSum", settings=["axis"])(functools.partial(_cumulative, "add"))
operator("CumProd", settings=["axis"])(functools.partial(_cumulative, "mul"))


@operator("NonZero")
def _non_zero(bb: Builder, x: Expr) -> Expr:
    return op.permute_dims(selection.nonzero(bb, x if rank(bb, x) else flattened(bb, x)))


@operator("Compress")
def _compress(bb: Builder, x: Expr, condition: Expr, *, axis: int | None = None) -> Expr:
    if axis is None:
        x, axis = flattened(bb, x), 0
    axis = axis_index(axis, rank(bb, x))
    (length,) = shape_of_rank(bb, condition, 1, "condition")
    # Whichever of the two is longer is cut short.
    condition = slice_axes(bb, condition, {0: slice(dims(bb, x)[axis])})
    return selection.compress(bb, slice_axes(bb, x, {axis: slice(length)}), condition, axis)


@operator("Unique")
def _unique(bb: Builder, x: Expr, *, axis: int | None = None, sorted: int = 1) -> list[Expr]:
    return list(selection.unique(bb, x, axis, bool(sorted)))
