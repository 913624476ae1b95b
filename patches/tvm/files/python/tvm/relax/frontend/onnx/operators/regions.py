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
"""RoiAlign, which pools samples from regions of an image."""

import functools
import itertools
from typing import Any

from tvm import te, tirx
from tvm.relax import Expr, op
from tvm.topi.vision.roi_align import _sample_common

from ...lowering import Builder, cast, conform, const, dtype_of
from ...lowering.gathering import checked_indices
from ..operands import choice, shape_of_rank
from ..registry import operator


@operator("RoiAlign")
def _roi_align(
    bb: Builder,
    x: Expr,
    rois: Expr,
    batch_indices: Expr,
    *,
    coordinate_transformation_mode: str | None = None,
    mode: str = "avg",
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 0,
    spatial_scale: float = 1.0,
    opset: int,
) -> Expr:
    placings = {"half_pixel": True, "output_half_pixel": False, None: opset >= 16}
    aligned = choice(placings, coordinate_transformation_mode, "coordinate_transformation_mode")
    batch, count = shape_of_rank(bb, x, 4, "input")[0], shape_of_rank(bb, rois, 2, "rois")[0]
    rois = conform(bb, rois, [count, 4], "a roi must have four coordinates")
    images = conform(bb, batch_indices, [count], "expected an index for each roi")
    images = op.expand_dims(checked_indices(bb, images, batch, negative=False), 1)
    images = cast(bb, images, dtype_of(rois))
    if aligned:
        rois = op.add(rois, const([-0.5 / spatial_scale] * 4, dtype_of(rois)))
    rois, size = bb.emit(op.concat([images, rois], 1)), [output_height, output_width]
    if choice({"avg": True, "max": False}, mode, "mode"):
        return op.vision.roi_align(x, rois, size, spatial_scale, sampling_ratio, aligned)
    return bb.emit_te(_largest_corners, x, rois, size, spatial_scale, sampling_ratio, aligned)


def _largest_corners(x: te.Tensor, rois: te.Tensor, size: list[int], *placing: Any) -> te.Tensor:
    """For each bin, the largest of the terms that interpolating its samples would add up."""

    def neighbors(place: tirx.Expr, length: tirx.Expr) -> list[tuple[tirx.Expr, tirx.Expr]]:
        place = tirx.max(tirx.min(place, (length - 1).astype(x.dtype)), 0)
        low = tirx.max(tirx.min(place.astype("int64"), length - 1), 0)  # Also for NaN.
        share = place - low.astype(x.dtype)
        return [(low, 1 - share), (tirx.min(low + 1, length - 1), share)]

    def sample(image: tirx.Expr, channel: tirx.Expr, *point: tirx.Expr) -> tirx.Expr:
        axes = list(zip(point, x.shape[2:]))
        corners = itertools.product(*itertools.starmap(neighbors, axes))
        terms = [a * b * x(image, channel, row, column) for (row, a), (column, b) in corners]
        inside = tirx.all(*(tirx.all(p >= -1, p <= n.astype(x.dtype)) for p, n in axes))
        return tirx.if_then_else(inside, functools.reduce(tirx.max, terms), tirx.const(0, x.dtype))

    return te.compute(
        [rois.shape[0], x.shape[1], *size],
        lambda *index: _sample_common(*index, rois, *size, *placing, x.dtype, False, sample),
        name="largest_corners",
    )
