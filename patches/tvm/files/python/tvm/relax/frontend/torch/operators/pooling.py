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
"""Pooling with fixed windows, and with windows that adapt to the input's size."""

import functools
import math
from collections.abc import Callable
from typing import Any

from tvm import relax, te, tirx
from tvm.topi import nan_aware

from ...lowering import Int, cast, dims, dtype_of, scalars, windows
from ...lowering.numeric import like, type_limits, widened
from ..builder import Builder
from ..operands import Ints, Tensor, WithIndices, per_axis
from ..registry import converts
from .convolution import batched, require_a_window

op = relax.op
_Span = Callable[[int, tirx.Expr, tirx.Expr], tuple[tirx.Expr, tirx.Expr]]
"""From a spatial axis, a position in the result and one in its window to the position in the
input, and whether the window has that position."""


def _pool(
    bb: Builder, x: Tensor, kind: str, spatial: int, window: list[Ints], **options: Any
) -> Tensor:
    kernel, stride, padding, dilation = (per_axis(bb, ints, spatial) for ints in window)
    options |= {
        "strides": stride or kernel,
        "dilations": dilation,
        "padding": [(n, n) for n in padding],
    }

    def slide(x: Tensor) -> Tensor:
        return require_a_window(bb, windows.pool(bb, x, kind, kernel, **options))

    return batched(bb, x, spatial, slide)


