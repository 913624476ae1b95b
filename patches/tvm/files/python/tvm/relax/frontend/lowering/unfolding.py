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

import math
from collections.abc import Sequence

from tvm import relax, te, tirx

from . import scalars
from .builder import Builder
from .creation import compute
from .scalars import Int
from .values import as_tensor, dims
from .windows import Padding, padded, require_room, spatial_axes


def unfold(
    bb: Builder,
    x: relax.Expr,
    kernel: Sequence[Int],
    strides: Sequence[int],
    dilations: Sequence[int],
    padding: Padding,
    layout: str,
) -> relax.Expr:
    """The elements of every window, padded with zeros.

    The window's axes go between the channels and the spatial axes, which count the windows.
    """
    x, shape = as_tensor(bb, x), dims(bb, x)
    axes = spatial_axes(shape, layout, kernel, strides, dilations, padding)
    require_room(bb, axes)
    for axis in axes:
        shape[axis.position] = scalars.floordiv(axis.slack + axis.stride, axis.stride)
    first = len(shape) - 1 if layout.endswith("C") else 2

    def element(index: list[Int], data: te.Tensor) -> tirx.Expr:
        source = index[:first] + index[first + len(axes) :]
        for axis, tap, dilation in zip(axes, index[first:], dilations):
            source[axis.position] = source[axis.position] * axis.stride + tap * dilation
        return data(*source)

    shape[first:first] = kernel
    return compute(bb, "unfold", shape, element, padded(bb, x, axes))


def peak_positions(
    bb: Builder,
    x: relax.Expr,
    peaks: relax.Expr,
    kernel: Sequence[int],
    strides: Sequence[int],
    dilations: Sequence[int],
    padding: Padding,
    layout: str,
) -> relax.Expr:
    """The row-major position in ``x`` of each window's first maximum, given the maxima."""
    x, peaks = as_tensor(bb, x), as_tensor(bb, peaks)
    axes = spatial_axes(dims(bb, x), layout, kernel, strides, dilations, padding)
    nowhere = tirx.max_value("int64")

    def element(
        index: list[Int], data: te.Tensor, largest: te.Tensor, starts: list[Int]
    ) -> tirx.Expr:
        source, taps = list(index), [te.reduce_axis((0, scalars.to_expr(n))) for n in kernel]
        for axis, tap, dilation, start in zip(axes, taps, dilations, starts):
            source[axis.position] = index[axis.position] * axis.stride + tap * dilation - start
        inside = tirx.all(*(tirx.all(i >= 0, i < size) for i, size in zip(source, data.shape)))
        is_peak = tirx.any(data(*source) >= largest(*index), tirx.isnan(data(*source)))
        position = sum(i * math.prod(data.shape[k + 1 :]) for k, i in enumerate(source))
        found = tirx.Select(is_peak, position, nowhere)
        return te.min(tirx.if_then_else(inside, found, nowhere), taps)

    starts = [axis.before for axis in axes]
    return compute(bb, "peak_positions", dims(bb, peaks), element, x, peaks, starts)
