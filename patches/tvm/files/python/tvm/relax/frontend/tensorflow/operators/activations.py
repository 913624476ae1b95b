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
"""Activations, normalizations and losses."""

from __future__ import annotations

from tvm.relax import Expr, op

from ... import lowering
from ...lowering import Builder, cast, conform, dims, dtype_of, rank, scalars
from ...lowering.broadcasting import broadcast
from ...lowering.clipping import clip
from ...lowering.gathering import gather_elements
from ...lowering.numeric import like, widened
from ...lowering.padding import pad
from ...lowering.slicing import narrow
from ...lowering.special import log1p
from ..registry import operator


@operator("Relu")
def _relu(bb: Builder, x: Expr) -> Expr:
    return op.nn.relu(x)


@operator("Relu6")
def _relu6(bb: Builder, x: Expr) -> Expr:
    return clip(bb, x, 0, 6)


@operator("LeakyRelu")
def _leaky_relu(bb: Builder, x: Expr, *, alpha: float) -> Expr:
    return op.nn.leakyrelu(x, alpha)


@operator("Elu")
def _elu(bb: Builder, x: Expr) -> Expr:
    return op.where(x < like(x, 0), op.subtract(op.exp(x), like(x, 1)), x)


@operator("Selu")
def _selu(bb: Builder, x: Expr) -> Expr:
    return op.nn.selu(x)


@operator("Softplus")
def _softplus(bb: Builder, x: Expr) -> Expr:
    small = bb.emit(op.exp(op.negative(op.abs(x))))
    return op.add(op.maximum(x, like(x, 0)), log1p(bb, small))


@operator("Softsign")
def _softsign(bb: Builder, x: Expr) -> Expr:
    return op.divide(x, op.add(op.abs(x), like(x, 1)))


@operator("Softmax")
def _softmax(bb: Builder, x: Expr) -> Expr:
    return cast(bb, op.nn.softmax(widened(bb, x)), dtype_of(x))


@operator("LogSoftmax")
def _log_softmax(bb: Builder, x: Expr) -> Expr:
    return cast(bb, op.nn.log_softmax(widened(bb, x)), dtype_of(x))


@operator("SoftmaxCrossEntropyWithLogits")
def _cross_entropy(bb: Builder, logits: Expr, labels: Expr) -> list[Expr]:
    logits, labels = broadcast(bb, logits, labels)
    log_probabilities = _log_softmax(bb, logits)
    loss = op.negative(op.sum(op.multiply(labels, log_probabilities), -1))
    return [loss, op.subtract(op.exp(log_probabilities), labels)]


@operator("SparseSoftmaxCrossEntropyWithLogits")
def _sparse_cross_entropy(bb: Builder, logits: Expr, labels: Expr) -> Expr:
    labels = conform(bb, labels, dims(bb, logits)[:1], "there is not one label for each row")
    column = op.expand_dims(labels, 1)
    picked = gather_elements(bb, _log_softmax(bb, logits), column, 1, negative=False)
    return op.negative(op.squeeze(picked, 1))


def _channel_axis(bb: Builder, x: Expr, data_format: str) -> int:
    return rank(bb, x) - 1 if data_format.endswith("C") else 1


def _per_channel(bb: Builder, x: Expr, axis: int, *vectors: Expr) -> list[Expr]:
    """`x`, and vectors with a value for each channel, ready to be broadcast against it."""
    shape = dims(bb, x)
    sizes = [shape[axis], *(size for vector in vectors for size in dims(bb, vector))]
    shape[axis] = next(filter(scalars.is_static, sizes), sizes[0])
    message = "the channels do not fit the parameters"
    fitted = [conform(bb, vector, [shape[axis]], message) for vector in vectors]
    trailing = list(range(1, len(shape) - axis))
    if trailing:
        fitted = [bb.emit(op.expand_dims(vector, trailing)) for vector in fitted]
    return [conform(bb, x, shape, message), *fitted]


