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
"""Making tensors whose sizes may be known only at run time."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from tvm import relax, te

from . import scalars
from .builder import Builder
from .reshaping import reshape
from .scalars import Int
from .values import as_tensor, cast, const, dims, dtype_of, from_scalars, integer, known_scalars


def scalar_tensor(bb: Builder, value: Any, dtype: str | None = None) -> relax.Expr:
    """A tensor of rank 0, from a scalar or from a tensor of one element."""
    tensor = as_tensor(bb, value, dtype)
    tensor = cast(bb, tensor, dtype or dtype_of(tensor))
    return reshape(bb, tensor, []) if dims(bb, tensor) else tensor


def full(bb: Builder, shape: Sequence[Int], value: Any, dtype: str | None = None) -> relax.Expr:
    """A tensor that is filled with a scalar, or with the one element of a tensor."""
    fill = scalar_tensor(bb, value, dtype)
    bb.require(
        scalars.all_of(*(size >= 0 for size in shape)), f"a size in {list(shape)} is negative"
    )
    sizes = relax.ShapeExpr([bb.size(size) for size in shape])
    return bb.emit(relax.op.full(sizes, fill, dtype_of(fill)))


def compute(
    bb: Builder, name: str, shape: Sequence[Int], element: Callable[..., Any], *operands: Any
) -> relax.Expr:
    """A tensor whose elements are ``element(index, *operands)``, in TIR scalars.

    Each tensor and symbolic integer that ``element`` uses must be among the operands.
    """

    def tensor(sizes: list[Int], *given: Any) -> te.Tensor:
        def at(*index: Any) -> Any:
            return element([i.astype("int64") for i in index], *given)

        return te.compute(sizes, at, name=name)

    return bb.emit_te(tensor, [bb.size(size) for size in shape], *operands, primfunc_name_hint=name)


def iota(bb: Builder, count: Int, dtype: str = "int64") -> relax.Expr:
    """The numbers from 0 up to a count, which is not negative."""
    return cast(bb, relax.op.arange(0, bb.size(count), 1, "int64"), dtype)


def arange(bb: Builder, start: Any, stop: Any, step: Any, dtype: str) -> relax.Expr:
    """Python's ``range``, also for floats. Each bound is a scalar or a tensor of one element."""
    if "float" in dtype:
        exact = dtype if dtype == "float32" else "float64"
        first, last, stride = (scalar_tensor(bb, value, exact) for value in (start, stop, step))
        count = _float_count(bb, first, last, stride)
    else:
        exact = "int64"
        start, stop, step = (integer(bb, scalar_tensor(bb, v, exact)) for v in (start, stop, step))
        bb.require(scalars.not_equal(step, 0), "the step of a range is zero")
        distance = scalars.select(step < 0, start - stop, stop - start)
        if not bb.proves(distance >= 0):
            distance = scalars.maximum(distance, 0)
        count = scalars.ceildiv(distance, scalars.absolute(step))
        if scalars.is_static(start, stop, step) and count:
            return bb.emit(relax.op.arange(start, stop, step, dtype))
        first, stride = from_scalars(bb, start), from_scalars(bb, step)
    values = iota(bb, count, exact)
    if not scalars.same(step if exact == "int64" else 0, 1):
        values = relax.op.multiply(values, stride)
    if not scalars.same(start if exact == "int64" else 1, 0):
        values = relax.op.add(values, first)
    return cast(bb, values, dtype)


def _float_count(bb: Builder, start: relax.Expr, stop: relax.Expr, step: relax.Expr) -> Int:
    steps = bb.emit(relax.op.divide(relax.op.subtract(stop, start), step))
    message = "a range has a step of zero or a bound that is not finite"
    known = known_scalars(bb, steps)
    if known is not None:
        bb.require(scalars.absolute(known[0]) < math.inf, message)
        return scalars.maximum(scalars.ceil(known[0]), 0)
    bounded = relax.op.maximum(relax.op.ceil(steps), const(0, dtype_of(steps)))
    marked = relax.op.where(relax.op.isfinite(steps), bounded, const(-1, dtype_of(steps)))
    count = integer(bb, cast(bb, marked, "int64"))
    bb.require(count >= 0, message)
    return count
