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
"""Elementwise operators of several tensors or numbers, with promotion and broadcasting."""

from collections.abc import Callable
from typing import Any

from tvm import relax

from ...lowering import cast, dtype_of
from ...lowering.arithmetic import floor_divide, power, remainder
from ...lowering.broadcasting import broadcast, elementwise
from ...lowering.creation import scalar_tensor
from ...lowering.numeric import is_float, like
from ...lowering.selection import nonzero, true_positions
from ...lowering.slicing import select
from ..builder import Builder
from ..operands import Tensor, float_type, promote, result_type, to_tensor
from ..registry import converts

op = relax.op

# Relax computes nothing but logic in bool.
_ON_BOOLS = {
    op.add: op.logical_or,
    op.multiply: op.logical_and,
    op.maximum: op.logical_or,
    op.minimum: op.logical_and,
}
_PROMOTING = {
    "mul multiply": op.multiply,
    "maximum": op.maximum,
    "minimum": op.minimum,
    "fmod": op.mod,
    "eq": op.equal,
    "ne not_equal": op.not_equal,
    "lt less": op.less,
    "le less_equal": op.less_equal,
    "gt greater": op.greater,
    "ge greater_equal": op.greater_equal,
    "bitwise_and __and__ and_ and": op.bitwise_and,
    "bitwise_or __or__ or_ or": op.bitwise_or,
    "bitwise_xor __xor__ xor": op.bitwise_xor,
    "bitwise_left_shift __lshift__ lshift": op.left_shift,
    "bitwise_right_shift __rshift__ rshift": op.right_shift,
}


def combine(bb: Builder, function: Callable[..., Tensor], input: Any, other: Any) -> Tensor:
    """Apply a binary Relax operator to tensors or numbers, in the type that PyTorch would use."""
    a, b = promote(bb, input, other)
    if dtype_of(a) == "bool":
        function = _ON_BOOLS.get(function, function)
        if function in (op.less, op.less_equal, op.greater, op.greater_equal):
            a, b = promote(bb, a, b, dtype="int8")
    return elementwise(bb, function, a, b)


