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
"""Color spaces and adjustments of images, whose last axis holds the channels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tvm import te, tirx
from tvm.relax import Expr, op

from ...lowering import Builder, Int, cast, conform, dims, dtype_of
from ...lowering.creation import compute
from ...lowering.numeric import widened
from ..registry import operator


def _map_pixels(
    bb: Builder, name: str, function: Callable[..., Sequence[Any]], x: Expr, *amounts: Expr
) -> Expr:
    """Apply a function of a pixel's three channels and of some scalar tensors."""
    shape = [*dims(bb, x)[:-1], 3]
    data = widened(bb, conform(bb, x, shape, "an image needs three channels"))

    def element(index: list[Int], image: te.Tensor, *given: te.Tensor) -> Any:
        *pixel, channel = index
        operands = [image(*pixel, k) for k in range(3)] + [a().astype(image.dtype) for a in given]
        first, second, third = function(*operands)
        return tirx.Select(channel < 1, first, tirx.Select(channel < 2, second, third))

    return cast(bb, compute(bb, name, shape, element, data, *amounts), dtype_of(x))


def _ratio(part: Any, whole: Any) -> Any:
    return tirx.Select(whole > 0, part / whole, tirx.const(0, whole.ty.dtype))


def _unit(value: Any) -> Any:
    dtype = value.ty.dtype
    return tirx.min(tirx.max(value, tirx.const(0, dtype)), tirx.const(1, dtype))


def _split(red: Any, green: Any, blue: Any) -> tuple[Any, Any, Any]:
    """The hue in turns, the spread of the channels, and the largest of them."""
    value = tirx.max(tirx.max(red, green), blue)
    spread = value - tirx.min(tirx.min(red, green), blue)
    other = tirx.Select(green < value, red - green + spread * 4, blue - red + spread * 2)
    hue = _ratio(tirx.Select(red < value, other, green - blue), spread * 6)
    return tirx.Select(hue < 0, hue + 1, hue), spread, value


def _join(hue: Any, spread: Any, value: Any) -> list[Any]:
    sixths = hue * 6
    shares = tirx.abs(sixths - 3) - 1, 2 - tirx.abs(sixths - 2), 2 - tirx.abs(sixths - 4)
    return [value - spread * (1 - _unit(share)) for share in shares]


@operator("RGBToHSV")
def _rgb_to_hsv(bb: Builder, x: Expr) -> Expr:
    def convert(*channels: Any) -> list[Any]:
        hue, spread, value = _split(*channels)
        return [hue, _ratio(spread, value), value]

    return _map_pixels(bb, "rgb_to_hsv", convert, x)


@operator("HSVToRGB")
def _hsv_to_rgb(bb: Builder, x: Expr) -> Expr:
    return _map_pixels(bb, "hsv_to_rgb", lambda h, s, v: _join(h, s * v, v), x)


@operator("AdjustHue")
def _adjust_hue(bb: Builder, x: Expr, turns: Expr) -> Expr:
    def adjust(red: Any, green: Any, blue: Any, delta: Any) -> list[Any]:
        hue, spread, value = _split(red, green, blue)
        return _join(hue + delta - tirx.floor(hue + delta), spread, value)

    return _map_pixels(bb, "adjust_hue", adjust, x, turns)


@operator("AdjustSaturation")
def _adjust_saturation(bb: Builder, x: Expr, factor: Expr) -> Expr:
    def adjust(red: Any, green: Any, blue: Any, scale: Any) -> list[Any]:
        hue, spread, value = _split(red, green, blue)
        return _join(hue, _unit(_ratio(spread, value) * scale) * value, value)

    return _map_pixels(bb, "adjust_saturation", adjust, x, factor)


@operator("AdjustContrastv2")
def _adjust_contrast(bb: Builder, x: Expr, factor: Expr) -> Expr:
    data = widened(bb, x)
    mean = bb.emit(op.mean(data, [-3, -2], keepdims=True))
    return cast(bb, op.add(op.multiply(op.subtract(data, mean), factor), mean), dtype_of(x))
