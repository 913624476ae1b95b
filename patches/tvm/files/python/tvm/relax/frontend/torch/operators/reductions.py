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
"""Reductions, running totals, sorting and searching."""

import math
from collections.abc import Callable
from typing import Any

from tvm import relax

from ...lowering import Int, cast, const, dims, dtype_of, fold, ordering, scalars
from ...lowering.broadcasting import elementwise
from ...lowering.creation import iota
from ...lowering.numeric import is_float, like, widened
from ...lowering.reductions import element_count, reduce
from ...lowering.reshaping import flattened
from ...lowering.searching import search_sorted
from ...lowering.slicing import narrow
from ..builder import Builder
from ..operands import (
    Tensor,
    WithIndices,
    axis_of,
    dtype_name,
    is_tensor,
    promote,
    to_int,
    to_tensor,
)
from ..registry import converts
from .arithmetic import combine
from .numbers import from_tensor

op = relax.op


def _axes(x: Tensor, dim: Any) -> list[int] | None:
    """Relax's form of ``dim``, where None and an empty list mean every axis."""
    listed = [dim] if isinstance(dim, int) else list(dim or [])
    if len({axis_of(x, axis) for axis in listed}) < len(listed):
        raise ValueError(f"the axes {listed} repeat an axis")
    return listed if listed and x.ty.ndim else None


def _count(bb: Builder, x: Tensor, dim: Any) -> Int:
    return element_count(bb, x, _axes(x, dim))


def _extreme(bb: Builder, kind: str, x: Tensor, dim: Any, keepdim: bool) -> Tensor:
    bb.require(_count(bb, x, dim) > 0, "cannot reduce an empty axis")
    return reduce(bb, kind, x, _axes(x, dim), keepdim)


def _accumulator(bb: Builder, x: Tensor, dtype: Any) -> Tensor:
    return cast(bb, x, dtype_name(dtype, dtype_of(x) if is_float(x) else "int64"))


def _accumulating(kind: str) -> Callable[..., Tensor]:
    def convert(
        bb: Builder, input: Tensor, dim: Any = None, keepdim: bool = False, dtype: Any = None
    ) -> Tensor:
        x = _accumulator(bb, input, dtype)
        return cast(bb, reduce(bb, kind, widened(bb, x), _axes(x, dim), keepdim), dtype_of(x))

    return convert


_sum = converts("sum")(_accumulating("sum"))
_mean = converts("mean")(_accumulating("mean"))
converts("prod")(_accumulating("prod"))


def _attains(x: Tensor, extreme: Tensor) -> Tensor:
    """Where a tensor has its largest or smallest value, which is NaN if there is one."""
    is_equal = op.equal(x, extreme)
    return op.logical_or(is_equal, op.isnan(x)) if is_float(x) else is_equal


