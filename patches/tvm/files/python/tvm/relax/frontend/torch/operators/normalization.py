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
"""Normalization layers. The running statistics are read, and never updated."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tvm import relax

from ...lowering import Int, cast, conform, const, dims, dtype_of, scalars
from ...lowering.creation import full
from ...lowering.numeric import like, widened
from ..builder import Builder
from ..operands import Ints, Tensor, to_ints
from ..registry import converts
from .shapes import reshaped

op = relax.op
_Optional = Tensor | None


def _affine(
    bb: Builder, x: Tensor, shape: Sequence[Int], weight: _Optional, bias: _Optional
) -> list[Tensor]:
    """The scale and the shift, which by default change nothing."""

    def operand(given: _Optional, default: int) -> Tensor:
        if given is not None:
            return conform(
                bb, cast(bb, given, dtype_of(x)), shape, "the weights do not fit the input"
            )
        if scalars.is_static(*shape):
            return const(np.full(shape, default), dtype_of(x))
        return full(bb, shape, default, dtype_of(x))

    return [operand(weight, 1), operand(bias, 0)]


def _with_last(
    bb: Builder, x: Tensor, normalized_shape: Ints
) -> tuple[Tensor, list[Int], list[int]]:
    """The tensor once its last sizes are checked, those sizes, and their axes."""
    sizes = to_ints(bb, normalized_shape)
    x = conform(bb, x, dims(bb, x)[: -len(sizes)] + sizes, "the input does not fit the layer")
    return x, sizes, list(range(-len(sizes), 0))


def _with_channels(bb: Builder, x: Tensor, *vectors: _Optional) -> Tensor:
    shape = dims(bb, x)
    shape[1] = next((dims(bb, v)[0] for v in vectors if v is not None), shape[1])
    return conform(bb, x, shape, "the input's channels do not fit the layer")


def _statistics(x: Tensor, axes: list[int], eps: float, keepdims: bool) -> tuple[Tensor, Tensor]:
    """The mean and the inverse of the standard deviation."""
    spread = op.add(op.variance(x, axes, keepdims), like(x, eps))
    return op.mean(x, axes, keepdims), op.rsqrt(spread)


@converts("layer_norm")
def _layer_norm(
    bb: Builder,
    input: Tensor,
    normalized_shape: Ints,
    weight: _Optional = None,
    bias: _Optional = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Tensor:
    x, sizes, axes = _with_last(bb, input, normalized_shape)
    return op.nn.layer_norm(x, *_affine(bb, x, sizes, weight, bias), axes, eps)


@converts("native_layer_norm")
def _native_layer_norm(
    bb: Builder,
    input: Tensor,
    normalized_shape: Ints,
    weight: _Optional,
    bias: _Optional,
    eps: float,
) -> tuple[Tensor, ...]:
    x, _, axes = _with_last(bb, input, normalized_shape)
    return _layer_norm(bb, x, normalized_shape, weight, bias, eps), *_statistics(x, axes, eps, True)


@converts("rms_norm")
def _rms_norm(
    bb: Builder, input: Tensor, normalized_shape: Ints, weight: _Optional = None, eps: Any = None
) -> Tensor:
    x, sizes, axes = _with_last(bb, widened(bb, input), normalized_shape)
    eps = float(np.finfo(dtype_of(x)).eps) if eps is None else eps
    return cast(
        bb, op.nn.rms_norm(x, _affine(bb, x, sizes, weight, None)[0], axes, eps), dtype_of(input)
    )


@converts("group_norm")
def _group_norm(
    bb: Builder,
    input: Tensor,
    num_groups: int,
    weight: _Optional = None,
    bias: _Optional = None,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> Tensor:
    x = _with_channels(bb, input, weight, bias)
    shape = dims(bb, x)
    x = reshaped(bb, x, shape if len(shape) > 2 else [*shape, 1])
    affine, axes = _affine(bb, x, shape[1:2], weight, bias), list(range(2, x.ty.ndim))
    return reshaped(bb, bb.emit(op.nn.group_norm(x, *affine, num_groups, 1, axes, eps)), shape)


@converts("native_group_norm")
def _native_group_norm(
    bb: Builder, input: Tensor, weight: _Optional, bias: _Optional, *args: Any
) -> tuple[Tensor, ...]:
    batch, channels, positions, groups, eps = args
    grouped = reshaped(bb, input, [batch, groups, scalars.floordiv(channels, groups) * positions])
    return _group_norm(bb, input, groups, weight, bias, eps), *_statistics(grouped, [2], eps, False)


@converts("batch_norm")
def _batch_norm(
    bb: Builder,
    input: Tensor,
    weight: _Optional,
    bias: _Optional,
    running_mean: _Optional,
    running_var: _Optional,
    training: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool = True,
) -> Tensor:
    x = _with_channels(bb, input, weight, bias, running_mean)
    channels = dims(bb, x)[1:2]
    variance, mean = _affine(bb, x, channels, running_var, running_mean)
    affine, given = _affine(bb, x, channels, weight, bias), (bias is not None, weight is not None)
    return bb.emit(
        op.nn.batch_norm(x, *affine, mean, variance, 1, eps, *given, momentum, training)
    )[0]


@converts("native_batch_norm", "_native_batch_norm_legit", "_native_batch_norm_legit_functional")
def _native_batch_norm(bb: Builder, input: Tensor, *args: Any) -> tuple[_Optional, ...]:
    """The other results serve training."""
    return _batch_norm(bb, input, *args), None, None, *args[2:4]


@converts("_native_batch_norm_legit_no_training")
def _trained_batch_norm(bb: Builder, input: Tensor, *args: Any) -> tuple[_Optional, ...]:
    return _native_batch_norm(bb, input, *args[:4], False, *args[4:])[:3]


@converts("_native_batch_norm_legit.no_stats")
def _untracked_batch_norm(bb: Builder, input: Tensor, *args: Any) -> tuple[_Optional, ...]:
    weight, bias, _, _, eps = args
    x, axes = _with_channels(bb, input, weight, bias), [0, *range(2, input.ty.ndim)]
    if not scalars.same(dims(bb, x)[0], 1):
        return _native_batch_norm(bb, x, weight, bias, None, None, *args[2:])[:3]
    return (
        op.nn.instance_norm(x, *_affine(bb, x, dims(bb, x)[1:2], weight, bias), 1, axes, eps),
        None,
        None,
    )


@converts("instance_norm")
def _instance_norm(bb: Builder, input: Tensor, *args: Any) -> Tensor:
    weight, bias, _, _, use_input_stats, _, eps, _ = args
    if not use_input_stats:
        return _batch_norm(bb, input, *args)
    x, axes = _with_channels(bb, input, weight, bias), list(range(2, input.ty.ndim))
    return op.nn.instance_norm(x, *_affine(bb, x, dims(bb, x)[1:2], weight, bias), 1, axes, eps)
