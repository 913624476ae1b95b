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
"""Convolutions."""

from collections.abc import Sequence
from operator import mul
from typing import Any

from tvm.relax import Expr, op

from ...lowering import Builder, conform, dims, scalars, windows
from ...lowering.transposed_conv import conv_transpose, full_size
from ..registry import operator
from ..windows import window_padding


def _with_kernel(bb: Builder, weight: Expr, kernel_shape: Sequence[int] | None) -> Expr:
    shape = dims(bb, weight)
    shape[2:] = kernel_shape or shape[2:]
    return conform(bb, weight, shape, "the weights do not fit the kernel_shape")


def add_bias(bb: Builder, x: Expr, bias: Expr | None) -> Expr:
    """Add a vector, if there is one, along the channels."""
    if bias is None:
        return x
    _, channels, *spatial = dims(bb, x)
    bias = conform(bb, bias, [channels], "the bias does not fit the output's channels")
    return op.add(x, op.reshape(bias, [1, channels] + [1] * len(spatial)))


@operator("Conv")
def convolve(
    bb: Builder,
    x: Expr,
    weight: Expr,
    bias: Expr | None = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Sequence[int] | None = None,
    group: int = 1,
    kernel_shape: Sequence[int] | None = None,
    pads: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
) -> Expr:
    """The operator Conv."""
    weight = _with_kernel(bb, weight, kernel_shape)
    padding = window_padding(auto_pad, pads, len(dims(bb, weight)) - 2)
    result = windows.conv(
        bb, x, weight, strides=strides, dilations=dilations, padding=padding, groups=group
    )
    return add_bias(bb, result, bias)


@operator("ConvTranspose")
def _conv_transpose(
    bb: Builder,
    x: Expr,
    weight: Expr,
    bias: Expr | None = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Sequence[int] | None = None,
    group: int = 1,
    kernel_shape: Sequence[int] | None = None,
    output_padding: Sequence[int] | None = None,
    output_shape: Sequence[int] | None = None,
    pads: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
) -> Expr:
    weight = _with_kernel(bb, weight, kernel_shape)
    sizes, kernel = dims(bb, x)[2:], dims(bb, weight)[2:]
    ones = [1] * len(sizes)
    strides, dilations = strides or ones, dilations or ones
    padding = window_padding(auto_pad, pads, len(sizes))
    crops = None if isinstance(padding, str) else padding
    if output_shape or padding in ("same", "same_lower"):
        wanted = output_shape[-len(sizes) :] if output_shape else map(mul, sizes, strides)
        whole = map(full_size, sizes, kernel, strides, dilations)
        crops = []
        for size, more, target in zip(whole, output_padding or [0] * len(sizes), wanted):
            surplus = scalars.simplify(size + more - target)
            excess = scalars.maximum(surplus, 0)
            before = scalars.floordiv(excess + int(padding != "same"), 2)
            crops.append((before, (surplus if output_shape else excess) - before))
    options: Any = {"strides": strides, "dilations": dilations, "output_padding": output_padding}
    return add_bias(bb, conv_transpose(bb, x, weight, crops=crops, groups=group, **options), bias)
