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
"""The operators of torchvision that detectors end in, for any number of boxes."""

import numpy as np

from tvm import relax

from ...lowering import cast, conform, const, dims, dtype_of, ordering
from ...lowering.creation import full
from ...lowering.gathering import checked_indices
from ...lowering.reshaping import concat
from ...lowering.slicing import select, split_evenly
from ...lowering.suppression import non_max_suppression
from ..builder import Builder
from ..operands import Tensor
from ..registry import converts

op = relax.op


@converts("torchvision.roi_align")
def _roi_align(
    bb: Builder,
    input: Tensor,
    rois: Tensor,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    sampling_ratio: int,
    aligned: bool,
) -> Tensor:
    rois = conform(bb, rois, [dims(bb, rois)[0], 5], "a region is an image's index and a box")
    images = cast(bb, select(bb, rois, 1, 0), "int64")
    checked_indices(bb, images, dims(bb, input)[0], negative=False)
    if aligned:  # Half a pixel of the input, in the units of the boxes.
        rois = op.subtract(rois, const([0] + [0.5 / spatial_scale] * 4, dtype_of(rois)))
    return op.vision.roi_align(
        input, rois, (pooled_height, pooled_width), spatial_scale, sampling_ratio, aligned
    )


@converts("torchvision.nms")
def _nms(bb: Builder, dets: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    (count,) = dims(bb, scores)
    dets = conform(bb, dets, [count, 4], "the boxes do not fit the scores")
    # Only the order of the scores counts here, so that none is too low to be picked.
    _, order = ordering.sort(bb, scores, descending=True)
    starts, ends = split_evenly(bb, op.take(dets, order, 0), 1, 2)
    # A box that ends before it starts overlaps nothing.
    boxes = op.expand_dims(concat(bb, [starts, op.maximum(starts, ends)], 1), 0)
    ties = full(bb, [1, 1, count], 0, "float32")
    picks, _ = non_max_suppression(bb, boxes, ties, count, _rounded_down(iou_threshold))
    return op.take(order, select(bb, picks, 1, 2), 0)


def _rounded_down(value: float) -> float:
    """torchvision compares a float32 overlap with a float64 threshold."""
    nearest = np.float32(value)
    return float(nearest if float(nearest) <= value else np.nextafter(nearest, -np.inf))
