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
"""Axes that may be known only at run time. Their number is fixed, and with it every rank."""

from collections.abc import Callable, Sequence
from typing import Any

from tvm import relax

from . import scalars
from .builder import Builder
from .reshaping import regrouped, squeeze
from .scalars import Condition, Int
from .slicing import checked_index
from .values import as_tensor, axis_index, dims


def checked_axes(bb: Builder, axes: Sequence[Int], ndim: int, distinct: bool = True) -> list[Int]:
    """Axes that are in range, counted from the front."""
    for axis in filter(scalars.is_static, axes):
        axis_index(axis, ndim)
    positions = [bb.named_size(checked_index(bb, axis, ndim)) for axis in axes]
    if distinct:
        pairs = [(a, b) for index, a in enumerate(positions) for b in positions[:index]]
        bb.require(scalars.all_of(*(scalars.not_equal(*p) for p in pairs)), "axes must be unique")
    return positions


def among(axis: int, axes: Sequence[Int]) -> Condition:
    """Whether an axis is one of some that may be known only at run time."""
    return scalars.any_of(*(scalars.equal(other, axis) for other in axes))


def per_axis(axes: Sequence[Int], values: Sequence[Any], defaults: Sequence[Any]) -> list[Any]:
    """For each axis, the value that goes with it in ``axes``, or else its default."""
    spread = list(defaults)
    for axis, value in zip(axes, values, strict=True):
        spread = [scalars.select(scalars.equal(axis, k), value, v) for k, v in enumerate(spread)]
    return spread


def without_axes(shape: Sequence[Int], axes: Sequence[Int]) -> list[Int]:
    """A shape with distinct axes left out."""
    return per_axis(_places(len(shape), axes), shape, [0] * (len(shape) - len(axes)))


def _with_axes(shape: Sequence[Int], axes: Sequence[Int]) -> list[Int]:
    """A shape with a size of 1 put in at distinct axes, which count in the result."""
    places = _places(len(shape) + len(axes), axes)
    return [_pick(shape, place) for place in places]


def _pick(shape: Sequence[Int], place: Int) -> Int:
    size: Int = 1
    for index, candidate in enumerate(shape):
        size = scalars.select(scalars.equal(place, index), candidate, size)
    return size


def _places(ndim: int, axes: Sequence[Int]) -> list[Int]:
    """Where each axis is once ``axes`` are gone, or -1 for those themselves."""
    return [
        scalars.select(among(k, axes), -1, k - sum(scalars.select(a < k, 1, 0) for a in axes))
        for k in range(ndim)
    ]


def _around_axis(shape: Sequence[Int], axis: Int) -> list[Int]:
    """The number of elements before, along and after an axis."""
    tests = (lambda k: axis > k, lambda k: scalars.equal(axis, k), lambda k: axis < k)
    return [
        scalars.product(scalars.select(test(k), size, 1) for k, size in enumerate(shape))
        for test in tests
    ]


def insert_axes(bb: Builder, x: relax.Expr, axes: Sequence[Int]) -> relax.Expr:
    """The tensor with a size of 1 at distinct axes, which count in the result."""
    x, shape = as_tensor(bb, x), dims(bb, x)
    positions = checked_axes(bb, axes, len(shape) + len(axes))
    if not scalars.is_static(*positions):
        return regrouped(bb, x, _with_axes(shape, positions))
    for position in sorted(positions):
        x = bb.emit(relax.op.expand_dims(x, position))
    return x


def drop_axes(bb: Builder, x: relax.Expr, axes: Sequence[Int]) -> relax.Expr:
    """The tensor without some axes, which must have size 1."""
    shape, is_fixed = dims(bb, x), scalars.is_static(*axes)
    positions = checked_axes(bb, axes, len(shape), distinct=not is_fixed)
    if is_fixed:
        return squeeze(bb, x, list(dict(zip(positions, axes)).values()))
    are_ones = [
        scalars.any_of(scalars.not_equal(axis, k), scalars.equal(size, 1))
        for axis in positions
        for k, size in enumerate(shape)
    ]
    bb.require(scalars.all_of(*are_ones), "only axes of size 1 can be squeezed")
    return regrouped(bb, x, without_axes(shape, positions))


def along_axis(
    bb: Builder, function: Callable[[relax.Expr, int], relax.Expr], x: relax.Expr, axis: Int
) -> relax.Expr:
    """Apply a function of a tensor and a constant axis, whose result has the tensor's shape."""
    if scalars.is_static(axis):
        return function(x, axis)
    shape = dims(bb, x)
    (position,) = checked_axes(bb, [axis], len(shape))
    return regrouped(bb, function(regrouped(bb, x, _around_axis(shape, position)), 1), shape)
