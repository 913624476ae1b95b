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
"""Convolution and pooling, in the layout that the graph has."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from tvm.relax import Expr, op

from ...lowering import Builder, cast, conform, dims, dtype_of, rank, scalars
from ...lowering.numeric import widened
from ...lowering.reshaping import reshape
from ...lowering.windows import Padding, conv, default_layout, pool
from ..graph import Node
from ..operands import fixed_ints, int_pairs
from ..registry import operator

_Item = TypeVar("_Item")


def spatial(values: Sequence[_Item], layout: str) -> list[_Item]:
    """Of one value for each axis, those of the spatial axes."""
    if len(values) != len(layout):
        raise ValueError(f"{list(values)} does not have one entry for each axis of {layout}")
    return [value for value, axis in zip(values, layout) if axis not in "NC"]


def spatial_steps(values: Sequence[int], layout: str) -> list[int]:
    """Strides, dilations or window sizes, which must be 1 for the batch and the channels."""
    if any(value != 1 for value, axis in zip(values, layout) if axis in "NC"):
        raise ValueError(f"a window over the batch or the channels is not supported: {values}")
    return spatial(values, layout)


def padding_of(attrs: dict[str, Any], layout: str) -> Padding:
    """A node's padding, as the lowering takes it."""
    if attrs["padding"] != "EXPLICIT":
        return attrs["padding"].lower()
    amounts = attrs["explicit_paddings"]
    return spatial(list(zip(amounts[::2], amounts[1::2])), layout)


def _convolve(
    bb: Builder, x: Expr, weight: Expr, layout: str, depthwise: bool, **window: Any
) -> Expr:
    *kernel, inputs, outputs = dims(bb, weight)
    channels = dims(bb, x)[layout.index("C")]
    if depthwise:
        groups = inputs if scalars.is_static(inputs) else channels
        if not scalars.is_static(groups):
            raise ValueError("the number of channels of a depthwise convolution must be known")
        weight = conform(bb, weight, [*kernel, groups, outputs], "the filter has other channels")
        weight = reshape(bb, weight, [*kernel, 1, groups * outputs])
    else:
        # Where the channels are unknown, one group is assumed, and the run checks it.
        groups = max(channels // inputs, 1) if scalars.is_static(channels, inputs) and inputs else 1
    kernel_layout = "DHW"[-len(kernel) :] + "IO"
    return conv(
        bb, x, weight, groups=groups, data_layout=layout, kernel_layout=kernel_layout, **window
    )


@operator("Conv2D", "Conv3D", "DepthwiseConv2dNative")
def _conv(bb: Builder, x: Expr, weight: Expr, *, node: Node, data_format: str) -> Expr:
    *batch, first = dims(bb, x)[: rank(bb, x) - len(data_format) + 1]
    if batch:
        x = reshape(bb, x, [scalars.product([*batch, first]), *dims(bb, x)[len(batch) + 1 :]])
    y = _convolve(
        bb,
        x,
        weight,
        data_format,
        node.op == "DepthwiseConv2dNative",
        strides=spatial_steps(node.attrs["strides"], data_format),
        dilations=spatial_steps(node.attrs["dilations"] or [1] * len(data_format), data_format),
        padding=padding_of(node.attrs, data_format),
    )
    return reshape(bb, y, [*batch, first, *dims(bb, y)[1:]]) if batch else y


@operator("Conv")
def _any_conv(bb: Builder, x: Expr, weight: Expr, *, node: Node, data_format: str) -> Expr:
    count = rank(bb, weight) - 2
    return _conv(bb, x, weight, node=node, data_format=default_layout(count, "LAST" in data_format))


@operator("DilatedConvolution")
def _dilated_convolution(
    bb: Builder,
    x: Expr,
    weight: Expr,
    paddings: Expr,
    crops: Expr,
    *,
    dilation: list[int],
    depthwise: bool,
) -> Expr:
    """SpaceToBatchND, a convolution and BatchToSpaceND, as ``fold_dilations`` leaves them."""
    count, shape = len(dilation), dims(bb, weight)
    if len(shape) > count + 2:
        weight = bb.emit(
            op.squeeze(conform(bb, weight, [1, *shape[1:]], "the filter is too high"), 0)
        )
    pads, cuts = int_pairs(bb, paddings, count), int_pairs(bb, crops, count)
    for size, pair, step in zip(dims(bb, x)[1:], pads, dilation):
        divides = scalars.equal(scalars.floormod(size + sum(pair), step), 0)
        bb.require(divides, "the padded size is not a multiple of the block")
    # A crop of the result undoes as much padding; with TensorFlow's amounts a constant is left.
    padding = [[scalars.simplify(p - c) for p, c in zip(*pairs)] for pairs in zip(pads, cuts)]
    layout = default_layout(count, channels_last=True)
    return _convolve(bb, x, weight, layout, depthwise, dilations=dilation, padding=padding)


def _pool(bb: Builder, x: Expr, node: Node, window: list[int], strides: list[int]) -> Expr:
    layout = node.attrs["data_format"]
    result = pool(
        bb,
        widened(bb, x),
        "max" if node.op.startswith("Max") else "avg",
        spatial_steps(window, layout),
        strides=spatial_steps(strides, layout),
        padding=padding_of(node.attrs, layout),
        layout=layout,
    )
    return cast(bb, result, dtype_of(x))


@operator("AvgPool", "AvgPool3D", "MaxPool", "MaxPool3D")
def _fixed_pool(bb: Builder, x: Expr, *, node: Node, ksize: list[int], strides: list[int]) -> Expr:
    is_across_channels = node.attrs["data_format"] == "NHWC" and ksize[3] > 1
    if node.op == "MaxPool" and is_across_channels and ksize == strides == [1, 1, 1, ksize[3]]:
        *outer, channels = dims(bb, x)
        return op.max(reshape(bb, x, [*outer, scalars.floordiv(channels, ksize[3]), ksize[3]]), -1)
    return _pool(bb, x, node, ksize, strides)


@operator("MaxPoolV2")
def _max_pool_v2(bb: Builder, x: Expr, window: Expr, strides: Expr, *, node: Node) -> Expr:
    return _pool(bb, x, node, fixed_ints(bb, window, "window"), fixed_ints(bb, strides, "strides"))
