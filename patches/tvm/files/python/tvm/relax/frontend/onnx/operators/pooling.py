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
"""Pools over a sliding window, and their inverses."""

import math
from collections.abc import Sequence
from typing import Any

from tvm import te, tirx
from tvm.relax import Expr, op

from ...lowering import Builder, Int, cast, conform, dims, dtype_of, scalars, windows
from ...lowering.creation import full
from ...lowering.numeric import like, widened
from ...lowering.padding import pad
from ...lowering.reshaping import regrouped
from ...lowering.scattering import scatter_elements
from ...lowering.slicing import Window, take_windows
from ...lowering.transposed_conv import full_size
from ...lowering.unfolding import peak_positions
from ..operands import shape_of_rank, vector
from ..registry import operator
from ..windows import window_padding


def _options(
    bb: Builder,
    x: Expr,
    kernel_shape: Sequence[int],
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
    dilations: Sequence[int] | None = None,
    pads: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
) -> dict[str, Any]:
    """The arguments of the lowering's ``pool``."""
    spatial = len(kernel_shape)
    shape_of_rank(bb, x, spatial + 2, "input")
    return {
        "kernel": kernel_shape,
        "strides": strides or [1] * spatial,
        "dilations": dilations or [1] * spatial,
        "padding": window_padding(auto_pad, pads, spatial),
        "ceil_mode": bool(ceil_mode),
    }


def _geometry(options: dict[str, Any]) -> dict[str, Any]:
    """The arguments of the lowering's functions that only place the windows."""
    placing = {key: value for key, value in options.items() if key != "ceil_mode"}
    return placing | {"layout": windows.default_layout(len(options["kernel"]))}


@operator("AveragePool")
def _average_pool(bb: Builder, x: Expr, *, count_include_pad: int = 0, **window: Any) -> Expr:
    options = _options(bb, x, **window)
    return windows.pool(bb, x, "avg", count_include_pad=bool(count_include_pad), **options)


@operator("LpPool")
def _lp_pool(bb: Builder, x: Expr, *, p: float = 2, **window: Any) -> Expr:
    options, dtype, x = _options(bb, x, **window), dtype_of(x), widened(bb, x)
    powers = bb.emit(op.power(op.abs(x), like(x, p)))
    mean = windows.pool(bb, powers, "avg", count_include_pad=True, **options)
    if options["ceil_mode"]:  # A partial window is divided by less, unless it is filled up.
        axes = windows.spatial_axes(dims(bb, x), **_geometry(options))
        pads = [(axis.before, axis.after + axis.stride - 1) for axis in axes]
        options |= {"padding": "valid", "ceil_mode": False}
        whole = windows.pool(bb, pad(bb, powers, [(0, 0), (0, 0), *pads]), "avg", **options)
        mean = take_windows(bb, whole, {k: Window(0, n) for k, n in enumerate(dims(bb, mean))})
    total = op.multiply(mean, like(x, math.prod(options["kernel"])))
    return cast(bb, op.power(total, like(x, 1 / p)), dtype)


@operator("GlobalLpPool")
def _global_lp_pool(bb: Builder, x: Expr, *, p: float = 2) -> Expr:
    wide, axes = widened(bb, x), list(range(2, len(dims(bb, x))))
    total = op.sum(op.power(op.abs(wide), like(wide, p)), axes, keepdims=True)
    return cast(bb, op.power(total, like(wide, 1 / p)), dtype_of(x))


@operator("MaxPool")
def _max_pool(
    bb: Builder, x: Expr, *, storage_order: int = 0, output_count: int, **window: Any
) -> list[Expr]:
    options = _options(bb, x, **window)
    peaks = windows.pool(bb, x, "max", **options)
    if output_count == 1:
        return [peaks]
    places = peak_positions(bb, x, peaks, **_geometry(options))
    return [peaks, bb.emit_te(_column_major, places, dims(bb, x)[2:]) if storage_order else places]


