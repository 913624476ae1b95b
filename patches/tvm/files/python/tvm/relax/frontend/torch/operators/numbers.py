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
"""Python's arithmetic on ints, floats and bools that may be known only at run time."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

from tvm import relax

from ...lowering import Condition, const, dims, dtype_of, integer, known_scalars, scalars
from ...lowering.arithmetic import floor_divide, remainder
from ...lowering.reshaping import reshape
from ..builder import Builder
from ..operands import Float, Tensor, axis_of, dtype_name, number_type, to_tensor
from ..registry import converts, converts_numbers


def _is_known(*values: Any) -> bool:
    return scalars.is_static(*values) and not any(isinstance(value, Float) for value in values)


def _has_float(*values: Any) -> bool:
    return any(number_type(value) is float for value in values)


def _as_int(value: Any) -> Any:
    return scalars.select(value, 1, 0) if number_type(value) is bool else value


def from_tensor(bb: Builder, x: Tensor) -> Any:
    """The number in a tensor of rank 0."""
    known = known_scalars(bb, x)
    if known is not None and (scalars.is_static(*known) or "float" not in dtype_of(x)):
        return known[0]
    if "float" in dtype_of(x):
        return Float(to_tensor(bb, x, "float64"))
    value = integer(bb, x)
    return scalars.not_equal(value, 0) if dtype_of(x) == "bool" else value


def _on_floats(bb: Builder, op: Callable[..., Tensor], *values: Any) -> Any:
    return from_tensor(bb, bb.emit(op(*(to_tensor(bb, value, "float64") for value in values))))


def truth(bb: Builder, value: Any) -> Condition:
    """``bool(value)``."""
    if isinstance(value, Float):
        return _on_floats(bb, relax.op.not_equal, value, 0)
    return value if number_type(value) is bool else scalars.not_equal(value, 0)


def _binary(
    names: str, in_python: Callable[..., Any], on_ints: Any, on_floats: Any, divides: bool = False
) -> None:
    @converts_numbers(*names.split())
    def convert(bb: Builder, a: Any, b: Any) -> Any:
        if divides:
            bb.require(truth(bb, b), "division by zero")
        if _is_known(a, b):
            return in_python(a, b)
        if on_ints is None or _has_float(a, b):
            return _on_floats(bb, functools.partial(on_floats, bb) if divides else on_floats, a, b)
        return scalars.simplify(on_ints(_as_int(a), _as_int(b)))


_binary("add", operator.add, operator.add, relax.op.add)
_binary("sub", operator.sub, operator.sub, relax.op.subtract)
_binary("mul", operator.mul, operator.mul, relax.op.multiply)
_binary("sym_max max", max, scalars.maximum, relax.op.maximum)
_binary("sym_min min", min, scalars.minimum, relax.op.minimum)
_binary("truediv div", operator.truediv, None, lambda _, a, b: relax.op.divide(a, b), True)
_binary("floordiv", operator.floordiv, scalars.floordiv, floor_divide, True)
_binary("mod remainder", operator.mod, scalars.floormod, remainder, True)
_binary("lt", operator.lt, operator.lt, relax.op.less)
_binary("le", operator.le, operator.le, relax.op.less_equal)
_binary("gt", operator.gt, operator.gt, relax.op.greater)
_binary("ge", operator.ge, operator.ge, relax.op.greater_equal)


@converts_numbers("eq")
def _equal(bb: Builder, a: Any, b: Any) -> Condition:
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and scalars.all_of(*(_equal(bb, *pair) for pair in zip(a, b)))
    if _is_known(a, b):
        return a == b
    if _has_float(a, b):
        return _on_floats(bb, relax.op.equal, a, b)
    return scalars.equal(_as_int(a), _as_int(b))


@converts_numbers("ne")
def _not_equal(bb: Builder, a: Any, b: Any) -> Condition:
    return scalars.negate(_equal(bb, a, b))


@converts_numbers("pow")
def _power(bb: Builder, base: Any, exponent: Any) -> Any:
    if _is_known(base, exponent):
        return base**exponent
    if _has_float(base, exponent) or (_is_known(exponent) and exponent < 0):
        return _on_floats(bb, relax.op.power, base, exponent)
    if _is_known(exponent):
        return scalars.product([_as_int(base)] * exponent)
    bb.require(exponent >= 0, "a negative exponent would make the result a float")
    return _round(bb, _on_floats(bb, relax.op.power, base, exponent))


@converts_numbers("lshift")
def _shift_left(bb: Builder, value: Any, count: Any) -> Any:
    return scalars.simplify(value * _power(bb, 2, count))


@converts_numbers("rshift")
def _shift_right(bb: Builder, value: Any, count: Any) -> Any:
    return scalars.floordiv(value, _power(bb, 2, count))


def _bitwise(names: str, in_python: Callable[..., Any], on_bools: Any, on_tensors: Any) -> None:
    @converts_numbers(*names.split())
    def convert(bb: Builder, a: Any, b: Any) -> Any:
        if _is_known(a, b):
            return in_python(a, b)
        if number_type(a) is number_type(b) is bool:
            return on_bools(a, b)
        return integer(bb, on_tensors(to_tensor(bb, a, "int64"), to_tensor(bb, b, "int64")))


_bitwise("and and_ __and__ bitwise_and", operator.and_, scalars.all_of, relax.op.bitwise_and)
_bitwise("or or_ __or__ bitwise_or", operator.or_, scalars.any_of, relax.op.bitwise_or)
_bitwise("xor __xor__ bitwise_xor", operator.xor, scalars.not_equal, relax.op.bitwise_xor)


def _unary(names: str, in_python: Callable[..., Any], on_ints: Any, on_floats: Any) -> None:
    @converts_numbers(*names.split())
    def convert(bb: Builder, value: Any) -> Any:
        if _is_known(value):
            return in_python(value)
        if on_ints is None or _has_float(value):
            return _on_floats(bb, on_floats, value)
        return scalars.simplify(on_ints(_as_int(value)))


def _identity(value: Any) -> Any:
    return value


def _whole(rounding: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    return lambda x: relax.op.astype(rounding(x), "int64")


def _logarithm(base: float) -> Callable[[Tensor], Tensor]:
    def logarithm(x: Tensor) -> Tensor:
        # The quotient may miss a whole number, which a ceil or a floor would then show.
        quotient = relax.op.divide(relax.op.log(x), const(math.log(base)))
        whole = relax.op.round(quotient)
        return relax.op.where(
            relax.op.equal(relax.op.power(const(base), whole), x), whole, quotient
        )

    return logarithm


_unary("neg", operator.neg, operator.neg, relax.op.negative)
_unary("pos", operator.pos, _identity, _identity)
_unary("abs", abs, scalars.absolute, relax.op.abs)
_unary("sym_float float Float", float, None, _identity)
_unary("sym_int int Int trunc", int, _identity, _whole(_identity))
_unary("floor", math.floor, _identity, _whole(relax.op.floor))
_unary("ceil", math.ceil, _identity, _whole(relax.op.ceil))
_unary("log2 _sym_log2", math.log2, None, _logarithm(2.0))
_unary("log10", math.log10, None, _logarithm(10.0))
for _name in "sqrt exp log sin cos tan sinh cosh tanh asin acos atan".split():
    _unary(f"{_name} _sym_{_name}", getattr(math, _name), None, getattr(relax.op, _name))


@converts_numbers("round")
def _round(bb: Builder, value: Any, ndigits: int | None = None) -> Any:
    if _is_known(value):
        return round(value, ndigits)
    if ndigits is None:
        return _on_floats(bb, _whole(relax.op.round), value) if _has_float(value) else value
    scale = const(10.0**ndigits)
    rounded = _on_floats(bb, lambda x: relax.op.round(x * scale) / scale, value)
    return rounded if _has_float(value) else _round(bb, rounded)


@converts_numbers("sym_not", "not_", "__not__")
def _not(bb: Builder, value: Any) -> Condition:
    return scalars.negate(truth(bb, value))


@converts_numbers("sym_ite")
def _choose(bb: Builder, condition: Condition, a: Any, b: Any) -> Any:
    if not _has_float(a, b):
        return scalars.select(condition, a, b)
    return _on_floats(bb, functools.partial(relax.op.where, to_tensor(bb, condition, "bool")), a, b)


@converts_numbers("sym_sum")
def _sum(bb: Builder, *terms: Any) -> Any:
    return scalars.simplify(sum(terms[0] if isinstance(terms[0], list | tuple) else terms))


@converts("size", "sym_size")
def _size(bb: Builder, input: Tensor, dim: int | None = None) -> Any:
    shape = dims(bb, input)
    return tuple(shape) if dim is None else shape[axis_of(input, dim)]


@converts("numel", "nelement", "sym_numel")
def _numel(bb: Builder, input: Any) -> Any:
    return scalars.product(input if isinstance(input, tuple) else dims(bb, input))


@converts("len")
def _length(bb: Builder, input: Any) -> Any:
    return len(input) if isinstance(input, list | tuple) else dims(bb, input)[0]


@converts("dim", "ndimension")
def _rank(bb: Builder, input: Tensor) -> int:
    return input.ty.ndim


@converts("item", "_local_scalar_dense")
def _item(bb: Builder, input: Tensor) -> Any:
    return from_tensor(bb, reshape(bb, input, []) if input.ty.ndim else input)


@converts("scalar_tensor")
def _scalar_tensor(bb: Builder, s: Any, dtype: Any = None) -> Tensor:
    return bb.emit(to_tensor(bb, s, dtype_name(dtype)))
