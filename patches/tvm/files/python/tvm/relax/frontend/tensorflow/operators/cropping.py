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
"""CropAndResize, which cuts the regions of a two-stage detector out of a feature map."""

from __future__ import annotations

from typing import Any

from tvm import te, tirx
from tvm.relax import Expr

from ...lowering import Builder, Int, conform, dims, scalars
from ...lowering.creation import compute
from ...lowering.gathering import checked_indices
from ...lowering.numeric import finite_limits
from ..operands import int_vector
from ..registry import operator


def _rounded(product: Any) -> Any:
    """Keep a product from being fused with an addition.

    A box that ends on the image's edge samples just inside or just outside of it, depending on
    the last bit. That bit has to be TensorFlow's.
    """
    return tirx.min(product, tirx.const(float(finite_limits("float32")[1]), "float32"))


def _sample_points(bb: Builder, boxes: Expr, axis: int, size: Int, count: Int) -> Expr:
    """For each box, the positions in the image of its `count` rows or columns."""

    def element(index: list[Any], corners: te.Tensor, *sizes: Int) -> Any:
        start, end = corners(index[0], axis), corners(index[0], axis + 2)
        last, steps = (scalars.to_expr(n - 1, "float32") for n in sizes)
        along = index[1].astype("float32") * ((end - start) * last / tirx.max(steps, 1))
        return tirx.Select(
            steps > 0, _rounded(start * last) + _rounded(along), (start + end) / 2 * last
        )

    return compute(bb, "sample_points", [dims(bb, boxes)[0], count], element, boxes, size, count)


def _interpolate(before: Any, after: Any, position: Any) -> Any:
    return before + (after - before) * (position - tirx.floor(position))


@operator("CropAndResize")
def _crop_and_resize(
    bb: Builder,
    x: Expr,
    boxes: Expr,
    owners: Expr,
    crop_size: Expr,
    *,
    method: str,
    extrapolation_value: float,
) -> Expr:
    (batch, *sizes, channels), count = dims(bb, x), dims(bb, boxes)[0]
    crop = int_vector(bb, crop_size, 2)
    bb.require(scalars.all_of(*(n > 0 for n in sizes + crop)), "the image or the crop is empty")
    boxes = conform(bb, boxes, [count, 4], "a box needs four numbers")
    owners = conform(bb, owners, [count], "there is not one image index for each box")
    owners = checked_indices(bb, owners, batch, negative=False)
    points = [_sample_points(bb, boxes, axis, sizes[axis], crop[axis]) for axis in range(2)]

    def element(index: list[Int], image: te.Tensor, owner: te.Tensor, *axes: te.Tensor) -> Any:
        box, *place, channel = index
        y, x = (axis(box, i) for axis, i in zip(axes, place))

        def pixel(*point: Any) -> Any:
            return image(owner(box), *(p.astype("int64") for p in point), channel).astype("float32")

        def row(at: Any) -> Any:
            return _interpolate(pixel(at, tirx.floor(x)), pixel(at, tirx.ceil(x)), x)

        if method == "nearest":
            value = pixel(tirx.floor(y + 0.5), tirx.floor(x + 0.5))
        else:
            value = _interpolate(row(tirx.floor(y)), row(tirx.ceil(y)), y)
        height, width = ((size - 1).astype("float32") for size in image.shape[1:3])
        is_inside = tirx.all(y >= 0, y <= height, x >= 0, x <= width)
        return tirx.if_then_else(is_inside, value, tirx.const(extrapolation_value, "float32"))

    return compute(bb, "crop_and_resize", [count, *crop, channels], element, x, owners, *points)
