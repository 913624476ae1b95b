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
"""The deformable convolution, as a sampling followed by a matrix product."""

from collections.abc import Sequence
from typing import Any

from tvm import te, tirx
from tvm.relax import Expr, op

from ...lowering import Builder, Int, conform, scalars
from ...lowering.broadcasting import matmul
from ...lowering.reshaping import regrouped, reshape
from ...lowering.sampling import grid_sample
from ..operands import shape_of_rank
from ..registry import operator
from ..windows import window_padding
from .convolution import add_bias


@operator("DeformConv")
def _deform_conv(
    bb: Builder,
    x: Expr,
    weight: Expr,
    offset: Expr,
    bias: Expr | None = None,
    mask: Expr | None = None,
    *,
    dilations: Sequence[int] = (1, 1),
    group: int = 1,
    kernel_shape: Sequence[int] | None = None,
    offset_group: int = 1,
    pads: Sequence[int] | None = None,
    strides: Sequence[int] = (1, 1),
) -> Expr:
    batch, channels, *image = shape_of_rank(bb, x, 4, "input")
    filters, depth, *kernel = shape_of_rank(bb, weight, 4, "weight")
    padding: Any = window_padding("NOTSET", pads, 2)
    spatial = [
        bb.size((size + sum(pair) - (k - 1) * dilation - 1) // stride + 1)
        for size, pair, k, dilation, stride in zip(image, padding, kernel, dilations, strides)
    ]
    taps, points, planes = scalars.product(kernel), scalars.product(spatial), batch * offset_group
    shape = [batch, offset_group * taps * 2, *spatial]
    offset = conform(bb, offset, shape, "the offsets do not fit the output")
    geometry = [list(strides), list(dilations), [pair[0] for pair in padding]]
    grid = bb.emit_te(_grid, regrouped(bb, offset, [planes, *kernel, 2, *spatial]), geometry)
    samples = grid_sample(
        bb,
        reshape(bb, x, [planes, channels // offset_group, *image]),
        regrouped(bb, grid, [planes, taps, points, 2]),
        in_pixels=True,
    )
    if mask is not None:
        mask = conform(bb, mask, [batch, offset_group * taps, *spatial], "the mask does not fit")
        samples = op.multiply(samples, regrouped(bb, mask, [planes, 1, taps, points]))
    columns = reshape(bb, samples, [batch, group, depth * taps, points])
    product = matmul(bb, reshape(bb, weight, [group, filters // group, depth * taps]), columns)
    return add_bias(bb, regrouped(bb, product, [batch, filters, *spatial]), bias)


def _grid(offset: te.Tensor, geometry: list[list[Int]]) -> te.Tensor:
    """Where each tap of each window reads: the column, and then the row."""

    def element(plane: Int, ky: Int, kx: Int, y: Int, x: Int, side: Int) -> tirx.Expr:
        def coordinate(axis: int, tap: Int, index: Int) -> tirx.Expr:
            stride, dilation, before = (values[axis] for values in geometry)
            start = scalars.to_expr(index * stride + tap * dilation - before, offset.dtype)
            return start + offset(plane, ky, kx, axis, y, x)

        return tirx.Select(side > 0, coordinate(0, ky, y), coordinate(1, kx, x))

    return te.compute([*offset.shape[:3], *offset.shape[4:], 2], element, name="grid")
