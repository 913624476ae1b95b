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
"""The transposed convolution, over axes whose sizes may be known only at run time."""

import functools
from collections.abc import Sequence

from tvm import relax

from . import scalars
from .builder import Builder
from .padding import Pads, pad
from .scalars import Int
from .values import as_tensor, conform, dims
from .windows import default_layout


def full_size(size: Int, kernel: Int, stride: int, dilation: int = 1) -> Int:
    """The size of an axis of the result, before any crop."""
    return scalars.simplify((size - 1) * stride + (kernel - 1) * dilation + 1)


def conv_transpose(
    bb: Builder,
    x: relax.Expr,
    weight: relax.Expr,
    *,
    strides: Sequence[int] | None = None,
    dilations: Sequence[int] | None = None,
    crops: Pads | None = None,
    output_padding: Sequence[int] | None = None,
    groups: int = 1,
    out_dtype: str | None = None,
) -> relax.Expr:
    """A transposed convolution over 1 to 3 axes, in the layouts "NCHW" and "IOHW".

    Each axis has its :func:`full_size` plus ``output_padding``, less its ``(before, after)`` in
    ``crops``. A negative crop adds zeros.
    """
    x, weight = as_tensor(bb, x), as_tensor(bb, weight)
    shape, weight_shape = dims(bb, x), dims(bb, weight)
    spatial = len(shape) - 2
    strides, dilations = list(strides or [1] * spatial), list(dilations or [1] * spatial)
    crops, extra = crops or [(0, 0)] * spatial, list(output_padding or [0] * spatial)
    lengths = {len(weight_shape) - 2, *map(len, (strides, dilations, crops, extra))}
    if lengths != {spatial} or not 1 <= spatial <= 3 or min(*strides, *dilations, groups) < 1:
        raise ValueError(f"cannot spread a tensor of shape {shape} by weights of {weight_shape}")
    channels = weight_shape[0]
    if groups > 1 and not scalars.is_static(channels):
        raise NotImplementedError("with groups, the weights need a fixed number of channels")
    x = conform(bb, x, [shape[0], channels, *shape[2:]], "the channels do not fit")
    bb.require(channels % groups < 1, "the groups do not divide the channels")
    bb.require(scalars.all_of(*(size > 0 for size in shape[2:])), "a spatial axis is empty")
    sizes = list(map(full_size, shape[2:], weight_shape[2:], strides, dilations))
    fits = (size + more >= sum(pair) for size, more, pair in zip(sizes, extra, crops))
    bb.require(scalars.all_of(*fits), "a crop is larger than its axis")

    amounts = [scalars.simplify(pair[side]) for side in (0, 1) for pair in crops]
    reaches = [(size - 1) * dilation for size, dilation in zip(weight_shape[2:], dilations)]
    is_plain = (
        scalars.is_static(*amounts, *reaches)
        and all(0 <= amount <= reach for amount, reach in zip(amounts, reaches * 2))
        and all(0 <= more < stride for more, stride in zip(extra, strides))
    )
    operator = functools.partial(
        getattr(relax.op.nn, f"conv{spatial}d_transpose"), out_dtype=out_dtype
    )
    layouts = default_layout(spatial), "IO" + default_layout(spatial)[2:]
    if is_plain:
        return bb.emit(operator(x, weight, strides, amounts, extra, dilations, groups, *layouts))
    none = [0] * spatial
    whole = operator(x, weight, strides, none * 2, none, dilations, groups, *layouts)
    pads = [(-before, more - after) for (before, after), more in zip(crops, extra)]
    return pad(bb, whole, [(0, 0), (0, 0), *pads])