def _promoting(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda bb, input, other: combine(bb, function, input, other)


def _logical(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda bb, input, other: elementwise(
        bb, function, *promote(bb, input, other, dtype="bool")
    )


for _names, _function in _PROMOTING.items():
    converts(*_names.split())(_promoting(_function))
for _function in (op.logical_and, op.logical_or, op.logical_xor):
    converts(_function.__name__)(_logical(_function))


def scaled(bb: Builder, x: Tensor, factor: Any) -> Tensor:
    """``x * factor`` in the type of ``x``."""
    if isinstance(factor, int | float) and factor == 1:
        return x
    return combine(bb, op.multiply, x, to_tensor(bb, factor, dtype_of(x)))


@converts("add")
def _add(bb: Builder, input: Any, other: Any, alpha: Any = 1) -> Any:
    if isinstance(input, list | tuple):
        return input + other
    a, b = promote(bb, input, other)
    return combine(bb, op.add, a, scaled(bb, b, alpha))


@converts("sub", "subtract")
def _subtract(bb: Builder, input: Any, other: Any, alpha: Any = 1) -> Tensor:
    a, b = promote(bb, input, other)
    return combine(bb, op.subtract, a, scaled(bb, b, alpha))


@converts("neg", "negative")
def _negative(bb: Builder, input: Tensor) -> Tensor:
    return op.negative(input)


@converts("rsub")
def _subtract_from(bb: Builder, input: Any, other: Any, alpha: Any = 1) -> Tensor:
    return _subtract(bb, other, input, alpha)


@converts("floor_divide", "floordiv")
def _floor_divide(bb: Builder, input: Any, other: Any) -> Tensor:
    return floor_divide(bb, *promote(bb, input, other))


@converts("remainder", "mod")
def _remainder(bb: Builder, input: Any, other: Any) -> Tensor:
    return remainder(bb, *promote(bb, input, other))


@converts("div", "divide", "true_divide", "truediv")
def _divide(bb: Builder, input: Any, other: Any, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode == "floor":
        return _floor_divide(bb, input, other)
    if rounding_mode not in (None, "trunc"):
        raise ValueError(f"unknown rounding mode {rounding_mode!r}")
    dtype = (result_type if rounding_mode else float_type)(input, other)
    quotient = elementwise(bb, op.divide, *promote(bb, input, other, dtype=dtype))
    return op.trunc(quotient) if rounding_mode and is_float(quotient) else quotient


def _in_floats(bb: Builder, *operands: Any) -> list[Tensor]:
    return broadcast(bb, *promote(bb, *operands, dtype=float_type(*operands)))


@converts("atan2", "arctan2")
def _atan2(bb: Builder, input: Tensor, other: Tensor) -> Tensor:
    return op.atan2(*_in_floats(bb, input, other))


@converts("logaddexp")
def _logaddexp(bb: Builder, input: Tensor, other: Tensor) -> Tensor:
    """``relax.op.log_add_exp`` would overflow."""
    a, b = _in_floats(bb, input, other)
    gap = op.where(op.equal(a, b), like(a, 0), op.negative(op.abs(op.subtract(a, b))))
    return op.add(op.maximum(a, b), op.log(op.add(like(a, 1), op.exp(gap))))


@converts("hypot")
def _hypot(bb: Builder, input: Tensor, other: Tensor) -> Tensor:
    a, b = broadcast(bb, *promote(bb, input, other, dtype="float64"))
    return cast(bb, op.sqrt(op.add(op.square(a), op.square(b))), float_type(input, other))


def _ignoring_nan(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def convert(bb: Builder, input: Tensor, other: Tensor) -> Tensor:
        a, b = broadcast(bb, *promote(bb, input, other))
        result = combine(bb, function, a, b)
        return op.where(op.isnan(a), b, op.where(op.isnan(b), a, result)) if is_float(a) else result

    return convert


converts("fmax")(_ignoring_nan(op.maximum))
converts("fmin")(_ignoring_nan(op.minimum))


@converts("signbit")
def _signbit(bb: Builder, input: Tensor) -> Tensor:
    """The reciprocal tells the two zeros apart."""
    x = cast(bb, input, float_type(input))
    return op.less(op.add(x, op.divide(like(x, 1), x)), like(x, 0))


@converts("copysign")
def _copysign(bb: Builder, input: Tensor, other: Any) -> Tensor:
    a, b = _in_floats(bb, input, other)
    return op.where(_signbit(bb, b), op.negative(op.abs(a)), op.abs(a))


@converts("pow")
def _power(bb: Builder, input: Any, exponent: Any) -> Tensor:
    return power(bb, *promote(bb, input, exponent))


@converts("where")
def _where(bb: Builder, condition: Tensor, input: Any = None, other: Any = None) -> Any:
    if input is None:
        return true_coordinates(bb, condition)
    return elementwise(bb, op.where, cast(bb, condition, "bool"), *promote(bb, input, other))


@converts("where.method")
def _where_method(bb: Builder, input: Tensor, condition: Tensor, other: Any) -> Tensor:
    return _where(bb, condition, input, other)


def true_coordinates(bb: Builder, mask: Tensor) -> tuple[Tensor, ...]:
    """For each axis, where along it the elements are that are not zero."""
    if mask.ty.ndim <= 1:
        return (true_positions(bb, mask),)
    rows = nonzero(bb, mask)
    return tuple(select(bb, rows, 1, axis) for axis in range(mask.ty.ndim))


@converts("masked_fill")
def _masked_fill(bb: Builder, input: Tensor, mask: Tensor, value: Any) -> Tensor:
    fill = scalar_tensor(bb, to_tensor(bb, value, dtype_of(input)))
    return _where(bb, mask, bb.emit(op.full_like(input, fill)), input)


@converts("lerp")
def _lerp(bb: Builder, input: Tensor, end: Tensor, weight: Any) -> Tensor:
    start, end, weight = _in_floats(bb, input, end, weight)
    return op.add(start, op.multiply(weight, op.subtract(end, start)))
