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
"""Operators that resize, sample or rearrange images, and that pick among boxes."""

import functools
import math
from collections.abc import Callable, Sequence

from tvm.relax import Expr, op

from ...lowering import (
    Builder,
    Int,
    cast,
    conform,
    constant,
    dims,
    dtype_of,
    from_scalars,
    integer,
    rank,
    rearrange,
    require_all,
    sampling,
    scalars,
)
from ...lowering.axes import checked_axes
from ...lowering.broadcasting import broadcast_to, matmul
from ...lowering.creation import full, iota
from ...lowering.numeric import like
from ...lowering.reshaping import concat, regrouped, stack
from ...lowering.resize import Method, Target, resize
from ...lowering.slicing import select, split_evenly
from ...lowering.suppression import non_max_suppression
from ..operands import choice, shape_of_rank, vector
from ..registry import operator


def _given(bb: Builder, x: Expr | None) -> Expr | None:
    """Before opset 13, an operand of Resize was left out by making it empty."""
    return None if x is None or scalars.same(scalars.product(dims(bb, x)), 0) else x


def _elements(bb: Builder, x: Expr, count: int, what: str) -> list[Expr]:
    x = conform(bb, cast(bb, x, "float32"), [count], f"its {what} must have {count} elements")
    return [select(bb, x, 0, index) for index in range(count)]


def _scaled(bb: Builder, size: Int, scale: Expr, offset: float = 0) -> Int:
    """``floor(size * scale + offset)``, in float32 as onnxruntime computes it."""
    fixed = constant(bb, scale)
    if fixed is not None and not offset and math.frexp(fixed)[0] == 0.5 and fixed < 1:
        return scalars.floordiv(size, int(1 / fixed))
    if fixed is not None and float(fixed).is_integer():
        return scalars.simplify(size * int(fixed))
    product = op.multiply(from_scalars(bb, size, "float32"), scale)
    result = integer(bb, cast(bb, op.add(product, like(scale, offset)), "int64"))
    bb.require(result >= 0, "a scale is negative")
    return bb.named_size(result)


@operator("Resize", settings=["roi", "scales"])
def _resize(
    bb: Builder,
    x: Expr,
    roi: Expr | None = None,
    scales: Expr | None = None,
    sizes: Expr | None = None,
    *,
    antialias: int = 0,
    axes: Sequence[int] | None = None,
    coordinate_transformation_mode: str = "half_pixel",
    cubic_coeff_a: float = -0.75,
    exclude_outside: int = 0,
    extrapolation_value: float = 0.0,
    keep_aspect_ratio_policy: str = "stretch",
    mode: str = "nearest",
    nearest_mode: str = "round_prefer_floor",
    opset: int,
) -> Expr:
    if opset < 11 and scales is None and sizes is None:
        return _upsample(bb, x, roi, mode=mode)
    shape = dims(bb, x)
    positions = checked_axes(bb, axes or range(len(shape)), len(shape))
    count, old = len(positions), [shape[axis] for axis in positions]
    scales, sizes = _given(bb, scales), _given(bb, sizes)
    if sizes is not None and (scales is None or not scalars.is_static(*dims(bb, scales))):
        new = vector(bb, sizes, "sizes", count)
        targets = _sized(bb, old, new, keep_aspect_ratio_policy)
    elif scales is not None:
        factors = _elements(bb, scales, count, "scales")
        targets = [Target(_scaled(bb, size, scale), scale) for size, scale in zip(old, factors)]
    else:
        raise ValueError("it needs scales or sizes")
    if coordinate_transformation_mode == "tf_crop_and_resize" and _given(bb, roi) is not None:
        ends = _elements(bb, roi, 2 * count, "roi")
        targets = [t._replace(start=a, end=b) for t, a, b in zip(targets, ends, ends[count:])]
    method = Method(
        mode,
        coordinate_transformation_mode,
        nearest_mode,
        cubic_coeff_a,
        bool(exclude_outside),
        bool(antialias),
        extrapolation_value,
    )
    return resize(bb, x, dict(zip(positions, targets)), method)


def _sized(bb: Builder, old: list[Int], new: list[Int], policy: str) -> list[Target]:
    policies = {"stretch": None, "not_larger": op.minimum, "not_smaller": op.maximum}
    pick = choice(policies, policy, "keep_aspect_ratio_policy")
    if pick is None:
        return [Target(size) for size in new]
    ratios = (op.divide(*(from_scalars(bb, n, "float32") for n in pair)) for pair in zip(new, old))
    scale = bb.emit(functools.reduce(pick, ratios))
    return [Target(_scaled(bb, size, scale, 0.5), scale) for size in old]


