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
"""Operators on integers that stand for scaled real numbers."""

from typing import Any

from tvm.relax import Expr, op

from ...lowering import Builder, axis_index, cast, conform, const, dims, dtype_of, rank, scalars
from ...lowering.broadcasting import broadcast_to, elementwise, matmul
from ...lowering.numeric import like, type_limits
from ..operands import shape_of_rank
from ..protos import dtype_name
from ..registry import operator
from .convolution import convolve


def _per_channel(
    bb: Builder, x: Expr, scale: Expr, zero_point: Expr, axis: int, block_size: int
) -> tuple[list[Expr], int]:
    """The operands and the axis of Relax's operators, which want their sizes to be the same."""
    if block_size:
        raise ValueError("blocked quantization is not supported yet")
    shape = dims(bb, x)
    axis = 0 if len(shape) <= 1 and axis == 1 else axis
    if scalars.same(scalars.product(dims(bb, scale)), 1):
        return [x, scale, zero_point], axis
    (count,), position = shape_of_rank(bb, scale, 1, "scale"), axis_index(axis, len(shape))
    if scalars.is_static(count):
        shape[position] = count
        x = conform(bb, x, shape, "the scale does not fit the input")
    operands = (
        values
        if not dims(bb, values) or scalars.same(dims(bb, values)[0], shape[position])
        else broadcast_to(bb, values, [shape[position]])
        for values in (scale, zero_point)
    )
    return [x, *operands], axis


@operator("QuantizeLinear", "com.microsoft.QuantizeLinear")
def _quantize_linear(
    bb: Builder,
    x: Expr,
    scale: Expr,
    zero_point: Expr | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: int = 1,
) -> Expr:
    if zero_point is None:
        zero_point = const(0, dtype_name(output_dtype) if output_dtype else "uint8")
    dtype = dtype_of(zero_point)
    if output_dtype and dtype_name(output_dtype) != dtype:
        raise ValueError(f"its output_dtype must match the zero-point dtype, {dtype}")
    if precision:
        raise ValueError("a non-default precision attribute is not supported yet")
    if not saturate and dtype.startswith("float8"):
        raise ValueError("float8 quantization with saturate=0 is not supported yet")
    operands, axis = _per_channel(bb, x, scale, zero_point, axis, block_size)
    return op.quantize(*operands, axis, dtype)


@operator("DequantizeLinear", "com.microsoft.DequantizeLinear")
def _dequantize_linear(
    bb: Builder,
    x: Expr,
    scale: Expr,
    zero_point: Expr | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Expr:
    zero_point = like(x, 0) if zero_point is None else zero_point
    operands, axis = _per_channel(bb, x, scale, zero_point, axis, block_size)
    dtype = dtype_name(output_dtype) if output_dtype else dtype_of(scale)
    return op.dequantize(*operands, axis, dtype)


def _along(bb: Builder, values: Expr, x: Expr, axis: int) -> Expr:
    """A scale or a zero point, which may have an element for each index of an axis of ``x``."""
    ndim = rank(bb, x)
    if rank(bb, values) != 1 or ndim < 2:
        return values
    trailing = range(axis_index(axis, ndim) + 1 - ndim, 0)
    return bb.emit(op.expand_dims(values, list(trailing) or [0]))


def _centered(bb: Builder, x: Expr, zero_point: Expr | None, axis: int) -> Expr:
    x = cast(bb, x, "int32")
    if zero_point is None:
        return x
    return elementwise(bb, op.subtract, x, _along(bb, cast(bb, zero_point, "int32"), x, axis))


def _requantized(bb: Builder, total: Expr, scales: list[Expr], y_scale: Expr, zero: Expr) -> Expr:
    """Scale sums of products to the type of the zero point."""
    a, b, y = (cast(bb, scale, "float32") for scale in (*scales, y_scale))
    factor = elementwise(bb, op.divide, elementwise(bb, op.multiply, a, b), y)
    steps = op.round(elementwise(bb, op.multiply, cast(bb, total, "float32"), factor))
    shifted = elementwise(bb, op.add, steps, cast(bb, zero, "float32"))
    return cast(bb, op.clip(shifted, *map(float, type_limits(dtype_of(zero)))), dtype_of(zero))


@operator("MatMulInteger")
def _mat_mul_integer(
    bb: Builder, a: Expr, b: Expr, a_zero: Expr | None = None, b_zero: Expr | None = None
) -> Expr:
    return matmul(bb, _centered(bb, a, a_zero, -2), _centered(bb, b, b_zero, -1), "int32")


@operator("QLinearMatMul")
def _q_linear_mat_mul(
    bb: Builder,
    a: Expr,
    a_scale: Expr,
    a_zero: Expr,
    b: Expr,
    b_scale: Expr,
    b_zero: Expr,
    y_scale: Expr,
    y_zero: Expr,
) -> Expr:
    total = _mat_mul_integer(bb, a, b, a_zero, b_zero)
    return _requantized(bb, total, [_along(bb, a_scale, total, -2), b_scale], y_scale, y_zero)


@operator("ConvInteger")
def _conv_integer(
    bb: Builder,
    x: Expr,
    w: Expr,
    x_zero: Expr | None = None,
    w_zero: Expr | None = None,
    **window: Any,
) -> Expr:
    return convolve(bb, _centered(bb, x, x_zero, 1), _centered(bb, w, w_zero, 0), **window)


@operator("QLinearConv")
def _q_linear_conv(
    bb: Builder,
    x: Expr,
    x_scale: Expr,
    x_zero: Expr,
    w: Expr,
    w_scale: Expr,
    w_zero: Expr,
    y_scale: Expr,
    y_zero: Expr,
    bias: Expr | None = None,
    **window: Any,
) -> Expr:
    total = _conv_integer(bb, x, w, x_zero, w_zero, bias=bias, **window)
    return _requantized(bb, total, [x_scale, _along(bb, w_scale, total, 1)], y_scale, y_zero)


@operator("DynamicQuantizeLinear")
def _dynamic_quantize_linear(bb: Builder, x: Expr) -> list[Expr]:
    zero = like(x, 0)
    high, low = op.maximum(zero, op.max(x)), bb.emit(op.minimum(zero, op.min(x)))
    scale = bb.emit(op.divide(op.subtract(high, low), like(x, 255)))
    scale = bb.emit(op.where(op.equal(scale, zero), like(x, 1), scale))
    offset = op.subtract(zero, op.divide(low, scale))
    zero_point = cast(bb, op.round(op.clip(offset, 0, 255)), "uint8")
    return [op.quantize(x, scale, zero_point, axis=0, out_dtype="uint8"), scale, zero_point]
