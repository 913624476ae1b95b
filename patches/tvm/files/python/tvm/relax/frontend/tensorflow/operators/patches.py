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

import numpy as np

from tvm import te
from tvm.relax import Expr, op

from ...lowering import Builder, Int, cast, conform, const, dims, dtype_of, scalars
from ...lowering.broadcasting import elementwise
from ...lowering.creation import full, iota
from ...lowering.numeric import like, type_limits
from ...lowering.padding import pad
from ...lowering.reshaping import reshape
from ...lowering.windows import default_layout, same_padding
from ..graph import Node
from ..operands import compute, finite_limits
from ..registry import operator
from .convolution import spatial_steps


def _windows(bb: Builder, x: Expr, kernel: list[Int], node: Node, fill: float = 0) -> Expr:
    """The windows of a channels-last tensor, as ``[batch, *positions, *kernel, channels]``."""
    count = len(kernel)
    layout = default_layout(count, channels_last=True)
    strides = spatial_steps(node.attrs["strides"], layout)
    rates = spatial_steps(node.attrs.get("rates", [1] * len(layout)), layout)
    reaches = [(size - 1) * rate + 1 for size, rate in zip(kernel, rates)]
    if node.attrs["padding"] == "SAME":
        pads = map(same_padding, dims(bb, x)[1:], reaches, strides)
        x = pad(bb, x, [(0, 0), *pads, (0, 0)], value=fill)
    batch, *sizes, channels = dims(bb, x)
    positions = [
        scalars.floordiv(size - reach + stride, stride)
        for size, reach, stride in zip(sizes, reaches, strides, strict=True)
    ]
    bb.require(scalars.all_of(*(n >= 0 for n in positions)), "the window is larger than the input")

    def element(index: list[Int], data: te.Tensor) -> Any:
        terms = zip(index[1:], strides, index[1 + count :], rates)
        return data(index[0], *(at * stride + k * rate for at, stride, k, rate in terms), index[-1])

    return compute(bb, "windows", [batch, *positions, *kernel, channels], element, x)


def _kernel(sizes: list[int]) -> list[Int]:
    return spatial_steps(sizes, default_layout(len(sizes) - 2, channels_last=True))


@operator("ExtractImagePatches", "ExtractVolumePatches")
def _extract_patches(bb: Builder, x: Expr, *, node: Node, ksizes: list[int]) -> Expr:
    windows = _windows(bb, x, _kernel(ksizes), node)
    shape, outer = dims(bb, windows), len(ksizes) - 1
    return reshape(bb, windows, [*shape[:outer], scalars.product(shape[outer:])])


@operator("Dilation2D")
def _dilation(bb: Builder, x: Expr, weight: Expr, *, node: Node) -> Expr:
    _, height, width, channels = dims(bb, x)
    kernel, dtype = dims(bb, weight)[:2], dtype_of(x)
    weight = conform(bb, weight, [*kernel, channels], "the filter has other channels")
    is_inside = _windows(bb, full(bb, [1, height, width, 1], True, "bool"), kernel, node)
    lowest = like(x, finite_limits(dtype)[0])
    return op.max(
        op.where(is_inside, op.add(_windows(bb, x, kernel, node), weight), lowest), [3, 4]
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
    shape, kernel, nowhere = dims(bb, x), _kernel(ksize), np.iinfo("int64").max
    counted = shape if include_batch_in_index else [1, *shape[1:]]
    positions = reshape(bb, iota(bb, scalars.product(counted)), counted)
    values = _windows(bb, x, kernel, node, type_limits(dtype_of(x))[0])
    largest = bb.emit(op.max(values, [3, 4], keepdims=True))
    places = _windows(bb, positions, kernel, node, nowhere)
    candidates = elementwise(bb, op.where, op.less(values, largest), const(nowhere), places)
    return [op.squeeze(largest, [3, 4]), cast(bb, op.min(candidates, [3, 4]), Targmax)]