def _register_extreme(name: str, position: Any, of_two: Any) -> None:
    @converts(f"a{name}")
    def value(bb: Builder, input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
        return _extreme(bb, name, input, dim, keepdim)

    @converts(f"arg{name}")
    def index(bb: Builder, input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
        bb.require(_count(bb, input, dim) > 0, "cannot reduce an empty axis")
        if not input.ty.ndim:
            return const(0, "int64")
        if not is_float(input):
            x = cast(bb, input, "int8") if dtype_of(input) == "bool" else input
            return position(x, dim, keepdim)
        # PyTorch points at the first NaN, which Relax passes over.
        is_extreme = _attains(input, value(bb, input, dim, True))
        return op.argmax(op.astype(is_extreme, "int8"), dim, keepdim)

    @converts(f"cum{name}")
    def running(bb: Builder, input: Tensor, dim: int) -> WithIndices:
        if not input.ty.ndim:
            return WithIndices(input, const(0, "int64"))
        values, axis = ordering.cumulative(bb, input, dim, name), axis_of(input, dim)
        steps = op.expand_dims(
            iota(bb, dims(bb, input)[axis]), list(range(1, input.ty.ndim - axis))
        )
        records = op.where(_attains(input, values), steps, const(0, "int64"))
        return WithIndices(values, ordering.cumulative(bb, records, dim, "max"))

    @converts(name)
    def either(
        bb: Builder, input: Any, dim: Any = None, keepdim: bool = False, other: Any = None
    ) -> Any:
        if is_tensor(dim) or other is not None:
            return combine(bb, of_two, input, dim if other is None else other)
        extreme = value(bb, input, dim, keepdim)
        return extreme if dim is None else WithIndices(extreme, index(bb, input, dim, keepdim))


_register_extreme("max", op.argmax, op.maximum)
_register_extreme("min", op.argmin, op.minimum)


@converts("any")
def _any(bb: Builder, input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    flags = cast(bb, input, "bool")
    if dim not in ([], ()):
        largest = reduce(bb, "max", cast(bb, flags, "int8"), _axes(input, dim), keepdim)
        if not bb.proves(_count(bb, input, dim) > 0):  # The largest of nothing is negative.
            largest = op.maximum(largest, const(0, "int8"))
        flags = cast(bb, largest, "bool")
    return cast(bb, flags, "uint8" if dtype_of(input) == "uint8" else "bool")


@converts("all")
def _all(bb: Builder, input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    fails = _any(bb, bb.emit(op.logical_not(cast(bb, input, "bool"))), dim, keepdim)
    return cast(bb, op.logical_not(fails), "uint8" if dtype_of(input) == "uint8" else "bool")


@converts("var")
def _variance(
    bb: Builder,
    input: Tensor,
    dim: Any = None,
    unbiased: bool = True,
    keepdim: bool = False,
    correction: Any = None,
) -> Tensor:
    if isinstance(dim, bool):
        dim, unbiased = None, dim
    correction = int(unbiased) if correction is None else correction
    x, count = widened(bb, input), _count(bb, input, dim)
    if scalars.same(count, 0):
        return _mean(bb, input, dim, keepdim)  # NaN
    result = op.variance(x, _axes(x, dim), keepdim) if x.ty.ndim else op.subtract(x, x)
    if not scalars.same(correction, 0):
        size, lost = promote(bb, count, correction, dtype="float64")
        factor = op.divide(size, op.maximum(op.subtract(size, lost), const(0.0)))
        result = op.multiply(result, fold(bb, cast(bb, factor, dtype_of(x))))
    return cast(bb, result, dtype_of(input))


@converts("std")
def _deviation(bb: Builder, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return op.sqrt(_variance(bb, input, *args, **kwargs))


def _with_mean(spread: Callable[..., Tensor]) -> Callable[..., tuple[Tensor, Tensor]]:
    def convert(
        bb: Builder,
        input: Tensor,
        dim: Any = None,
        unbiased: bool = True,
        keepdim: bool = False,
        **kw: Any,
    ) -> tuple[Tensor, Tensor]:
        mean = _mean(bb, input, None if isinstance(dim, bool) else dim, keepdim)
        return spread(bb, input, dim, unbiased, keepdim, **kw), mean

    return convert


converts("var_mean")(_with_mean(_variance))
converts("std_mean")(_with_mean(_deviation))


@converts("linalg_vector_norm")
def _vector_norm(
    bb: Builder,
    input: Tensor,
    ord: Any = 2,
    dim: Any = None,
    keepdim: bool = False,
    dtype: Any = None,
) -> Tensor:
    x = _accumulator(bb, input, dtype)
    if ord == 0:
        return _sum(bb, bb.emit(op.not_equal(x, like(x, 0))), dim, keepdim, dtype_of(x))
    sizes = bb.emit(op.abs(widened(bb, x)))
    if math.isinf(ord):
        result = _extreme(bb, "max" if ord > 0 else "min", sizes, dim, keepdim)
    else:
        total = _sum(bb, bb.emit(op.power(sizes, like(sizes, ord))), dim, keepdim)
        result = op.power(total, like(sizes, 1 / ord))
    return cast(bb, result, dtype_of(x))


@converts("cdist", "_cdist_forward")
def _distances(
    bb: Builder, x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: Any = None
) -> Tensor:
    gaps = elementwise(bb, op.subtract, op.expand_dims(x1, -2), op.expand_dims(x2, -3))
    return _vector_norm(bb, gaps, p, -1)


def _running(kind: str) -> Callable[..., Tensor]:
    def convert(bb: Builder, input: Tensor, dim: int, dtype: Any = None) -> Tensor:
        if not input.ty.ndim:
            return _accumulator(bb, input, dtype)
        x = input if dtype else _accumulator(bb, input, None)
        return ordering.cumulative(bb, x, dim, kind, dtype=dtype and dtype_name(dtype))

    return convert


converts("cumsum")(_running("add"))
converts("cumprod")(_running("mul"))


@converts("sort")
def _sort(
    bb: Builder, input: Tensor, dim: int = -1, descending: bool = False, stable: Any = None
) -> WithIndices:
    if not input.ty.ndim:
        return WithIndices(input, const(0, "int64"))
    return WithIndices(*ordering.sort(bb, input, dim, descending))


@converts("argsort")
def _argsort(bb: Builder, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return _sort(bb, input, *args, **kwargs).indices


@converts("topk")
def _topk(
    bb: Builder, input: Tensor, k: Any, dim: int = -1, largest: bool = True, sorted: bool = True
) -> WithIndices:
    return WithIndices(*ordering.topk(bb, input, to_int(bb, k), dim, largest))


@converts("kthvalue")
def _kth_value(
    bb: Builder, input: Tensor, k: Any, dim: int = -1, keepdim: bool = False
) -> WithIndices:
    axis, position = axis_of(input, dim), to_int(bb, k) - 1
    parts = (narrow(bb, x, axis, position, 1) for x in _sort(bb, input, dim))
    return WithIndices(*(x if keepdim else bb.emit(op.squeeze(x, axis)) for x in parts))


@converts("median")
def _median(bb: Builder, input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    x, axis = (flattened(bb, input), 0) if dim is None else (input, dim)
    middle = _kth_value(bb, x, scalars.floordiv(_count(bb, x, axis) + 1, 2), axis, keepdim)
    if is_float(x):
        is_nan = bb.emit(op.isnan(x))
        first_nan = op.argmax(op.astype(is_nan, "int8"), axis, keepdim)
        has_nan, pairs = (
            _any(bb, is_nan, axis, keepdim),
            zip((like(x, math.nan), first_nan), middle),
        )
        middle = WithIndices(*(op.where(has_nan, *pair) for pair in pairs))
    return middle.values if dim is None else middle


@converts("searchsorted")
def _searchsorted(
    bb: Builder,
    sorted_sequence: Tensor,
    input: Any,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
) -> Tensor:
    edges, x = promote(bb, sorted_sequence, input)
    dtype = "int32" if out_int32 else "int64"
    return _nan_last(bb, search_sorted(bb, edges, x, right or side == "right", dtype), x, edges)


@converts("bucketize")
def _bucketize(
    bb: Builder, input: Any, boundaries: Tensor, out_int32: bool = False, right: bool = False
) -> Tensor:
    x, edges = promote(bb, input, boundaries)
    return _nan_last(bb, bb.emit(op.bucketize(x, edges, out_int32, right)), x, edges)


def _nan_last(bb: Builder, places: Tensor, x: Tensor, edges: Tensor) -> Tensor:
    """PyTorch puts a NaN after every edge."""
    if not is_float(x):
        return places
    return op.where(op.isnan(x), to_tensor(bb, dims(bb, edges)[-1], dtype_of(places)), places)


@converts("equal")
def _equal(bb: Builder, input: Tensor, other: Tensor) -> Any:
    shapes = dims(bb, input), dims(bb, other)
    is_alike = len(shapes[0]) == len(shapes[1]) and scalars.all_of(*map(scalars.equal, *shapes))
    if not bb.decide(is_alike, "whether the shapes are equal differs for these sizes"):
        return False
    return from_tensor(bb, _all(bb, combine(bb, op.equal, input, other)))


@converts("isin")
def _isin(
    bb: Builder,
    elements: Any,
    test_elements: Any,
    assume_unique: bool = False,
    invert: bool = False,
) -> Tensor:
    x, choices = promote(bb, elements, test_elements)
    found = _any(bb, bb.emit(op.equal(op.expand_dims(x, -1), flattened(bb, choices))), -1)
    return op.logical_not(found) if invert else found
