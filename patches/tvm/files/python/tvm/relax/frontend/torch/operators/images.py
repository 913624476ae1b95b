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
"""Interpolating, sampling and shuffling the pixels of images of any size."""

import functools
from dataclasses import replace
from typing import Any

from tvm import relax

from ...lowering import Int, dims, fold, integer, scalars
from ...lowering.rearrange import depth_to_space, space_to_depth
from ...lowering.resize import Method, Target, resize
from ...lowering.sampling import grid_sample
from ..builder import Builder
from ..operands import Tensor, to_ints, to_tensor
from ..registry import converts

op = relax.op


def _interpolate(
    method: Method, bb: Builder, input: Tensor, output_size: Any, *options: Any
) -> Tensor:
    """The options are ``align_corners``, except for the nearest pixel, and then the scales."""
    sizes = dims(bb, input)[2:]
    align_corners, *scales = (False, *options) if method.mode == "nearest" else options
    if len(scales) == 1 and isinstance(scales[0], list | tuple):
        scales = list(scales[0])
    scales += [None] * (len(sizes) - len(scales))
    if output_size is None:
        output_size = [_scaled_size(bb, size, scale) for size, scale in zip(sizes, scales)]
    if align_corners and method.antialias:
        raise ValueError("antialias is not supported together with align_corners")

    def target(old: Int, new: Int, scale: Any) -> Target:
        bb.require(scalars.all_of(old > 0, new > 0), "cannot interpolate from or to an empty axis")
        if scale is None or align_corners:
            return Target(new)
        factor = to_tensor(bb, scale, "float64")
        if method.mode == "linear" and not method.antialias:
            # PyTorch copies an axis that keeps its size, whatever the scale.
            is_kept = to_tensor(bb, scalars.equal(old, new), "bool")
            factor = fold(bb, op.where(is_kept, to_tensor(bb, 1, "float64"), factor))
        return Target(new, factor)

    targets = dict(enumerate(map(target, sizes, to_ints(bb, output_size), scales), 2))
    method = replace(method, coordinates="align_corners") if align_corners else method
    return resize(bb, input, targets, method)


def _scaled_size(bb: Builder, size: Int, scale: Any) -> Int:
    if isinstance(scale, int | float) and scale == int(scale):
        return scalars.simplify(size * int(scale))
    product = op.multiply(to_tensor(bb, size, "float64"), to_tensor(bb, scale, "float64"))
    return integer(bb, op.astype(product, "int64"))


_METHODS = {
    "upsample_nearest1d upsample_nearest2d upsample_nearest3d": Method(
        "nearest", "asymmetric", "floor"
    ),
    "_upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d": Method(
        "nearest", "tf_half_pixel_for_nn", "floor"
    ),
    "upsample_linear1d upsample_bilinear2d upsample_trilinear3d": Method(
        "linear", rounding="round"
    ),
    "upsample_bicubic2d": Method("cubic"),
    "_upsample_bilinear2d_aa": Method("linear", antialias=True, exclude_outside=True),
    "_upsample_bicubic2d_aa": Method("cubic", antialias=True, exclude_outside=True, cubic_a=-0.5),
}
for _names, _method in _METHODS.items():
    converts(*_names.split())(functools.partial(_interpolate, replace(_method, reciprocal=True)))


@converts("grid_sampler", "grid_sampler_2d", "grid_sampler_3d")
def _grid_sampler(
    bb: Builder, input: Tensor, grid: Tensor, mode: int, padding: int, align_corners: bool
) -> Tensor:
    modes, paddings = ("linear", "nearest", "cubic"), ("zeros", "border", "reflection")
    return grid_sample(bb, input, grid, modes[mode], paddings[padding], align_corners)


@converts("pixel_shuffle")
def _pixel_shuffle(bb: Builder, input: Tensor, upscale_factor: int) -> Tensor:
    return depth_to_space(bb, input, upscale_factor, mode="CRD")


@converts("pixel_unshuffle")
def _pixel_unshuffle(bb: Builder, input: Tensor, downscale_factor: int) -> Tensor:
    return space_to_depth(bb, input, downscale_factor, mode="CRD")
