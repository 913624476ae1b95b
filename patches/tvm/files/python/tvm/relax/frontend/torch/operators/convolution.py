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
"""Convolutions, with or without a batch axis."""

from collections.abc import Callable
from typing import Any

from tvm import relax

from ...lowering import cast, dims, dtype_of, scalars, windows
from ...lowering.numeric import widened
from ...lowering.reshaping import reshape
from ...lowering.transposed_conv import conv_transpose
from ..builder import Builder
from ..operands import Ints, Tensor, per_axis
from ..registry import converts
from .products import accumulator_type

op = relax.op


def batched(bb: Builder, x: Tensor, spatial: int, function: Callable[[Tensor], Tensor]) -> Tensor:
    """Apply a function of [batch, channels, ...] to a tensor that may lack the batch."""
    if x.ty.ndim != spatial + 1:
        return function(x)
    return bb.emit(op.squeeze(function(bb.emit(op.expand_dims(x, 0))), [0]))


def require_a_window(bb: Builder, result: Tensor) -> Tensor:
    """PyTorch refuses an input that is too small for one window."""
    filled = scalars.all_of(*(size > 0 for size in dims(bb, result)[2:]))
    bb.require(filled, "the window is larger than the padded input")
    return result


def _with_bias(bb: Builder, y: Tensor, bias: Tensor | None, dtype: str) -> Tensor:
    if bias is not None:
        shape = [1, dims(bb, y)[1], *[1] * (y.ty.ndim - 2)]
        y = op.add(y, reshape(bb, cast(bb, bias, dtype_of(y)), shape))
    return cast(bb, y, dtype)


@converts("conv1d", "conv2d", "conv3d")
def _conv(
    bb: Builder,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Ints = 1,
    padding: Ints | str = 0,
    dilation: Ints = 1,
    groups: int = 1,
) -> Tensor:
    spatial = weight.ty.ndim - 2
    pads = padding if isinstance(padding, str) else [(n, n) for n in per_axis(bb, padding, spatial)]

    def convolve(x: Tensor) -> Tensor:
        y = windows.conv(
            bb,
            x,
            weight,
            strides=per_axis(bb, stride, spatial),
            dilations=per_axis(bb, dilation, spatial),
            padding=pads,
            groups=groups,
            out_dtype=accumulator_type(x),
        )
        return _with_bias(bb, require_a_window(bb, y), bias, dtype_of(x))

    return batched(bb, input, spatial, convolve)


@converts("conv_transpose1d", "conv_transpose2d", "conv_transpose3d")
def _conv_transpose(
    bb: Builder,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Ints = 1,
    padding: Ints = 0,
    output_padding: Ints = 0,
    groups: int = 1,
    dilation: Ints = 1,
) -> Tensor:
    spatial = weight.ty.ndim - 2

    def convolve(x: Tensor) -> Tensor:
        y = conv_transpose(
            bb,
            widened(bb, x),
            widened(bb, weight),
            strides=per_axis(bb, stride, spatial),
            dilations=per_axis(bb, dilation, spatial),
            crops=[(n, n) for n in per_axis(bb, padding, spatial)],
            output_padding=per_axis(bb, output_padding, spatial),
            groups=groups,
            out_dtype=accumulator_type(x),
        )
        return _with_bias(bb, require_a_window(bb, y), bias, dtype_of(x))

    return batched(bb, input, spatial, convolve)


@converts("convolution", "_convolution")
def _convolution(bb: Builder, *args: Any) -> Tensor:
    *tensors, stride, padding, dilation, transposed, output_padding, groups = args[:9]
    x, weight, bias = tensors
    if transposed:
        return _conv_transpose(
            bb, x, weight, bias, stride, padding, output_padding, groups, dilation
        )
    return _conv(bb, x, weight, bias, stride, padding, dilation, groups)


converts("_convolution_mode")(_conv)
