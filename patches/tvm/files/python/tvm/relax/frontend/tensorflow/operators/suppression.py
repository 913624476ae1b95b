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
"""Non-max suppression: of boxes that overlap, keep the best."""

from __future__ import annotations

import math

from tvm.relax import Expr, op

from ...lowering import (
    Builder,
    Int,
    cast,
    conform,
    const,
    dims,
    dtype_of,
    from_scalars,
    integer,
    require_all,
    scalars,
)
from ...lowering.broadcasting import broadcast_to
from ...lowering.clipping import clip
from ...lowering.creation import full, iota, scalar_tensor
from ...lowering.numeric import like
from ...lowering.ordering import cumulative, sort
from ...lowering.padding import pad
from ...lowering.reshaping import reshape, stack
from ...lowering.scattering import scatter_nd
from ...lowering.selection import compress
from ...lowering.slicing import select
from ...lowering.suppression import non_max_suppression
from ..registry import operator
from .segments import segment_sizes


def _limit(bb: Builder, count: Expr) -> Int:
    limit = integer(bb, count)
    bb.require(limit >= 0, "the number of boxes to keep is negative")
    return limit


def _fraction(bb: Builder, threshold: Expr | float) -> Expr:
    value = scalar_tensor(bb, threshold, "float32")
    inside = op.logical_and(value >= like(value, 0), value <= like(value, 1))
    require_all(bb, inside, "iou_threshold must be from 0 to 1")
    return value


@operator(*(f"NonMaxSuppression{version}" for version in ("", "V2", "V3", "V4", "V5")))
def _suppress(
    bb: Builder,
    boxes: Expr,
    scores: Expr,
    count: Expr,
    overlap: Expr | None = None,
    least_score: Expr | float = -math.inf,
    sigma: Expr | None = None,
    *,
    iou_threshold: float = 0.5,
    pad_to_max_output_size: bool = False,
) -> list[Expr]:
    limit = _limit(bb, count)
    picked, kept = non_max_suppression(
        bb,
        op.expand_dims(boxes, 0),
        op.expand_dims(scores, [0, 1]),
        limit,
        _fraction(bb, iou_threshold if overlap is None else overlap),
        least_score,
        0.0 if sigma is None else sigma,
    )
    results = [cast(bb, select(bb, picked, 1, 2), "int32")]
    results += [] if sigma is None else [cast(bb, kept, dtype_of(scores))]
    (found,) = dims(bb, kept)
    if pad_to_max_output_size:
        results = [pad(bb, result, [(0, limit - found)]) for result in results]
    return [*results, from_scalars(bb, found, "int32")]


@operator("CombinedNonMaxSuppression")
def _combined(
    bb: Builder,
    boxes: Expr,
    scores: Expr,
    per_class: Expr,
    per_image: Expr,
    overlap: Expr,
    least_score: Expr,
    *,
    pad_per_class: bool,
    clip_boxes: bool,
) -> list[Expr]:
    images, count, classes = dims(bb, scores)
    limit, total = _limit(bb, per_class), _limit(bb, per_image)
    total = scalars.minimum(total, limit * classes) if pad_per_class else total
    # Unless the classes share their boxes, each counts as an image of its own.
    sets, members = (1, classes) if scalars.same(dims(bb, boxes)[2], 1) else (classes, 1)
    boxes = conform(bb, boxes, [images, count, dims(bb, boxes)[2], 4], "the boxes do not fit")
    boxes = broadcast_to(bb, op.permute_dims(boxes, [0, 2, 1, 3]), [images, sets, count, 4])
    boxes = reshape(bb, boxes, [images * sets, count, 4])
    scores = reshape(bb, op.permute_dims(scores, [0, 2, 1]), [images * sets, members, count])
    picked, kept = non_max_suppression(
        bb, boxes, scores, limit, _fraction(bb, overlap), least_score
    )

    group, member, box = (select(bb, picked, 1, column) for column in range(3))
    divisor = from_scalars(bb, scalars.maximum(sets, 1))
    labels = cast(bb, op.add(op.floor_mod(group, divisor), member), "float32")
    rows = op.add(op.multiply(group, from_scalars(bb, count)), box)
    corners = bb.emit(op.take(reshape(bb, boxes, [images * sets * count, 4]), rows, 0))
    columns = [clip(bb, corners, 0, 1) if clip_boxes else corners, kept, labels]
    return _best_of_each(bb, bb.emit(op.floor_divide(group, divisor)), kept, columns, images, total)


def _best_of_each(
    bb: Builder, owners: Expr, scores: Expr, columns: list[Expr], images: Int, total: Int
) -> list[Expr]:
    """For each image, the columns of its `total` best picks, zero-padded, and their number."""
    _, by_score = sort(bb, scores, descending=True)
    owners, by_owner = sort(bb, op.take(owners, by_score, 0))
    sizes = segment_sizes(bb, owners, images)
    starts = op.take(cumulative(bb, sizes, 0, exclusive=True), owners, 0)
    ranks = bb.emit(op.subtract(iota(bb, dims(bb, owners)[0]), starts))
    fits = bb.emit(op.less(ranks, from_scalars(bb, total)))
    order = op.take(by_score, by_owner, 0)
    picks = compress(bb, stack(bb, [owners, ranks, order], 1), fits)
    places, order = op.take(picks, const([0, 1]), 1), select(bb, picks, 1, 2)

    def spread(column: Expr) -> Expr:
        zeros = full(bb, [images, total, *dims(bb, column)[1:]], 0, "float32")
        return scatter_nd(bb, zeros, places, op.take(column, order, 0))

    return [*map(spread, columns), cast(bb, op.minimum(sizes, from_scalars(bb, total)), "int32")]
