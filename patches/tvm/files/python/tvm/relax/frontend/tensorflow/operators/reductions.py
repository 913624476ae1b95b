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
"""Operators that reduce axes."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from tvm.relax import Expr, op

from ... import lowering
from ...lowering import Builder, axis_index, cast, const, dims, dtype_of, rank, scalars
from ...lowering.creation import full
from ...lowering.numeric import is_float, type_limits, widened
from ..operands import fixed_int, fixed_ints
from ..registry import operator

_Reducer = Callable[[Builder, Expr, list[int], bool], Expr]


def _reduction(name: str) -> Callable[[_Reducer], _Reducer]:
    def register(reducer: _Reducer) -> _Reducer:
        @operator(name)
        def translate(bb: Builder, x: Expr, axes: Expr, *, keep_dims: bool) -> Expr:
            positions = {axis_index(axis, rank(bb, x)) for axis in fixed_ints(bb, axes, "axes")}
            if not positions and name != "EuclideanNorm":
                return x
            return cast(bb, reducer(bb, widened(bb, x), sorted(positions), keep_dims), dtype_of(x))

        return reducer

    return register


@_reduction("Sum")
def _sum(bb: Builder, x: Expr, axes: list[int], keep: bool) -> Expr:
    return op.sum(x, axes, keep) if axes else x


@_reduction("Prod")
def _prod(bb: Builder, x: Expr, axes: list[int], keep: bool) -> Expr:
    return op.prod(x, axes, keep)


@_reduction("Mean")
def _mean(bb: Builder, x: Expr, axes: list[int], keep: bool) -> Expr:
    count = scalars.product(dims(bb, x)[axis] for axis in axes)
    if is_float(x) and not scalars.same(count, 0):
        return op.mean(x, axes, keep)
    if is_float(x):
        return op.multiply(op.sum(x, axes, keep), const(np.nan, dtype_of(x)))
    total = op.sum(cast(bb, x, "int64"), axes, keep)
    return op.divide(total, lowering.from_scalars(bb, scalars.maximum(count, 1)))


@_reduction("EuclideanNorm")
def _euclidean_norm(bb: Builder, x: Expr, axes: list[int], keep: bool) -> Expr:
    total = _sum(bb, op.square(x), axes, keep)
    return op.sqrt(total if is_float(x) else cast(bb, total, "float64"))


def _extreme(largest: bool, bb: Builder, x: Expr, axes: list[int], keep: bool) -> Expr:
    if any(scalars.same(dims(bb, x)[axis], 0) for axis in axes):
        shape = dims(bb, op.sum(x, axes, keep))
        return full(bb, shape, type_limits(dtype_of(x))[not largest], dtype_of(x))
    return (op.max if largest else op.min)(x, axes, keep)


_reduction("Max")(functools.partial(_extreme, True))
_reduction("Min")(functools.partial(_extreme, False))


@_reduction("All")
def _all(bb: Builder, x: Expr, axes: list[int], keep: bool) -> Expr:
    return op.greater(_extreme(False, bb, cast(bb, x, "int32"), axes, keep), const(0, "int32"))


@_reduction("Any")
def any_along(bb: Builder, x: Expr, axes: list[int], keep: bool) -> Expr:
    """Whether some element along the axes is true."""
    return op.greater(_extreme(True, bb, cast(bb, x, "int32"), axes, keep), const(0, "int32"))


def _position(
    search: Callable[..., Expr], bb: Builder, x: Expr, axis: Expr, *, output_type: str
) -> Expr:
    position = axis_index(fixed_int(bb, axis, "axis"), rank(bb, x))
    bb.require(dims(bb, x)[position] > 0, "the axis to search is empty")
    return cast(
        bb, search(cast(bb, x, "int8") if dtype_of(x) == "bool" else x, position), output_type
    )


operator("ArgMax")(functools.partial(_position, op.argmax))
operator("ArgMin")(functools.partial(_position, op.argmin))