def _flat(index: Sequence[Int], shape: Sequence[Int]) -> Int:
    return sum(i * math.prod(shape[axis + 1 :]) for axis, i in enumerate(index))


def _column_major(places: te.Tensor, spatial: list[Int]) -> te.Tensor:
    def element(*index: tirx.Expr) -> tirx.Expr:
        place, area = places(*index), math.prod(spatial)
        point = [place // math.prod(spatial[k + 1 :]) % size for k, size in enumerate(spatial)]
        return place // area * area + _flat(point[::-1], spatial[::-1])

    return te.compute(places.shape, element, name="column_major")


@operator("MaxUnpool")
def _max_unpool(
    bb: Builder, x: Expr, places: Expr, output_shape: Expr | None = None, **window: Any
) -> Expr:
    options, shape = _options(bb, x, **window), dims(bb, x)
    places = conform(bb, cast(bb, places, "int64"), shape, "the indices do not fit the values")
    sizes = map(full_size, shape[2:], options["kernel"], options["strides"])
    result = shape[:2] + [size - sum(pair) for size, pair in zip(sizes, options["padding"])]
    if output_shape is not None:
        result = vector(bb, output_shape, "output_shape", len(shape))
    zeros = regrouped(bb, full(bb, result, 0, dtype_of(x)), [scalars.product(result)])
    flat = [regrouped(bb, tensor, [scalars.product(shape)]) for tensor in (places, x)]
    return regrouped(bb, scatter_elements(bb, zeros, *flat, negative=False), result)


@operator("Col2Im")
def _col2im(
    bb: Builder,
    x: Expr,
    image_shape: Expr,
    block_shape: Expr,
    *,
    dilations: Sequence[int] | None = None,
    pads: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
) -> Expr:
    image = vector(bb, image_shape, "image_shape")
    block, ones = vector(bb, block_shape, "block_shape", len(image)), [1] * len(image)
    strides, dilations = list(strides or ones), list(dilations or ones)
    padding: Any = window_padding("NOTSET", pads, len(image))
    slack = [n + sum(p) - (k - 1) * d - 1 for n, p, k, d in zip(image, padding, block, dilations)]
    sizes = [*image, *(k - 1 for k in block), *slack]
    bb.require(scalars.all_of(*(n >= 0 for n in sizes)), "the block does not fit the image")
    counts = [scalars.floordiv(n, stride) + 1 for n, stride in zip(slack, strides, strict=True)]
    image, block, counts = ([*map(bb.named_size, row)] for row in (image, block, counts))
    batch, rows, _ = shape_of_rank(bb, x, 3, "input")
    channels = bb.named_size(scalars.floordiv(rows, math.prod(block)))
    shape = [batch, channels * math.prod(block), math.prod(counts)]
    x = conform(bb, x, shape, "the columns do not fit the image")
    geometry = block, counts, strides, dilations, [pair[0] for pair in padding]
    return bb.emit_te(_overlap_add, x, [batch, channels, *image], list(map(list, geometry)))


def _overlap_add(x: te.Tensor, shape: list[Int], geometry: list[list[Int]]) -> te.Tensor:
    block, counts, strides, dilations, before = geometry
    taps = [te.reduce_axis((0, scalars.to_expr(size))) for size in block]

    def element(*index: tirx.Expr) -> tirx.Expr:
        starts = [i + p - tap * d for i, p, tap, d in zip(index[2:], before, taps, dilations)]
        fits = [tirx.all(a >= 0, a % s < 1, a // s < n) for a, s, n in zip(starts, strides, counts)]
        column = _flat([start // stride for start, stride in zip(starts, strides)], counts)
        value = x(index[0], _flat([index[1], *taps], [0, *block]), column)
        return te.sum(tirx.if_then_else(tirx.all(*fits), value, tirx.const(0, x.dtype)), taps)

    return te.compute(shape, element, name="col2im")
