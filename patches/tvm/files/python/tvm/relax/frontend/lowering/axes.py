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
"""Shapes in terms of axes that may be known only at run time. The rank is always fixed."""

from collections.abc import Sequence
from typing import Any

from tvm.relax import Expr, ShapeExpr, op
from tvm.tirx import Select

from . import scalars
from .builder import Builder
from .scalars import Condition, Int
from .slicing import checked_index
from .values import as_tensor, axis_index, dtype_of, rank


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


def with_axes(shape: Sequence[Int], axes: Sequence[Int]) -> list[Int]:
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


def around_axis(shape: Sequence[Int], axis: Int) -> list[Int]:
    """The number of elements before, along and after an axis."""
    tests = (lambda k: axis > k, lambda k: scalars.equal(axis, k), lambda k: axis < k)
    return [
        scalars.product(scalars.select(test(k), size, 1) for k, size in enumerate(shape))
        for test in tests
    ]


def regrouped(bb: Builder, x: Expr, shape: Sequence[Int]) -> Expr:
    """Reshape to sizes that fit by construction, however hard that is to prove."""
    sizes = ShapeExpr([bb.named_size(s) if isinstance(s, Select) else bb.size(s) for s in shape])
    if any(scalars.same(size, 0) for size in shape):  # Relax would copy the input's size there.
        return bb.emit(op.zeros(sizes, dtype_of(as_tensor(bb, x))))
    return bb.emit(op.reshape(x, sizes))


def moved_axis(bb: Builder, x: Expr, source: int, target: int) -> Expr:
    """The tensor with one axis in another place."""
    ndim = rank(bb, x)
    order = list(range(ndim))
    order.insert(axis_index(target, ndim), order.pop(axis_index(source, ndim)))
    return x if order == sorted(order) else bb.emit(op.permute_dims(x, order))
