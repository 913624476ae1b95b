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
"""Operators that reduce axes, which may be known only at run time."""

import functools
from collections.abc import Callable

import numpy as np

from tvm.relax import Expr, op

from ...lowering import Builder, axis_index, cast, dims, dtype_of, from_scalars, scalars
from ...lowering.axes import among, checked_axes, without_axes
from ...lowering.creation import full
from ...lowering.numeric import is_float, like, type_limits, widened
from ...lowering.reshaping import regrouped
from ..operands import vector
from ..registry import operator

_Axes = list[int] | None  # None stands for all.
_Reducer = Callable[[Builder, Expr, _Axes, bool], Expr]


def _reduce(
    reducer: _Reducer,
    bb: Builder,
    data: Expr,
    axes: Expr | None = None,
    *,
    keepdims: int = 1,
    noop_with_empty_axes: int = 0,
) -> Expr:
    shape, dtype, keep = dims(bb, data), dtype_of(data), bool(keepdims)
    x = cast(bb, data, "int32") if dtype == "bool" else data
    given = [] if axes is None else vector(bb, axes, "axes")
    positions = checked_axes(bb, given, len(shape), not (keep or scalars.is_static(*given)))
    if not shape or (noop_with_empty_axes and not given):
        result = reducer(bb, x, [], True)
    elif scalars.is_static(*given):
        result = reducer(bb, x, list(dict(zip(positions, given)).values()) or None, keep)
    else:
        # Split each axis in two, of which one has size 1, and reduce every second.
        kept = [scalars.select(among(k, positions), 1, size) for k, size in enumerate(shape)]
        gone = [scalars.select(among(k, positions), size, 1) for k, size in enumerate(shape)]
        pairs = regrouped(bb, x, [size for pair in zip(kept, gone) for size in pair])
        result = reducer(bb, pairs, list(range(1, 2 * len(shape), 2)), False)
        result = result if keep else regrouped(bb, result, without_axes(shape, positions))
    return cast(bb, result, dtype)


def _reduction(name: str) -> Callable[[_Reducer], _Reducer]:
    def register(reducer: _Reducer) -> _Reducer:
        operator(name)(functools.partial(_reduce, reducer))
        return reducer

    return register


def _count(bb: Builder, x: Expr, axes: _Axes) -> scalars.Int:
    shape = dims(bb, x)
    return scalars.product(shape if axes is None else (shape[axis] for axis in axes))


def _with_identity(
    function: Callable[..., Expr], identity: float, bb: Builder, x: Expr, axes: _Axes, keep: bool
) -> Expr:
    if axes == []:
        return x
    result = bb.emit(function(x, axes, keep))
    is_empty = scalars.same(_count(bb, x, axes), 0)
    return full(bb, dims(bb, result), identity, dtype_of(result)) if is_empty else result


_sum = _reduction("ReduceSum")(functools.partial(_with_identity, op.sum, 0))


@_reduction("ReduceProd")
def _product(bb: Builder, x: Expr, axes: _Axes, keep: bool) -> Expr:
    return _with_identity(op.prod, 1, bb, widened(bb, x), axes, keep)


@_reduction("ReduceMax")
def _max(bb: Builder, x: Expr, axes: _Axes, keep: bool) -> Expr:
    return _with_identity(op.max, type_limits(dtype_of(x))[0], bb, x, axes, keep)


@_reduction("ReduceMin")
def _min(bb: Builder, x: Expr, axes: _Axes, keep: bool) -> Expr:
    return _with_identity(op.min, type_limits(dtype_of(x))[1], bb, x, axes, keep)


@_reduction("ReduceMean")
def _mean(bb: Builder, x: Expr, axes: _Axes, keep: bool) -> Expr:
    if is_float(x):
        return _with_identity(op.mean, np.nan, bb, x, axes, keep)
    count = from_scalars(bb, scalars.maximum(_count(bb, x, axes), 1))
    return op.divide(_sum(bb, cast(bb, x, "int64"), axes, keep), count)


@_reduction("ReduceL1")
def _l1(bb: Builder, x: Expr, axes: _Axes, keep: bool) -> Expr:
    return _sum(bb, bb.emit(op.abs(x)), axes, keep)


@_reduction("ReduceSumSquare")
def _sum_square(bb: Builder, x: Expr, axes: _Axes, keep: bool) -> Expr:
    x = widened(bb, x)
    return _sum(bb, bb.emit(op.multiply(x, x)), axes, keep)


def _real(bb: Builder, x: Expr) -> Expr:
    return widened(bb, x) if is_float(x) else cast(bb, x, "float64")


@_reduction("ReduceL2")
def _l2(bb: Builder, x: Expr, axes: _Axes, keep: bool) -> Expr:
    return op.sqrt(_sum_square(bb, _real(bb, x), axes, keep))


@_reduction("ReduceLogSum")
def _log_sum(bb: Builder, x: Expr, axes: _Axes, keep: bool) -> Expr:
    return op.log(_sum(bb, _real(bb, x), axes, keep))


@_reduction("ReduceLogSumExp")
def _log_sum_exp(bb: Builder, x: Expr, axes: _Axes, keep: bool) -> Expr:
    x = _real(bb, x)
    peak = _max(bb, x, axes, True)
    peak = bb.emit(op.where(op.isfinite(peak), peak, like(x, 0)))
    total = op.add(_log_sum(bb, bb.emit(op.exp(op.subtract(x, peak))), axes, True), peak)
    return total if keep else op.squeeze(total, axes)


def _position(
    search: Callable[..., Expr],
    bb: Builder,
    data: Expr,
    *,
    axis: int = 0,
    keepdims: int = 1,
    select_last_index: int = 0,
) -> Expr:
    shape = dims(bb, data)
    axis = axis_index(axis, len(shape))
    bb.require(shape[axis] > 0, "the axis to search is empty")
    if not select_last_index:
        return search(data, axis, bool(keepdims))
    backward = op.flip(data, axis)
    return op.subtract(from_scalars(bb, shape[axis] - 1), search(backward, axis, bool(keepdims)))


operator("ArgMax")(functools.partial(_position, op.argmax))
operator("ArgMin")(functools.partial(_position, op.argmin))