def _avg_pool(
    spatial: int,
    bb: Builder,
    input: Tensor,
    kernel_size: Ints,
    stride: Any = None,
    padding: Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    window = [kernel_size, stride or (), padding, 1]
    includes = count_include_pad or divisor_override is not None
    mean = _pool(bb, input, "avg", spatial, window, ceil_mode=ceil_mode, count_include_pad=includes)
    if divisor_override is None:
        return mean
    if ceil_mode:
        raise ValueError("divisor_override is not supported together with ceil_mode")
    return op.multiply(
        mean, like(mean, math.prod(per_axis(bb, kernel_size, spatial)) / divisor_override)
    )


def _max_pool(
    spatial: int,
    with_indices: bool,
    bb: Builder,
    input: Tensor,
    kernel_size: Ints,
    stride: Any = None,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
) -> Any:
    window = [kernel_size, stride or kernel_size, padding, dilation]
    values = _pool(bb, input, "max", spatial, window, ceil_mode=ceil_mode)
    if not with_indices:
        return values
    kernel, strides, pads, gaps = (per_axis(bb, ints, spatial) for ints in window)

    def locate(x: te.Tensor, largest: te.Tensor) -> te.Tensor:
        def span(axis: int, place: tirx.Expr, tap: tirx.Expr) -> tuple[tirx.Expr, tirx.Expr]:
            position = place * strides[axis] + tap * gaps[axis] - pads[axis]
            return position, tirx.all(position >= 0, position < x.shape[axis - spatial])

        return _positions(x, largest, kernel, span)

    return WithIndices(values, bb.emit_te(locate, input, values, primfunc_name_hint="pool_indices"))


def _over_windows(
    x: te.Tensor, shape: Any, extents: list[Int], span: _Span, reduce: Callable[..., tirx.Expr]
) -> te.Tensor:
    """``reduce(index, source index, whether the source is in the window, the window's axes)``."""
    taps = [te.reduce_axis((0, scalars.to_expr(extent))) for extent in extents]

    def element(*index: tirx.Expr) -> tirx.Expr:
        leading, places = index[: -len(taps)], index[-len(taps) :]
        spans = [span(axis, place, tap.var) for axis, (place, tap) in enumerate(zip(places, taps))]
        positions, inside = zip(*spans)
        return reduce(index, (*leading, *positions), tirx.all(*inside), taps)

    return te.compute(shape, element, name="window")


def _positions(x: te.Tensor, largest: te.Tensor, extents: list[Int], span: _Span) -> te.Tensor:
    """The first position, within its plane, at which each window has its largest value."""
    nowhere = tirx.max_value("int64")

    def first(index: Any, source: Any, inside: tirx.Expr, taps: Any) -> tirx.Expr:
        position = scalars.to_expr(0)
        for axis in range(-len(taps), 0):
            position = position * x.shape[axis] + source[axis]
        is_largest = tirx.any(x(*source).equal(largest(*index)), tirx.isnan(x(*source)))
        found = tirx.Select(is_largest, position, nowhere)
        return te.min(tirx.if_then_else(inside, found, nowhere), taps)

    return _over_windows(x, largest.shape, extents, span, first)


def _adaptive_windows(x: te.Tensor, counts: Any) -> tuple[list[Int], _Span, Callable[..., Int]]:
    """The longest window of each axis, the windows, and the length of one of them."""
    sizes = list(x.shape)[-len(counts) :]

    def bounds(axis: int, place: Int) -> tuple[Int, Int]:
        size, count = sizes[axis], counts[axis]
        return scalars.floordiv(place * size, count), scalars.ceildiv((place + 1) * size, count)

    def span(axis: int, place: tirx.Expr, tap: tirx.Expr) -> tuple[tirx.Expr, tirx.Expr]:
        start, stop = bounds(axis, place)
        return start + tap, start + tap < stop

    extents = [scalars.ceildiv(size, count) + 1 for size, count in zip(sizes, counts)]
    return extents, span, lambda axis, place: bounds(axis, place)[1] - bounds(axis, place)[0]


def _adaptive_mean(x: te.Tensor, counts: list[Int]) -> te.Tensor:
    extents, span, length = _adaptive_windows(x, counts)
    zero, shape = tirx.const(0, x.dtype), [*list(x.shape)[: -len(counts)], *counts]
    sums = _over_windows(
        x,
        shape,
        extents,
        span,
        lambda _, at, inside, taps: te.sum(tirx.if_then_else(inside, x(*at), zero), taps),
    )

    def mean(*index: tirx.Expr) -> tirx.Expr:
        count = math.prod(length(axis, place) for axis, place in enumerate(index[-len(counts) :]))
        return sums(*index) / scalars.to_expr(count, x.dtype)

    return te.compute(shape, mean, name="mean")


def _adaptive_largest(x: te.Tensor, counts: list[Int]) -> list[te.Tensor]:
    extents, span, _ = _adaptive_windows(x, counts)
    lowest = tirx.const(type_limits(x.dtype.dtype)[0], x.dtype)
    largest = te.comm_reducer(nan_aware.larger, lambda _: lowest, name="largest")
    values = _over_windows(
        x,
        [*list(x.shape)[: -len(counts)], *counts],
        extents,
        span,
        lambda _, at, inside, taps: largest(tirx.if_then_else(inside, x(*at), lowest), taps),
    )
    return [values, _positions(x, values, extents, span)]


def _output_size(bb: Builder, x: Tensor, spatial: int, output_size: Any) -> list[Int]:
    sizes = dims(bb, x)[-spatial:]
    counts = [
        size if n is None else n for n, size in zip(per_axis(bb, output_size, spatial), sizes)
    ]
    is_valid = scalars.all_of(*(size > 0 for size in sizes), *(count >= 0 for count in counts))
    bb.require(is_valid, "cannot pool an empty axis, or to a negative size")
    return [bb.size(count) for count in counts]


def _adaptive_avg_pool(spatial: int, bb: Builder, input: Tensor, output_size: Any) -> Tensor:
    counts = _output_size(bb, input, spatial, output_size)
    if scalars.is_static(*counts, *dims(bb, input)[-spatial:]):
        plain = getattr(op.nn, f"adaptive_avg_pool{spatial}d")
        return batched(bb, input, spatial, lambda x: plain(x, counts))
    x = widened(bb, input)
    if all(scalars.same(count, 1) for count in counts):
        return cast(bb, op.mean(x, list(range(-spatial, 0)), keepdims=True), dtype_of(input))
    return cast(bb, bb.emit_te(_adaptive_mean, x, counts), dtype_of(input))


def _adaptive_max_pool(spatial: int, bb: Builder, input: Tensor, output_size: Any) -> WithIndices:
    both = bb.emit_te(_adaptive_largest, input, _output_size(bb, input, spatial, output_size))
    return WithIndices(both[0], both[1])


for _n in (1, 2, 3):
    converts(f"avg_pool{_n}d")(functools.partial(_avg_pool, _n))
    converts(f"max_pool{_n}d")(functools.partial(_max_pool, _n, False))
    converts(f"max_pool{_n}d_with_indices")(functools.partial(_max_pool, _n, True))
    converts(f"adaptive_avg_pool{_n}d", f"_adaptive_avg_pool{_n}d")(
        functools.partial(_adaptive_avg_pool, _n)
    )
    converts(f"adaptive_max_pool{_n}d")(functools.partial(_adaptive_max_pool, _n))
