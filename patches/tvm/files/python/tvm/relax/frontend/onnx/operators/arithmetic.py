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
"""Operators that combine tensors element by element, with broadcasting."""

import functools
from collections.abc import Callable

import numpy as np

from tvm.relax import Expr, op

from ...lowering import Builder, as_tensor, cast, clipping, dims, dtype_of, rank
from ...lowering.arithmetic import power, remainder
from ...lowering.broadcasting import broadcast, broadcast_shapes, broadcast_to, elementwise
from ...lowering.numeric import is_float, like
from ...lowering.reshaping import reshape, stack
from ...lowering.values import proves_all
from ..operands import choice
from ..registry import operator

_BINARY = {
    "Add": op.add,
    "Sub": op.subtract,
    "Mul": op.multiply,
    "Div": op.divide,
    "And": op.logical_and,
    "Or": op.logical_or,
    "Xor": op.logical_xor,
    "Equal": op.equal,
    "Less": op.less,
    "LessOrEqual": op.less_equal,
    "Greater": op.greater,
    "GreaterOrEqual": op.greater_equal,
    "BitwiseAnd": op.bitwise_and,
    "BitwiseOr": op.bitwise_or,
    "BitwiseXor": op.bitwise_xor,
}
_VARIADIC = {"Sum": op.sum, "Mean": op.mean, "Max": op.max, "Min": op.min}


def _binary(
    function: Callable[..., Expr],
    bb: Builder,
    a: Expr,
    b: Expr,
    *,
    broadcast: int = 0,
    axis: int | None = None,
) -> Expr:
    if broadcast and axis is not None:  # Before opset 7, b could start at any axis of a.
        trailing = rank(bb, a) - axis % rank(bb, a) - rank(bb, b)
        b = reshape(bb, b, dims(bb, b) + [1] * trailing)
    return elementwise(bb, function, a, b)


def _variadic(reduce: Callable[..., Expr], bb: Builder, first: Expr, *others: Expr) -> Expr:
    shape = broadcast_shapes(bb, *(dims(bb, x) for x in (first, *others)))
    return reduce(stack(bb, [broadcast_to(bb, x, shape) for x in (first, *others)]), 0)


for _name, _function in _BINARY.items():
    operator(_name)(functools.partial(_binary, _function))
for _name, _function in _VARIADIC.items():
    operator(_name)(functools.partial(_variadic, _function))


@operator("Pow")
def _pow(bb: Builder, base: Expr, exponent: Expr) -> Expr:
    dtypes = {dtype_of(base), dtype_of(exponent)}
    if len(dtypes) == 1:
        exact = dtype_of(base)
    elif not is_float(base):
        exact = "float64" if is_float(exponent) else "int64"
    else:
        exact = "float64" if "float64" in dtypes else "float32"
    return cast(bb, power(bb, cast(bb, base, exact), cast(bb, exponent, exact)), dtype_of(base))


@operator("Mod")
def _mod(bb: Builder, a: Expr, b: Expr, *, fmod: int = 0) -> Expr:
    return elementwise(bb, op.mod, a, b) if fmod else remainder(bb, a, b)


@operator("BitShift")
def _bit_shift(bb: Builder, x: Expr, amount: Expr, *, direction: str) -> Expr:
    shift = choice({"LEFT": op.left_shift, "RIGHT": op.right_shift}, direction, "direction")
    x, amount = broadcast(bb, x, amount)
    # The processor takes the amount modulo the width. ONNX shifts every bit out.
    widest = like(x, np.iinfo(dtype_of(x)).bits - 1)
    bounds = op.greater_equal(amount, like(x, 0)), op.less_equal(amount, widest)
    fits = bb.emit(op.logical_and(*bounds))
    if proves_all(bb, fits):
        return shift(x, amount)
    shifted = shift(x, op.where(fits, amount, widest))
    keeps_sign = direction == "RIGHT" and not dtype_of(x).startswith("u")
    return shifted if keeps_sign else op.where(fits, shifted, like(x, 0))


@operator("Where")
def _where(bb: Builder, condition: Expr, x: Expr, y: Expr) -> Expr:
    return elementwise(bb, op.where, condition, x, y)


@operator("Clip", settings=["min", "max"])
def _clip(bb: Builder, x: Expr, min: Expr | None = None, max: Expr | None = None) -> Expr:
    def bound(value: Expr | None, absent: float) -> Expr | None:
        if value is None or not is_float(value):
            return value
        return as_tensor(bb, op.where(op.isnan(value), like(value, absent), value))

    if min is None and max is None:
        return x
    return clipping.clip(bb, x, bound(min, -np.inf), bound(max, np.inf))
