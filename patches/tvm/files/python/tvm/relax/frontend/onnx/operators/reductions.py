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

from tvm.relax import Expr, op

from ...lowering import Builder, axis_index, cast, dims, dtype_of, from_scalars
from ...lowering.numeric import is_float, like, widened
from ...lowering.reductions import Axes, over_axes, reduce
from ..operands import vector
from ..registry import operator

_Reducer = Callable[[Builder, Expr, Axes, bool], Expr]


def _reduction(
    reducer: _Reducer,
    bb: Builder,
    data: Expr,
    axes: Expr | None = None,
    *,
    keepdims: int = 1,
    noop_with_empty_axes: int = 0,
) -> Expr:
    given = [] if axes is None else vector(bb, axes, "axes")
    if not dims(bb, data) or (noop_with_empty_axes and not given):
        result = reducer(bb, data, [], True)
    elif given:
        result = over_axes(bb, functools.partial(reducer, bb), data, given, bool(keepdims))
    else:
        result = reducer(bb, data, None, bool(keepdims))
    return cast(bb, result, dtype_of(data))


def _plain(kind: str, bb: Builder, x: Expr, axes: Axes, keep: bool) -> Expr:
    return reduce(bb, kind, x, axes, keep)


def _product(bb: Builder, x: Expr, axes: Axes, keep: bool) -> Expr:
    return reduce(bb, "prod", widened(bb, x), axes, keep)


def _l1(bb: Builder, x: Expr, axes: Axes, keep: bool) -> Expr:
    return reduce(bb, "sum", op.abs(x), axes, keep)


def _sum_square(bb: Builder, x: Expr, axes: Axes, keep: bool) -> Expr:
    x = widened(bb, x)
    return reduce(bb, "sum", op.multiply(x, x), axes, keep)


def _real(bb: Builder, x: Expr) -> Expr:
    return widened(bb, x) if is_float(x) else cast(bb, x, "float64")


def _l2(bb: Builder, x: Expr, axes: Axes, keep: bool) -> Expr:
    return op.sqrt(_sum_square(bb, _real(bb, x), axes, keep))


def _log_sum(bb: Builder, x: Expr, axes: Axes, keep: bool) -> Expr:
    return op.log(reduce(bb, "sum", _real(bb, x), axes, keep))


def _log_sum_exp(bb: Builder, x: Expr, axes: Axes, keep: bool) -> Expr:
    x = _real(bb, x)
    peak = reduce(bb, "max", x, axes, True)
    peak = bb.emit(op.where(op.isfinite(peak), peak, like(x, 0)))
    total = op.add(_log_sum(bb, bb.emit(op.exp(op.subtract(x, peak))), axes, True), peak)
    return total if keep else op.squeeze(total, axes)


_REDUCERS: dict[str, _Reducer] = {
    "ReduceSum": functools.partial(_plain, "sum"),
    "ReduceMean": functools.partial(_plain, "mean"),
    "ReduceMax": functools.partial(_plain, "max"),
    "ReduceMin": functools.partial(_plain, "min"),
    "ReduceProd": _product,
    "ReduceL1": _l1,
    "ReduceL2": _l2,
    "ReduceSumSquare": _sum_square,
    "ReduceLogSum": _log_sum,
    "ReduceLogSumExp": _log_sum_exp,
}
for _name, _reducer in _REDUCERS.items():
    operator(_name)(functools.partial(_reduction, _reducer))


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
