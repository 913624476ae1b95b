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
"""Transposed convolutions, which TensorFlow writes as the gradient of a convolution."""

from __future__ import annotations

from tvm.relax import Expr

from ...lowering import Builder, conform, dims, ints, scalars
from ...lowering.padding import Pads
from ...lowering.reshaping import permuted, reshape
from ...lowering.transposed_conv import conv_transpose, full_size
from ...lowering.windows import default_layout
from ..graph import Node
from ..registry import operator
from .convolution import padding_of, spatial, spatial_steps


def _relayout(bb: Builder, x: Expr, old: str, new: str) -> Expr:
    return permuted(bb, x, [old.index(axis) for axis in new])


@operator("Conv2DBackpropInput", "Conv3DBackpropInputV2", "DepthwiseConv2dNativeBackpropInput")
def _conv_transpose(
    bb: Builder, shape: Expr, weight: Expr, x: Expr, *, node: Node, data_format: str
) -> Expr:
    *kernel, outputs, inputs = dims(bb, weight)
    if node.op.startswith("Depthwise"):
        outputs, inputs = 1, outputs * inputs
        weight = reshape(bb, weight, [*kernel, outputs, inputs])
    layout = default_layout(len(kernel))
    x, wanted = _relayout(bb, x, data_format, layout), ints(bb, shape)
    # The shape may leave out the batch and the channels.
    batch, channels, sizes = dims(bb, x)[0], outputs, wanted
    if len(wanted) != len(kernel):
        batch, channels = wanted[0], wanted[data_format.index("C")]
        sizes = spatial(wanted, data_format)
    groups = max(channels // outputs, 1) if scalars.is_static(channels, outputs) else 1

    strides, dilations = (
        spatial_steps(node.attrs[k], data_format) for k in ("strides", "dilations")
    )
    padding, crops = padding_of(node.attrs, data_format), []
    pairs: Pads = [(0, 0)] * len(kernel) if isinstance(padding, str) else padding
    for axis, (given, size, stride) in enumerate(zip(dims(bb, x)[2:], sizes, strides)):
        excess = scalars.simplify(full_size(given, kernel[axis], stride, dilations[axis]) - size)
        if padding == "same":
            before = scalars.floordiv(scalars.maximum(excess, 0), 2)
            fits = scalars.equal(scalars.ceildiv(size, stride), given)
        else:
            before, after = pairs[axis]
            fits = scalars.all_of(excess <= before + after, excess > before + after - stride)
        bb.require(fits, "a convolution of the output's shape would not give the input's")
        crops.append((before, scalars.simplify(excess - before)))

    weight = _relayout(bb, weight, layout[2:] + "OI", "IO" + layout[2:])
    y = conv_transpose(
        bb, x, weight, strides=strides, dilations=dilations, crops=crops, groups=groups
    )
    y = conform(bb, y, [batch, channels, *dims(bb, y)[2:]], "the output's shape does not fit")
    return _relayout(bb, y, layout, data_format)
