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
"""Operators that scale a tensor by its own statistics."""

from tvm.relax import Expr, op

from ...lowering import (
    Builder,
    axis_index,
    cast,
    conform,
    dims,
    dtype_of,
    fold,
    rank,
    scalars,
    windows,
)
from ...lowering.broadcasting import stretched
from ...lowering.creation import full
from ...lowering.numeric import like, widened
from ...lowering.one_hot import one_hot
from ...lowering.reshaping import regrouped
from ..operands import choice
from ..protos import dtype_name
from ..registry import operator


def _trailing_axes(bb: Builder, x: Expr, axis: int) -> list[int]:
    return list(range(axis_index(axis, rank(bb, x)), rank(bb, x)))


def _fitted(bb: Builder, x: Expr, axes: list[int], *weights: Expr) -> list[Expr] | None:
    """The input and the weights, if these can have just the shape of the normalized axes."""
    shape = dims(bb, x)
    sizes = dims(bb, weights[0])
    # A weight of size 1 broadcasts, and one of unknown size may.
    is_exact = all(
        scalars.same(own, size) or (scalars.is_static(size) and size != 1)
        for own, size in zip(shape[axes[0] :], sizes)
    )
    if not is_exact or len(sizes) != len(axes) or any(w.ty != weights[0].ty for w in weights):
        return None
    return [conform(bb, x, shape[: axes[0]] + sizes, "the scale does not fit the input"), *weights]


@operator("LayerNormalization")
def layer_normalization(
    bb: Builder,
    x: Expr,
    scale: Expr,
    bias: Expr | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
    output_count: int,
) -> list[Expr]:
    """The operator LayerNormalization."""
    axes = _trailing_axes(bb, x, axis)
    if bias is None:
        bias = fold(bb, full(bb, dims(bb, scale), 0, dtype_of(scale)))
    fitted = _fitted(bb, x, axes, scale, bias)
    if fitted and output_count == 1:
        return [op.nn.layer_norm(*fitted, axes if axis >= 0 else list(range(axis, 0)), epsilon)]
    wide = widened(bb, x)
    mean = bb.emit(op.mean(wide, axes, keepdims=True))
    centered = bb.emit(op.subtract(wide, mean))
    factor = _inverse_root_mean_square(bb, centered, axes, epsilon)
    normal = cast(bb, op.multiply(centered, factor), dtype_of(x))
    y = op.add(op.multiply(normal, stretched(bb, scale, x)), stretched(bb, bias, x))
    return [y, *(cast(bb, value, dtype_name(stash_type)) for value in (mean, factor))]


def _inverse_root_mean_square(bb: Builder, x: Expr, axes: list[int], epsilon: float) -> Expr:
    return bb.emit(op.rsqrt(op.add(op.mean(op.square(x), axes, keepdims=True), like(x, epsilon))))


@operator("RMSNormalization")
def rms_normalization(
    bb: Builder, x: Expr, scale: Expr, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1
) -> Expr:
    """The operator RMSNormalization."""
    axes, wide = _trailing_axes(bb, x, axis), widened(bb, x)
    weight = cast(bb, scale, dtype_of(wide))
    if fitted := _fitted(bb, wide, axes, weight):
        return cast(bb, op.nn.rms_norm(*fitted, axes, epsilon), dtype_of(scale))
    normal = op.multiply(wide, _inverse_root_mean_square(bb, wide, axes, epsilon))
    return cast(bb, op.multiply(normal, stretched(bb, weight, x)), dtype_of(scale))


@operator("LpNormalization")
def _lp_normalization(bb: Builder, x: Expr, *, axis: int = -1, p: int = 2) -> Expr:
    wide = widened(bb, x)
    magnitude, root = choice({1: (op.abs, op.abs), 2: (op.square, op.sqrt)}, p, "p")
    norm = bb.emit(root(op.sum(magnitude(wide), axis, keepdims=True)))
    zero = like(wide, 0)
    return cast(bb, op.where(op.equal(norm, zero), zero, op.divide(wide, norm)), dtype_of(x))


@operator("LRN")
def _lrn(
    bb: Builder, x: Expr, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0
) -> Expr:
    shape, dtype = dims(bb, x), dtype_of(x)
    if len(shape) > 4:  # A pool has at most three axes.
        flat = regrouped(bb, x, [*shape[:2], scalars.product(shape[2:])])
        return regrouped(bb, _lrn(bb, flat, size=size, alpha=alpha, beta=beta, bias=bias), shape)
    x, others = widened(bb, x), len(shape) - 2
    squares = op.expand_dims(op.multiply(x, x), 1)
    kernel, padding = [size] + [1] * others, [((size - 1) // 2, size // 2)] + [(0, 0)] * others
    mean = windows.pool(bb, squares, "avg", kernel, padding=padding, count_include_pad=True)
    base = op.add(op.multiply(op.squeeze(mean, 1), like(x, alpha)), like(x, bias))
    return cast(bb, op.divide(x, op.power(base, like(x, beta))), dtype)


@operator("Hardmax")
def _hardmax(bb: Builder, x: Expr, *, axis: int | None = None, opset: int) -> Expr:
    shape = dims(bb, x)
    if opset < 13:  # The axes from `axis` on count as one.
        cut = 1 if axis is None else axis
        rows = regrouped(bb, x, [scalars.product(shape[:cut]), scalars.product(shape[cut:])])
        return regrouped(bb, _hardmax(bb, rows, opset=13), shape)
    position = axis_index(-1 if axis is None else axis, len(shape))
    return one_hot(bb, op.argmax(x, position), shape[position], 1, 0, dtype_of(x), position)
