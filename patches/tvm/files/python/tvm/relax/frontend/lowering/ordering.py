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
"""Sorting and running totals along an axis of any size."""

from tvm import relax, tirx
from tvm.script.ir_builder import tirx as T

from . import scalars
from .builder import Builder
from .gathering import gather_in_range
from .kernel import Flat, emit_kernel
from .numeric import type_limits
from .scalars import Int
from .scattering import combiner
from .slicing import Window, take_windows
from .values import as_tensor, axis_index, cast, dims, dtype_of


def sort(
    bb: Builder, x: relax.Expr, axis: int = -1, descending: bool = False
) -> tuple[relax.Expr, relax.Expr]:
    """The sorted values and their int64 positions. Ties keep their order; NaN is the largest."""
    x = as_tensor(bb, x)
    position = axis_index(axis, len(dims(bb, x)))
    order = bb.emit(relax.op.argsort(x, axis, descending, "int64"))
    return gather_in_range(bb, x, order, position), order


def topk(
    bb: Builder, x: relax.Expr, count: Int, axis: int = -1, largest: bool = True
) -> tuple[relax.Expr, relax.Expr]:
    """The first ``count`` values and positions of :func:`sort`."""
    x = as_tensor(bb, x)
    shape = dims(bb, x)
    position = axis_index(axis, len(shape))
    inside = scalars.all_of(count >= 0, count <= shape[position])
    bb.require(inside, f"cannot take the top {count} of {shape[position]} elements")
    if scalars.is_static(count) and count:
        both = bb.emit(relax.op.topk(x, count, axis, "both", largest, "int64"))
        return bb.emit(both[0]), bb.emit(both[1])
    order = bb.emit(relax.op.argsort(x, axis, largest, "int64"))
    order = take_windows(bb, order, {position: Window(0, count)})
    return gather_in_range(bb, x, order, position), order


def cumulative(
    bb: Builder,
    x: relax.Expr,
    axis: int,
    op: str = "add",
    *,
    exclusive: bool = False,
    reverse: bool = False,
    dtype: str | None = None,
) -> relax.Expr:
    """The running "add", "mul", "min" or "max". ``exclusive`` leaves out the element itself.

    The elements are first cast to ``dtype``, if that is given.
    """
    x = as_tensor(bb, x)
    shape, given, dtype = dims(bb, x), dtype, dtype or dtype_of(x)
    position = axis_index(axis, len(shape))
    if dtype in ("float16", "bfloat16"):
        wide = cast(bb, cast(bb, x, dtype), "float32")
        return cast(bb, cumulative(bb, wide, axis, op, exclusive=exclusive, reverse=reverse), dtype)
    if op in ("add", "mul") and not reverse and scalars.is_static(*shape) and all(shape):
        plain = relax.op.cumsum if op == "add" else relax.op.cumprod
        return bb.emit(plain(x, axis, given, exclusive))
    x, combine = cast(bb, x, dtype), combiner(op, dtype)

    def body(data: Flat, result: Flat) -> None:
        size, inner = data.shape[position], data.size(position + 1)
        ahead = -inner if reverse else inner
        with T.serial(0, data.size(0, position) * tirx.min(size, 1)) as outer:
            start = (outer * size + (size - 1 if reverse else 0)) * inner
            with T.serial(start, start + inner) as here:
                result[here] = tirx.const(_identity(op, dtype), dtype) if exclusive else data[here]
            with T.serial(0, size - 1) as step, T.serial(0, inner) as offset:
                before = start + step * ahead + offset
                term = data[before if exclusive else before + ahead]
                result[before + ahead] = combine(result[before], term)

    return emit_kernel(bb, f"cumulative_{op}", body, [x], shape, dtype)


def _identity(op: str, dtype: str) -> float:
    if op in ("add", "mul") or dtype == "bool":
        return int(op in ("mul", "min"))
    return type_limits(dtype)[op == "min"]