@operator("BiasAdd", "BiasAddV1")
def _bias_add(bb: Builder, x: Expr, bias: Expr, *, data_format: str = "NHWC") -> Expr:
    return op.add(*_per_channel(bb, x, _channel_axis(bb, x, data_format), bias))


@operator("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
def _fused_batch_norm(
    bb: Builder,
    x: Expr,
    scale: Expr,
    offset: Expr,
    mean: Expr,
    variance: Expr,
    *,
    epsilon: float,
    exponential_avg_factor: float,
    data_format: str,
    is_training: bool,
) -> list[Expr]:
    axis = _channel_axis(bb, x, data_format)
    data = cast(bb, x, dtype_of(scale))
    if not is_training:
        y = _normalize(bb, epsilon, *_per_channel(bb, data, axis, scale, offset, mean, variance))
        return [cast(bb, y, dtype_of(x)), mean, variance]

    # Layer, group and instance normalization take the statistics from the data at inference too.
    data, scale, offset = _per_channel(bb, data, axis, scale, offset)
    others = [other for other in range(rank(bb, data)) if other != axis]
    center = bb.emit(op.mean(data, others, keepdims=True))
    centered = bb.emit(op.subtract(data, center))
    spread = bb.emit(op.mean(op.square(centered), others, keepdims=True))
    factor = op.multiply(scale, op.rsqrt(op.add(spread, like(spread, epsilon))))
    y = cast(bb, op.add(op.multiply(centered, factor), offset), dtype_of(x))

    count = scalars.product(dims(bb, data)[other] for other in others)
    counts = [
        lowering.from_scalars(bb, n, dtype_of(data)) for n in (count, scalars.maximum(count - 1, 1))
    ]
    statistics = [op.squeeze(s, others) for s in (center, op.multiply(spread, op.divide(*counts)))]
    if exponential_avg_factor != 1:
        new, old = like(data, exponential_avg_factor), like(data, 1 - exponential_avg_factor)
        statistics = [
            op.add(op.multiply(now, new), op.multiply(before, old))
            for now, before in zip(statistics, (mean, variance))
        ]
    return [y, *statistics]


def _normalize(
    bb: Builder, epsilon: float, x: Expr, scale: Expr, offset: Expr, mean: Expr, variance: Expr
) -> Expr:
    factor = bb.emit(op.multiply(scale, op.rsqrt(op.add(variance, like(variance, epsilon)))))
    return op.add(op.multiply(op.subtract(x, mean), factor), offset)


@operator("BatchNormWithGlobalNormalization")
def _global_batch_norm(
    bb: Builder,
    x: Expr,
    mean: Expr,
    variance: Expr,
    offset: Expr,
    scale: Expr,
    *,
    variance_epsilon: float,
    scale_after_normalization: bool,
) -> Expr:
    scale = scale if scale_after_normalization else bb.emit(op.ones_like(scale))
    return _normalize(bb, variance_epsilon, *_per_channel(bb, x, 3, scale, offset, mean, variance))


@operator("LRN")
def _lrn(
    bb: Builder, x: Expr, *, depth_radius: int, bias: float, alpha: float, beta: float
) -> Expr:
    data, channels = widened(bb, x), dims(bb, x)[3]
    squares = pad(bb, op.square(data), [(0, 0)] * 3 + [(depth_radius, depth_radius)])
    total = narrow(bb, squares, 3, 0, channels)
    for start in range(1, 2 * depth_radius + 1):
        total = bb.emit(op.add(total, narrow(bb, squares, 3, start, channels)))
    norm = op.add(op.multiply(total, like(data, alpha)), like(data, bias))
    return cast(bb, op.divide(data, op.power(norm, like(data, beta))), dtype_of(x))


@operator("L2Loss")
def _l2_loss(bb: Builder, x: Expr) -> Expr:
    data = widened(bb, x)
    return cast(bb, op.divide(op.sum(op.square(data)), like(data, 2)), dtype_of(x))
