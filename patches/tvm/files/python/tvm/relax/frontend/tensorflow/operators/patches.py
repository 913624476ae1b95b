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
"""Operators that need each element of a sliding window."""

from __future__ import annotations

from typing import Any

from tvm.relax import Expr, op

from ...lowering import Builder, cast, conform, dims, dtype_of, from_scalars, scalars
from ...lowering.creation import full
from ...lowering.numeric import finite_limits, like
from ...lowering.reshaping import reshape
from ...lowering.unfolding import peak_positions, unfold
from ...lowering.windows import default_layout, pool
from ..graph import Node
from ..registry import operator
from .convolution import padding_of, spatial_steps


def _window(node: Node, count: int) -> dict[str, Any]:
    """How a node's window moves over `count` axes, as the lowering takes it."""
    layout = default_layout(count, channels_last=True)
    return {
        "strides": spatial_steps(node.attrs["strides"], layout),
        "dilations": spatial_steps(node.attrs.get("rates", [1] * len(layout)), layout),
        "padding": padding_of(node.attrs, layout),
        "layout": layout,
    }


def _kernel(sizes: list[int]) -> list[int]:
    return spatial_steps(sizes, default_layout(len(sizes) - 2, channels_last=True))


@operator("ExtractImagePatches", "ExtractVolumePatches")
def _extract_patches(bb: Builder, x: Expr, *, node: Node, ksizes: list[int]) -> Expr:
    windows = unfold(bb, x, _kernel(ksizes), **_window(node, len(ksizes) - 2))
    shape, outer = dims(bb, windows), len(ksizes) - 1
    return reshape(bb, windows, [*shape[:outer], scalars.product(shape[outer:])])


@operator("Dilation2D")
def _dilation(bb: Builder, x: Expr, weight: Expr, *, node: Node) -> Expr:
    _, height, width, channels = dims(bb, x)
    kernel, dtype = dims(bb, weight)[:2], dtype_of(x)
    weight = conform(bb, weight, [*kernel, channels], "the filter has other channels")
    everywhere, window = full(bb, [1, height, width, 1], True, "bool"), _window(node, 2)
    values, is_inside = (unfold(bb, image, kernel, **window) for image in (x, everywhere))
    return op.max(
        op.where(is_inside, op.add(values, weight), like(x, finite_limits(dtype)[0])), [3, 4]
    )


@operator("MaxPoolWithArgmax")
def _max_pool_with_argmax(
    bb: Builder,
    x: Expr,
    *,
    node: Node,
    ksize: list[int],
    include_batch_in_index: bool,
    Targmax: str,
) -> list[Expr]:
    kernel, window = _kernel(ksize), _window(node, 2)
    peaks = pool(bb, x, "max", kernel, **window)
    positions = peak_positions(bb, x, peaks, kernel, **window)
    if not include_batch_in_index:
        image_size = scalars.maximum(scalars.product(dims(bb, x)[1:]), 1)
        positions = op.floor_mod(positions, from_scalars(bb, image_size))
    return [peaks, cast(bb, positions, Targmax)]