@operator("Upsample", settings=["scales"])
def _upsample(bb: Builder, x: Expr, scales: Expr, *, mode: str = "nearest") -> Expr:
    factors = _elements(bb, scales, rank(bb, x), "scales")
    targets = [Target(_scaled(bb, size, scale), scale) for size, scale in zip(dims(bb, x), factors)]
    # These old operators round down where they enlarge, and up where they shrink.
    fixed = constant(bb, scales)
    for axis, target in enumerate(targets):
        if mode == "nearest" and fixed is not None and fixed[axis] < 1:
            x = resize(bb, x, {axis: target}, Method(mode, "asymmetric", "ceil"))
            targets[axis] = Target(target.size)
    if mode == "nearest" and fixed is None:
        require_all(bb, op.greater_equal(scales, like(scales, 1)), "a run-time scale is below 1")
    return resize(bb, x, dict(enumerate(targets)), Method(mode, "asymmetric", "floor"))


@operator("GridSample")
def _grid_sample(
    bb: Builder,
    x: Expr,
    grid: Expr,
    *,
    align_corners: int = 0,
    mode: str = "linear",
    padding_mode: str = "zeros",
) -> Expr:
    method = mode.removeprefix("bi")
    return sampling.grid_sample(bb, x, grid, method, padding_mode, bool(align_corners))


@operator("AffineGrid")
def _affine_grid(bb: Builder, theta: Expr, size: Expr, *, align_corners: int = 0) -> Expr:
    spatial = vector(bb, size, "size")[2:]
    if len(spatial) not in (2, 3):
        raise ValueError("AffineGrid expects size to be [N,C,H,W] (2D) or [N,C,D,H,W] (3D)")
    batch, dtype, count = dims(bb, theta)[0], dtype_of(theta), len(spatial)
    theta = conform(bb, theta, [batch, count, count + 1], "theta does not fit the size")
    if scalars.is_static(batch, *spatial) and min(spatial) > 1:
        grid = op.image.affine_grid(theta, tuple(spatial), bool(align_corners))
        return op.permute_dims(grid, [0, *range(2, count + 2), 1])
    columns = [full(bb, spatial, 1, dtype)]
    spatial = dims(bb, columns[0])
    for axis, length in enumerate(spatial):
        steps = op.multiply(iota(bb, length, dtype), like(theta, 2))
        span = scalars.maximum(length - 1, 1) if align_corners else length
        line = (steps + like(theta, 1 - align_corners)) / from_scalars(bb, span, dtype)
        line = regrouped(bb, line - like(theta, 1), [length] + [1] * (count - axis - 1))
        columns.insert(0, broadcast_to(bb, line, spatial))
    points = regrouped(bb, stack(bb, columns, -1), [scalars.product(spatial), count + 1])
    moved = matmul(bb, points, op.permute_dims(theta, [0, 2, 1]))
    return regrouped(bb, moved, [batch, *spatial, count])


def _blocks(
    function: Callable[..., Expr], bb: Builder, x: Expr, *, blocksize: int, mode: str = "DCR"
) -> Expr:
    shape_of_rank(bb, x, 4, "input")
    return function(bb, x, blocksize, mode=choice({"DCR": "DCR", "CRD": "CRD"}, mode, "mode"))


operator("DepthToSpace")(functools.partial(_blocks, rearrange.depth_to_space))
operator("SpaceToDepth")(functools.partial(_blocks, rearrange.space_to_depth))


@operator("NonMaxSuppression", settings=["iou_threshold", "score_threshold"])
def _non_max_suppression(
    bb: Builder,
    boxes: Expr,
    scores: Expr,
    limit: Expr | None = None,
    iou_threshold: Expr | None = None,
    score_threshold: Expr | None = None,
    *,
    center_point_box: int = 0,
) -> Expr:
    if center_point_box:
        centers, sizes = split_evenly(bb, boxes, 2, 2)
        half = bb.emit(op.multiply(sizes, like(boxes, 0.5)))
        boxes = concat(bb, [op.subtract(centers, half), op.add(centers, half)], 2)
    most = 0 if limit is None else limit
    overlap = 0.0 if iou_threshold is None else iou_threshold
    least = -math.inf if score_threshold is None else score_threshold
    return non_max_suppression(bb, boxes, scores, most, overlap, least)[0]
