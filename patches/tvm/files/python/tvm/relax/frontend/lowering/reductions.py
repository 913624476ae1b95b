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
"""Reductions over axes that may be empty, or known only at run time."""

import math
from collections.abc import Callable, Sequence

from tvm import relax

from . import scalars
from .axes import among, checked_axes, without_axes
from .builder import Builder
from .creation import full
from .numeric import is_float, type_limits
from .reshaping import concat, flattened, regrouped
from .scalars import Int
from .values import as_tensor, cast, const, dims, dtype_of, from_scalars, integer

Axes = Sequence[int] | None
"""Constant, distinct axes. None stands for all."""


def element_count(bb: Builder, x: relax.Expr, axes: Axes = None) -> Int:
    """How many elements a reduction combines into each of its results."""
    shape = dims(bb, x)
    return scalars.product(shape if axes is None else (shape[axis] for axis in axes))


def _identity(kind: str, dtype: str) -> float:
    """What a reduction gives for no elements."""
    if kind in ("max", "min"):
        return type_limits(dtype)[kind == "min"]
    return {"sum": 0, "prod": 1, "mean": math.nan}[kind]


def reduce(
    bb: Builder, kind: str, x: relax.Expr, axes: Axes = None, keep: bool = False
) -> relax.Expr:
    """The "sum", "prod", "mean", "max" or "min", in the tensor's type.

    The mean of integers is rounded toward zero. Of booleans, "max" is any and "min" is all.
    """
    x = as_tensor(bb, x)
    dtype, count = dtype_of(x), element_count(bb, x, axes)
    if not dims(bb, x) or (axes is not None and not axes):
        return x
    if dtype == "bool":
        result = reduce(bb, kind, cast(bb, x, "int32"), axes, keep)
        return bb.emit(relax.op.greater(result, const(0, "int32")))
    if kind == "mean" and not is_float(x):
        total = reduce(bb, "sum", cast(bb, x, "int64"), axes, keep)
        return cast(bb, relax.op.divide(total, from_scalars(bb, scalars.maximum(count, 1))), dtype)
    result = bb.normalize(getattr(relax.op, kind)(x, axes and list(axes), keep))
    if scalars.same(count, 0):
        return full(bb, list(result.ty.shape.values), _identity(kind, dtype), dtype)
    return bb.emit(result)


def over_axes(
    bb: Builder,
    reducer: Callable[[relax.Expr, list[int], bool], relax.Expr],
    x: relax.Expr,
    axes: Sequence[Int],
    keep: bool,
) -> relax.Expr:
    """Apply ``reducer(x, constant axes, keep)`` over axes that may be known only at run time."""
    shape, is_fixed = dims(bb, x), scalars.is_static(*axes)
    positions = checked_axes(bb, axes, len(shape), distinct=not (keep or is_fixed))
    if is_fixed:
        return reducer(x, list(dict(zip(positions, axes)).values()), keep)
    # Split each axis in two, of which one has size 1, and reduce every second.
    kept = [scalars.select(among(k, positions), 1, size) for k, size in enumerate(shape)]
    gone = [scalars.select(among(k, positions), size, 1) for k, size in enumerate(shape)]
    pairs = regrouped(bb, x, [size for pair in zip(kept, gone) for size in pair])
    result = reducer(pairs, list(range(1, 2 * len(shape), 2)), False)
    return result if keep else regrouped(bb, result, without_axes(shape, positions))


def largest(bb: Builder, x: relax.Expr, least: int = 0) -> Int:
    """The largest of ``least`` and the elements of an integer tensor, which may have none."""
    values = concat(bb, [flattened(bb, cast(bb, x, "int64")), const([least], "int64")])
    value = integer(bb, relax.op.max(values))
    bb.assume(value >= least)
    return value
