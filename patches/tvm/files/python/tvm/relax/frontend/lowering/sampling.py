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
"""Sampling a tensor at positions that another tensor gives."""

import functools
import itertools
import operator

from tvm import relax, te, tirx

from . import scalars
from .builder import Builder
from .numeric import widened
from .padding import source_position
from .resize import filter_weight, to_index
from .values import as_tensor, cast, conform, dims, dtype_of

_OFFSETS = {"nearest": [0], "linear": [0, 1], "cubic": [-1, 0, 1, 2]}
# What relax.image.grid_sample has, by mode and rank.
_RELAX_METHODS = {
    **{("nearest", ndim): "nearest" for ndim in (4, 5)},
    **{("linear", ndim): "bilinear" for ndim in (4, 5)},
    ("cubic", 4): "bicubic",
}


def grid_sample(
    bb: Builder,
    x: relax.Expr,
    grid: relax.Expr,
    mode: str = "linear",
    padding: str = "zeros",
    align_corners: bool = False,
    in_pixels: bool = False,
) -> relax.Expr:
    """Sample ``x``, of the shape [batch, channels, ...], as PyTorch's function of this name does.

    The last axis of ``grid`` holds coordinates from -1 to 1, that of the last axis first. With
    ``in_pixels``, they count elements instead.
    ``mode`` is "nearest", "linear" or "cubic"; ``padding`` is "zeros", "border" or "reflection".
    """
    x, grid = as_tensor(bb, x), as_tensor(bb, grid)
    shape, points = dims(bb, x), dims(bb, grid)
    if mode not in _OFFSETS or padding not in ("zeros", "border", "reflection"):
        raise ValueError(f"cannot sample in mode {mode!r} with the padding {padding!r}")
    if len(shape) < 3 or len(points) != len(shape):
        raise ValueError(f"cannot sample a tensor of shape {shape} on a grid of shape {points}")
    grid = conform(bb, grid, [shape[0], *points[1:-1], len(shape) - 2], "the grid does not fit")
    bb.require(scalars.all_of(*(size > 0 for size in shape[2:])), "cannot sample an empty tensor")
    is_plain = scalars.is_static(*shape, *points) and dtype_of(x) == dtype_of(grid) == "float32"
    # Relax's operator would divide by zero to reflect in an axis of size 1.
    if is_plain and (mode, len(shape)) in _RELAX_METHODS and min(shape[2:]) > 1 and not in_pixels:
        planes = relax.op.permute_dims(grid, [0, len(shape) - 1, *range(1, len(shape) - 1)])
        method, layout = _RELAX_METHODS[mode, len(shape)], "NCHW" if len(shape) == 4 else "NCDHW"
        return bb.emit(
            relax.op.image.grid_sample(x, planes, method, layout, padding, align_corners)
        )
    exact = "float64" if dtype_of(x) == "float64" else "float32"
    operands = x if mode == "nearest" else cast(bb, x, exact), cast(bb, widened(bb, grid), exact)
    result = bb.emit_te(_grid_sample, *operands, mode, padding, align_corners, in_pixels)
    return cast(bb, result, dtype_of(x))


def _grid_sample(
    x: te.Tensor, grid: te.Tensor, mode: str, padding: str, align_corners: bool, in_pixels: bool
) -> te.Tensor:
    sizes = x.shape[2:]
    border = "edge" if padding != "reflection" else "reflect" if align_corners else "symmetric"

    def taps(coordinate: tirx.Expr, size: tirx.Expr) -> list[tuple[tirx.Expr, ...]]:
        """For each sample along one axis: its index, whether it is inside, and its share."""
        length = size.astype(grid.dtype)
        span = (coordinate + 1) * (length - 1) if align_corners else (coordinate + 1) * length - 1
        place = coordinate if in_pixels else span / 2
        if padding == "border" and mode != "cubic":
            place = tirx.max(tirx.min(place, length - 1), 0)
        base = tirx.nearbyint(place) if mode == "nearest" else tirx.floor(place)
        indices = [to_index(base) + offset for offset in _OFFSETS[mode]]
        return [
            (
                source_position(index, size, border),
                tirx.all(index >= 0, index < size),
                filter_weight(place - (base + offset), mode),
            )
            for index, offset in zip(indices, _OFFSETS[mode])
        ]

    def element(n: tirx.Expr, c: tirx.Expr, *point: tirx.Expr) -> tirx.Expr:
        axes = [taps(grid(n, *point, len(sizes) - 1 - k), size) for k, size in enumerate(sizes)]
        terms = []
        for corner in itertools.product(*axes):
            indices, inside, shares = zip(*corner)
            value = x(n, c, *indices)
            if padding == "zeros":
                value = tirx.Select(tirx.all(*inside), value, tirx.const(0, x.dtype))
            terms.append(functools.reduce(operator.mul, () if mode == "nearest" else shares, value))
        return functools.reduce(operator.add, terms)

    return te.compute([*x.shape[:2], *grid.shape[1:-1]], lambda *i: element(*i), name="sample")
