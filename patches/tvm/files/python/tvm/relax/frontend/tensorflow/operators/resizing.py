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
"""Resizing channels-last images, to sizes that may be known only at run time."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from tvm import te, tirx
from tvm.relax import Expr, op

from ...lowering import (
    Builder,
    Int,
    cast,
    conform,
    dims,
    from_scalars,
    integer,
    require_all,
    scalars,
)
from ...lowering.creation import compute
from ...lowering.numeric import like
from ...lowering.reshaping import reshape
from ...lowering.resize import Method, filter_weight, resize, to_index
from ...lowering.slicing import select
from ..operands import int_vector
from ..registry import operator

# TensorFlow looks its cubic weights up in a table of this size.
_CUBIC_TABLE = 1024


def _new_sizes(bb: Builder, x: Expr, size: Expr) -> dict[int, Int]:
    _, height, width, _ = dims(bb, x)
    sizes = int_vector(bb, size, 2)
    bb.require(scalars.all_of(*(n > 0 for n in (height, width, *sizes))), "an image is empty")
    return dict(enumerate(sizes, 1))


def _coordinates(align_corners: bool, half_pixel_centers: bool, centered: str) -> str:
    if align_corners and half_pixel_centers:
        raise ValueError("align_corners and half_pixel_centers exclude each other")
    return "align_corners" if align_corners else centered if half_pixel_centers else "asymmetric"


@operator("ResizeNearestNeighbor")
def _nearest(
    bb: Builder, x: Expr, size: Expr, *, align_corners: bool, half_pixel_centers: bool
) -> Expr:
    coordinates = _coordinates(align_corners, half_pixel_centers, "tf_half_pixel_for_nn")
    rounding = "round_prefer_ceil" if align_corners else "floor"
    method = Method("nearest", coordinates, rounding, reciprocal=True)
    return resize(bb, x, _new_sizes(bb, x, size), method)


@operator("ResizeBilinear")
def _bilinear(
    bb: Builder, x: Expr, size: Expr, *, align_corners: bool, half_pixel_centers: bool
) -> Expr:
    coordinates = _coordinates(align_corners, half_pixel_centers, "half_pixel")
    method = Method("linear", coordinates, reciprocal=True)
    return resize(bb, cast(bb, x, "float32"), _new_sizes(bb, x, size), method)


@operator("ResizeBicubic")
def _bicubic(
    bb: Builder, x: Expr, size: Expr, *, align_corners: bool, half_pixel_centers: bool
) -> Expr:
    method = Method(
        "cubic",
        _coordinates(align_corners, half_pixel_centers, "half_pixel"),
        cubic_a=-0.5 if half_pixel_centers else -0.75,
        exclude_outside=half_pixel_centers,
        reciprocal=True,
        subdivisions=_CUBIC_TABLE,
    )
    return resize(bb, cast(bb, x, "float32"), _new_sizes(bb, x, size), method)


def _filter(
    bb: Builder,
    x: Expr,
    axis: int,
    count: Int,
    weight: Callable[..., Any],
    numbers: Sequence[Expr],
) -> Expr:
    """Replace an axis by `count` weighted means.

    `numbers` are the step between the means' centers, the shift of those, and how far each
    reaches. `weight` maps the center of a pixel, that of a mean, the axis's size and the step to
    that pixel's weight.
    """
    step, shift, reach = (bb.emit(number) for number in numbers)
    shape = dims(bb, x)
    taps = 2 * integer(bb, cast(bb, op.ceil(reach), "int64")) + 1
    bb.require(taps > 0, "the filter is too wide")
    table = [bb.named_size(taps), count]

    def centers(index: list[Any], taps: Int, step: te.Tensor, shift: te.Tensor) -> tuple[Any, Any]:
        mean = (index[1].astype("float32") + 0.5) * step() + shift()
        return tirx.floor(mean) + (index[0] - taps // 2).astype("float32") + 0.5, mean

    def source(index: list[Any], size: Int, *given: Any) -> Any:
        return tirx.max(tirx.min(to_index(centers(index, *given)[0] - 0.5), size - 1), 0)

    def share(index: list[Any], size: Int, *given: Any) -> Any:
        return weight(*centers(index, *given), scalars.to_expr(size, "float32"), given[1]())

    operands = shape[axis], table[0], step, shift
    sources = compute(bb, "filter_sources", table, source, *operands)
    shares = compute(bb, "filter_shares", table, share, *operands)
    total = bb.emit(op.sum(shares, 0))
    shares = op.divide(shares, op.where(op.equal(total, like(total, 0)), like(total, 1), total))
    shares = reshape(bb, shares, table + [1] * (len(shape) - axis - 1))
    return bb.emit(op.sum(op.multiply(op.take(x, sources, axis), shares), axis))


def _covered(pixel: Any, mean: Any, size: Any, step: Any) -> Any:
    start, end = tirx.max(pixel - 0.5, mean - step / 2), tirx.min(pixel + 0.5, mean + step / 2)
    return tirx.max(end - start, 0)


@operator("ResizeArea")
def _area(bb: Builder, x: Expr, size: Expr, *, align_corners: bool) -> Expr:
    x = cast(bb, x, "float32")
    for axis, count in _new_sizes(bb, x, size).items():
        less = scalars.select(scalars.all_of(align_corners, count > 1), 1, 0)
        old, new = (from_scalars(bb, n - less, "float32") for n in (dims(bb, x)[axis], count))
        step = bb.emit(op.divide(old, new))
        numbers = step, like(step, 0), op.multiply(step, like(step, 0.5))
        x = _filter(bb, x, axis, count, _covered, numbers)
    return x


def _lanczos(radius: int, d: Any) -> Any:
    angle = d * math.pi
    return tirx.Select(
        d > 1e-3, tirx.sin(angle) * tirx.sin(angle / radius) * radius / (angle * angle), 1.0
    )


def _mitchell(d: Any) -> Any:
    far = ((d * (-7 / 18) + 2) * d - 10 / 3) * d + 16 / 9
    return tirx.Select(d < 1, (d * (7 / 6) - 2) * d * d + 8 / 9, far)


#: The radius of each kernel, and its value at a smaller distance.
_KERNELS: dict[str, tuple[float, Callable[[Any], Any]]] = {
    "box": (1, lambda d: ((d < 0.5).astype("float32") + (d <= 0.5).astype("float32")) / 2),
    "gaussian": (1.5, lambda d: tirx.exp(d * d * -2)),
    "keyscubic": (2, lambda d: filter_weight(d, "cubic", -0.5)),
    "mitchellcubic": (2, _mitchell),
    "triangle": (1, lambda d: 1 - d),
    **{f"lanczos{n}": (n, functools.partial(_lanczos, n)) for n in (1, 3, 5)},
}


@operator("ScaleAndTranslate")
def _scale_and_translate(
    bb: Builder, x: Expr, size: Expr, *transform: Expr, kernel_type: str, antialias: bool
) -> Expr:
    if kernel_type.lower() not in _KERNELS:
        raise ValueError(f"the kernel {kernel_type!r} is unknown")
    radius, kernel = _KERNELS[kernel_type.lower()]
    scales, moves = (conform(bb, pair, [2], "expected one number an axis") for pair in transform)
    require_all(bb, op.greater(scales, like(scales, 0)), "a scale is not positive")

    def weight(pixel: Any, mean: Any, size: Any, step: Any) -> Any:
        distance = tirx.abs(pixel - mean) * (1 / tirx.max(step, 1) if antialias else 1)
        counts = tirx.all(distance < radius, pixel > 0, pixel < size, mean >= 0, mean <= size)
        return tirx.Select(counts, kernel(distance), tirx.const(0, "float32"))

    x = cast(bb, x, "float32")
    for axis, count in _new_sizes(bb, x, size).items():
        step = bb.emit(op.divide(like(x, 1), select(bb, scales, 0, axis - 1)))
        shift = op.negative(op.multiply(step, select(bb, moves, 0, axis - 1)))
        width = op.maximum(step, like(x, 1)) if antialias else like(x, 1)
        x = _filter(bb, x, axis, count, weight, [step, shift, op.multiply(width, like(x, radius))])
    return x
