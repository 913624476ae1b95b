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
"""Operators that work element by element."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from tvm.relax import Expr, op

from ...lowering import Builder, conform, dims, dtype_of, rank, require_all
from ...lowering.arithmetic import power, remainder
from ...lowering.broadcasting import broadcast, elementwise
from ...lowering.clipping import clip
from ...lowering.numeric import is_float, like
from ..graph import Node
from ..registry import operator

_PLAIN = {
    "Abs": op.abs,
    "Acos": op.acos,
    "Acosh": op.acosh,
    "Add AddV2": op.add,
    "Asin": op.asin,
    "Asinh": op.asinh,
    "Atan": op.atan,
    "Atan2": op.atan2,
    "Atanh": op.atanh,
    "BitwiseAnd": op.bitwise_and,
    "BitwiseOr": op.bitwise_or,
    "BitwiseXor": op.bitwise_xor,
    "Ceil": op.ceil,
    "Cos": op.cos,
    "Cosh": op.cosh,
    "Div RealDiv": op.divide,
    "Erf": op.erf,
    "Exp": op.exp,
    "Floor": op.floor,
    "FloorDiv": op.floor_divide,
    "Greater": op.greater,
    "GreaterEqual": op.greater_equal,
    "Invert": op.bitwise_not,
    "IsFinite": op.isfinite,
    "IsInf": op.isinf,
    "IsNan": op.isnan,
    "Less": op.less,
    "LessEqual": op.less_equal,
    "Log": op.log,
    "LogicalAnd": op.logical_and,
    "LogicalNot": op.logical_not,
    "LogicalOr": op.logical_or,
    "Maximum": op.maximum,
    "Minimum": op.minimum,
    "Mod TruncateMod": op.mod,
    "Mul": op.multiply,
    "Neg": op.negative,
    "Rsqrt": op.rsqrt,
    "SelectV2": op.where,
    "Sigmoid": op.sigmoid,
    "Sign": op.sign,
    "Sin": op.sin,
    "Sinh": op.sinh,
    "Sqrt": op.sqrt,
    "Square": op.square,
    "Sub": op.subtract,
    "Tan": op.tan,
    "Tanh": op.tanh,
}


def _plain(relax_op: Callable[..., Expr], bb: Builder, *operands: Expr) -> Expr:
    return elementwise(bb, relax_op, *operands) if operands[1:] else relax_op(*operands)


for _names, _op in _PLAIN.items():
    operator(*_names.split())(functools.partial(_plain, _op))


@operator("Equal", "NotEqual")
def _equal(bb: Builder, x: Expr, y: Expr, *, node: Node) -> Expr:
    # With incompatible_shape_error=False, shapes that do not broadcast give one False in
    # TensorFlow. That is another rank, so here it stays an error.
    return elementwise(bb, op.equal if node.op == "Equal" else op.not_equal, x, y)


@operator("ApproximateEqual")
def _approximate_equal(bb: Builder, x: Expr, y: Expr, *, tolerance: float) -> Expr:
    return op.less(op.abs(elementwise(bb, op.subtract, x, y)), like(x, tolerance))


@operator("AddN", "AccumulateNV2")
def _add_n(bb: Builder, first: Expr, *rest: Expr) -> Expr:
    for x in rest:
        first = bb.emit(op.add(first, conform(bb, x, dims(bb, first), "the terms differ")))
    return first


@operator("Inv", "Reciprocal")
def _reciprocal(bb: Builder, x: Expr) -> Expr:
    return elementwise(bb, op.divide, like(x, 1), x)


@operator("Rint", "Round")
def _round(bb: Builder, x: Expr) -> Expr:
    return op.round(x) if is_float(x) else x


@operator("SquaredDifference")
def _squared_difference(bb: Builder, x: Expr, y: Expr) -> Expr:
    return op.square(elementwise(bb, op.subtract, x, y))


@operator("TruncateDiv")
def _truncate_div(bb: Builder, x: Expr, y: Expr) -> Expr:
    quotient = elementwise(bb, op.divide, x, y)
    return op.trunc(quotient) if is_float(x) else quotient


operator("FloorMod")(remainder)


@operator("Pow")
def _pow(bb: Builder, x: Expr, y: Expr) -> Expr:
    if not is_float(y):
        require_all(bb, op.greater_equal(y, like(y, 0)), "an integer has a negative exponent")
    return power(bb, x, y)


def _zero_where_zero(
    function: Callable[..., Expr], guard: int, bb: Builder, *operands: Expr
) -> Expr:
    """The function's value, or 0 wherever the operand at position `guard` is 0."""
    x, y = broadcast(bb, *operands)
    return op.where(op.equal((x, y)[guard], like(x, 0)), like(x, 0), function(x, y))


operator("DivNoNan")(functools.partial(_zero_where_zero, op.divide, 1))
operator("MulNoNan")(functools.partial(_zero_where_zero, op.multiply, 1))
operator("Xdivy")(functools.partial(_zero_where_zero, op.divide, 0))
operator("Xlogy")(functools.partial(_zero_where_zero, lambda x, y: op.multiply(x, op.log(y)), 0))


@operator("LeftShift", "RightShift")
def _shift(bb: Builder, x: Expr, count: Expr, *, node: Node) -> Expr:
    count = clip(bb, count, 0, np.iinfo(dtype_of(x)).bits - 1)
    return elementwise(bb, op.left_shift if node.op == "LeftShift" else op.right_shift, x, count)


@operator("ClipByValue")
def _clip_by_value(bb: Builder, x: Expr, low: Expr, high: Expr) -> Expr:
    return clip(bb, x, low, high, high_wins=False)


@operator("Select")
def _select(bb: Builder, condition: Expr, x: Expr, y: Expr) -> Expr:
    """The condition is a scalar, has the shape of the choices, or chooses whole rows."""
    shape, given = dims(bb, x), rank(bb, condition)
    y = conform(bb, y, shape, "the choices differ in shape")
    condition = conform(bb, condition, shape[:given], "the condition does not fit the choices")
    if 0 < given < len(shape):
        condition = op.expand_dims(condition, list(range(given, len(shape))))
    return op.where(condition, x, y)
