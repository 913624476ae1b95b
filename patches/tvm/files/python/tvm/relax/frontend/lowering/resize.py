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
"""Resizing any axes of a tensor, one after the other, to sizes that may be unknown."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from tvm import relax, te, tirx

from . import scalars
from .builder import Builder
from .clipping import clip
from .creation import scalar_tensor
from .numeric import is_float, like, type_limits
from .scalars import Int
from .values import as_tensor, axis_index, cast, constant, dims, dtype_of, integer

_RADII = {"nearest": 0, "linear": 1, "cubic": 2}
_ROUNDINGS = {
    "floor": tirx.floor,
    "ceil": tirx.ceil,
    "round": tirx.round,
    "round_prefer_floor": lambda place: tirx.ceil(place - 0.5),
    "round_prefer_ceil": lambda place: tirx.floor(place + 0.5),
}
_COORDINATES = (
    *("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "tf_half_pixel_for_nn"),
    *("align_corners", "asymmetric", "tf_crop_and_resize"),
)


class Target(NamedTuple):
    """An axis's new size. The other members are numbers or tensors of one element.

    ``scale`` is by default the new size over the old. ``start`` and ``end`` are the part of the
    axis that "tf_crop_and_resize" keeps.
    """

    size: Int
    scale: Any = None
    start: Any = 0.0
    end: Any = 1.0


@dataclass(frozen=True)
class Method:
    """How to resize. The names and meanings are those of ONNX's Resize.

    With ``reciprocal``, a position is multiplied by the old size over the new, as in TensorFlow
    and PyTorch, and not divided by the scale. The two round differently. With ``subdivisions``,
    positions are rounded to that many parts of an element.
    """

    mode: str = "linear"
    coordinates: str = "half_pixel"
    rounding: str = "round_prefer_floor"
    cubic_a: float = -0.75
    exclude_outside: bool = False
    antialias: bool = False
    extrapolation: float = 0.0
    reciprocal: bool = False
    subdivisions: int = 0

    def __post_init__(self) -> None:
        given = self.mode, self.coordinates, self.rounding
        for name, known in zip(given, (_RADII, _COORDINATES, _ROUNDINGS)):
            if name not in known:
                raise ValueError(f"{name!r} is not one of {', '.join(known)}")


def resize(
    bb: Builder, x: relax.Expr, targets: Mapping[int, Target | Int], method: Method
) -> relax.Expr:
    """Resize the given axes. The result has the type of ``x``."""
    x = as_tensor(bb, x)
    shape, dtype = dims(bb, x), dtype_of(x)
    changed = {}
    for axis, given in targets.items():
        axis = axis_index(axis, len(shape))
        target = given if isinstance(given, Target) else Target(given)
        has_source = scalars.any_of(shape[axis] > 0, scalars.equal(target.size, 0))
        bb.require(scalars.all_of(target.size >= 0, has_source), f"cannot resize axis {axis}")
        if not _is_identity(bb, shape[axis], target, method):
            changed[axis] = target._replace(size=bb.size(target.size))
    if dtype == "float32" and _relax_is_exact(bb, shape, changed, method):
        sizes = [changed[axis].size if axis in changed else shape[axis] for axis in (2, 3)]
        name = "nearest_neighbor" if method.mode == "nearest" else method.mode
        plain = relax.op.image.resize2d(
            x, sizes, [0.0] * 4, "NCHW", name, method.coordinates, method.rounding, method.cubic_a
        )
        return bb.emit(plain)
    rounds = not is_float(x) and (method.antialias or method.mode == "cubic")
    if method.mode != "nearest" and dtype != "float64":
        x = cast(bb, x, "float32")
    for axis in sorted(changed, reverse=True):
        x = _resize_axis(bb, x, axis, changed[axis], method)
    return cast(bb, clip(bb, relax.op.round(x), *type_limits(dtype)) if rounds else x, dtype)


def _number(bb: Builder, value: Any) -> float | None:
    fixed = constant(bb, scalar_tensor(bb, value, "float32"))
    return None if fixed is None else float(fixed)


def _is_identity(bb: Builder, size: Int, target: Target, method: Method) -> bool:
    return (
        bb.proves(scalars.equal(size, target.size))
        and (target.scale is None or _number(bb, target.scale) == 1)
        and (_number(bb, target.start), _number(bb, target.end)) == (0, 1)
    )


def _relax_is_exact(
    bb: Builder, shape: list[Int], targets: Mapping[int, Target], method: Method
) -> bool:
    """Relax resizes the last two of four axes, and knows no scale but that of their sizes."""
    if len(shape) != 4 or not targets or min(targets) < 2 or method.antialias:
        return False
    ratios = []
    for axis, target in targets.items():
        if not scalars.is_static(*shape, target.size) or not all(shape) or target.size < 2:
            return False
        ratios.append(target.size / shape[axis])
        if target.scale is not None and _number(bb, target.scale) != ratios[-1]:
            return False
    if method.mode == "nearest":
        is_plain = (method.coordinates, method.rounding) == ("asymmetric", "floor")
        return is_plain and all(ratio in (2, 4, 8) for ratio in ratios)
    usual = ("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners")
    return method.mode == "linear" and method.coordinates in usual


def _resize_axis(
    bb: Builder, x: relax.Expr, axis: int, target: Target, method: Method
) -> relax.Expr:
    shape = dims(bb, x)
    size, trailing = shape[axis], [1] * (len(shape) - axis - 1)
    old, new, start, end = (
        scalar_tensor(bb, value, "float32") for value in (size, target.size, *target[2:])
    )
    scale = bb.emit(relax.op.divide(new, old))
    step = relax.op.divide(old, new)
    if target.scale is not None:
        scale = scalar_tensor(bb, target.scale, "float32")
        exact = scalar_tensor(bb, target.scale, "float64")
        step = relax.op.astype(relax.op.divide(like(exact, 1), exact), "float32")

    def table(function: Callable[..., te.Tensor], *operands: Any) -> relax.Expr:
        bound = functools.partial(function, method=method)
        return bb.emit_te(bound, *operands, primfunc_name_hint=f"resize{function.__name__}")

    def spread(values: relax.Expr) -> relax.Expr:
        return relax.op.reshape(values, dims(bb, values) + trailing)

    def pick(indices: relax.Expr) -> relax.Expr:
        return relax.op.take(x, indices, axis)

    places = table(_places, [old, new, scale, bb.emit(step), start, end], target.size)
    if method.mode == "nearest":
        result = pick(table(_nearest, places, size))
    else:
        # To smooth, the filter is widened by as much as the axis shrinks.
        squeeze, taps = like(scale, 1), 2 * _RADII[method.mode]
        if method.antialias:
            squeeze = bb.emit(relax.op.where(scale > like(scale, 0), scale, squeeze))
            squeeze = bb.emit(relax.op.minimum(squeeze, like(scale, 1)))
            reach = integer(bb, cast(bb, relax.op.ceil(like(scale, taps // 2) / squeeze), "int64"))
            taps = bb.size(2 * scalars.maximum(reach, 1))
        indices, weights = (
            table(function, places, squeeze, size, taps) for function in (_indices, _weights)
        )
        if method.antialias or method.exclude_outside:
            weights = relax.op.divide(weights, relax.op.sum(weights, 0, keepdims=True))
        terms = relax.op.multiply(pick(indices), spread(cast(bb, weights, dtype_of(x))))
        result = relax.op.sum(terms, axis)
    if method.coordinates == "tf_crop_and_resize":
        inside = relax.op.logical_and(places >= like(old, 0), places <= old - like(old, 1))
        result = relax.op.where(spread(inside), result, like(x, method.extrapolation))
    return bb.emit(result)


def _places(operands: list[te.Tensor], count: Int, method: Method) -> te.Tensor:
    """Where in the old axis each element of the new one lies."""

    def place(index: tirx.Expr) -> tirx.Expr:
        old, new, scale, step, start, end = (operand() for operand in operands)
        i = index.astype("float32")

        def shrink(value: tirx.Expr) -> tirx.Expr:
            return value * step if method.reciprocal else value / scale

        def unless_single(value: tirx.Expr, single: Any = 0.0) -> tirx.Expr:
            return tirx.Select(new > 1, value, single + tirx.const(0, "float32"))

        centered, gaps = shrink(i + 0.5) - 0.5, tirx.max(new - 1, 1)
        corners = i * ((old - 1) / gaps) if method.reciprocal else i * (old - 1) / gaps
        cropped = start * (old - 1) + i * (end - start) * (old - 1) / gaps
        exact = {
            "half_pixel": centered,
            "half_pixel_symmetric": centered + old / 2 * (1 - new / (scale * old)),
            "pytorch_half_pixel": unless_single(centered),
            "tf_half_pixel_for_nn": shrink(i + 0.5),
            "align_corners": corners,
            "asymmetric": shrink(i),
            "tf_crop_and_resize": unless_single(cropped, 0.5 * (start + end) * (old - 1)),
        }[method.coordinates]
        parts = method.subdivisions
        return tirx.nearbyint(exact * parts) / parts if parts else exact

    return te.compute([count], place, name="places")


def _clamped(place: tirx.Expr, size: Int) -> tirx.Expr:
    return tirx.max(tirx.min(to_index(place), size - 1), 0)


def to_index(place: tirx.Expr) -> tirx.Expr:
    """A whole float as int64. One that is huge or NaN, whose cast is undefined, gives -2**40."""
    usable = tirx.abs(place) < 2.0**40
    return tirx.Select(usable, place, tirx.const(-(2.0**40), place.ty.dtype)).astype("int64")


def filter_weight(distance: tirx.Expr, mode: str, cubic_a: float = -0.75) -> tirx.Expr:
    """The share of a sample at some distance, in "linear" or "cubic" interpolation."""
    d, a = tirx.abs(distance), cubic_a
    if mode == "linear":
        return tirx.max(1 - d, 0)
    far = tirx.Select(d < 2, ((d - 5) * d + 8) * d * a - 4 * a, tirx.const(0, d.ty.dtype))
    return tirx.Select(d < 1, ((a + 2) * d - (a + 3)) * d * d + 1, far)


def _nearest(places: te.Tensor, size: Int, method: Method) -> te.Tensor:
    rounded = _ROUNDINGS[method.rounding]
    return te.compute(places.shape, lambda i: _clamped(rounded(places(i)), size), name="nearest")


def _sample(place: tirx.Expr, tap: tirx.Expr, taps: Int) -> tirx.Expr:
    return tirx.floor(place) + (tap + 1 - taps // 2).astype("float32")


def _indices(
    places: te.Tensor, squeeze: te.Tensor, size: Int, taps: Int, method: Method
) -> te.Tensor:
    def index(tap: tirx.Expr, i: tirx.Expr) -> tirx.Expr:
        sample = _sample(places(i), tap, taps)
        # A neighbour that has no share must not pass on its NaN.
        is_exact = tirx.all(tirx.EQ(tirx.floor(places(i)), places(i)), squeeze() >= 1)
        return _clamped(tirx.Select(is_exact, places(i), sample), size)

    return te.compute([taps, *places.shape], index, name="indices")


def _weights(
    places: te.Tensor, squeeze: te.Tensor, size: Int, taps: Int, method: Method
) -> te.Tensor:
    def weight(tap: tirx.Expr, i: tirx.Expr) -> tirx.Expr:
        sample = _sample(places(i), tap, taps)
        share = filter_weight((sample - places(i)) * squeeze(), method.mode, method.cubic_a)
        inside = tirx.all(sample >= 0, to_index(sample) < size)
        return share * inside.astype("float32") if method.exclude_outside else share

    return te.compute([taps, *places.shape], weight, name="weights")
