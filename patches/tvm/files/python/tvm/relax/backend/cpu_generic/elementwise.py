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
"""The table that turns elementwise operators into expressions on scalars and vectors."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from tvm import ir, relax, tirx

from . import vector_math
from .builder import KernelBuilder, broadcast, dtype_of, lanes_of, shuffle, vector_type
from .graph import element_type, has_shapes, operator_name

FLOATS = ("float16", "float32", "float64")
INTEGERS = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
NUMBERS = FLOATS + INTEGERS
#: The types that kernels can load and store.
TYPES = (*NUMBERS, "bool")


def supports(call: relax.Expr) -> bool:
    """Return whether `apply` can compute a call, and all its tensors have shapes."""
    types, _ = _OPERATORS.get(operator_name(call), ((), None))
    if not types or not has_shapes(call) or element_type(call) not in TYPES:
        return False
    operands = tensor_operands(call)
    return (
        bool(operands)
        and all(element_type(x) in types for x in operands)
        and all(ir.is_prim_expr(x) or isinstance(x.ty, relax.TensorType) for x in call.args)
    )


def tensor_operands(call: ir.Call) -> list[relax.Expr]:
    """Return the arguments of a call that are tensors."""
    return [x for x in call.args if isinstance(x.ty, relax.TensorType)]


def apply(k: KernelBuilder, call: ir.Call, operands: Sequence[ir.Expr]) -> ir.Expr:
    """Emit an elementwise operator.

    Parameters
    ----------
    k : KernelBuilder
        Where to emit it.

    call : Call
        A call that the table `supports`. Its scalar arguments, such as the bounds of a clip, are
        used as they are.

    operands : Sequence[Expr]
        For each of the `tensor_operands`, a scalar or a vector of the tensor's element type.

    Returns
    -------
    result : Expr
        A value of the call's element type, with as many lanes as the widest operand.
    """
    name, given = operator_name(call), iter(operands)
    lanes, dtype = max(map(lanes_of, operands)), scalar_type(operands[-1])
    values = [_bound(x, dtype) if ir.is_prim_expr(x) else next(given) for x in call.args]
    values = [k.let(broadcast(widen(value), lanes)) for value in values]
    attributes = [getattr(call.attrs, key) for key in _ATTRIBUTES.get(name, ())]
    return k.let(cast(_OPERATORS[name][1](k, *values, *attributes), element_type(call)))


def scalar_type(value: ir.Expr) -> str:
    """Return the type of a value's lanes."""
    return dtype_of(value).partition("x")[0]


def literal(value: float, dtype: str, lanes: int = 1) -> ir.Expr:
    """Return a number as a scalar or a vector."""
    scalar = tirx.FloatImm(dtype, value) if dtype in FLOATS else tirx.const(int(value), dtype)
    return broadcast(scalar, lanes)


def cast(value: ir.Expr, dtype: str) -> ir.Expr:
    """Convert each lane."""
    if scalar_type(value) == dtype:
        return value
    if dtype == "bool":
        return tirx.Not(tirx.EQ(value, _like(value, 0)))
    if scalar_type(value) == "bool":
        lanes = lanes_of(value)
        return tirx.Select(value, literal(1, dtype, lanes), literal(0, dtype, lanes))
    return tirx.Cast(vector_type(dtype, lanes_of(value)), value)


def widen(value: ir.Expr) -> ir.Expr:
    """Convert float16, in which CPUs do no arithmetic, to float32."""
    return cast(value, "float32") if scalar_type(value) == "float16" else value


def maximum(a: ir.Expr, b: ir.Expr) -> ir.Expr:
    """Return the larger value, or NaN if either is."""
    return tirx.Select(_or_is_nan(tirx.GT(a, b), a), a, b)


def minimum(a: ir.Expr, b: ir.Expr) -> ir.Expr:
    """Return the smaller value, or NaN if either is."""
    return tirx.Select(_or_is_nan(tirx.LT(a, b), a), a, b)


def across_lanes(
    k: KernelBuilder, vector: ir.Expr, combine: Callable[[ir.Expr, ir.Expr], ir.Expr]
) -> ir.Expr:
    """Combine all the lanes of a vector into a scalar."""
    lanes = lanes_of(vector)
    if lanes == 1:
        return vector
    half = lanes // 2
    low, high = (k.let(shuffle([vector], range(i, i + half))) for i in (0, half))
    total = across_lanes(k, k.let(combine(low, high)), combine)
    return k.let(combine(total, k.let(shuffle([vector], [lanes - 1])))) if lanes % 2 else total


def cost(call: ir.Call) -> int:
    """Return about how many instructions a vector of an operator's results takes."""
    return _COSTS.get(operator_name(call), 1)


def _like(x: ir.Expr, value: float) -> ir.Expr:
    return literal(value, scalar_type(x), lanes_of(x))


def _is_float(x: ir.Expr) -> bool:
    return scalar_type(x) in FLOATS


def _is_nan(x: ir.Expr) -> ir.Expr:
    return tirx.Not(tirx.EQ(x, x))


def _or_is_nan(condition: ir.Expr, x: ir.Expr) -> ir.Expr:
    return tirx.Or(condition, _is_nan(x)) if _is_float(x) else condition


def _bound(value: ir.Expr, dtype: str) -> ir.Expr:
    """Convert a scalar argument. A literal beyond an integer type's range stands for its end."""
    if dtype in INTEGERS and isinstance(value, tirx.IntImm | tirx.FloatImm):
        bits, unsigned = ir.PrimType(dtype).dtype.bits, dtype.startswith("u")
        low, high = (0, 2**bits - 1) if unsigned else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        return literal(min(max(value.value, low), high), dtype)
    return cast(value, dtype)


def _intrinsic(name: str) -> Callable[..., ir.Expr]:
    return lambda k, *xs: tirx.call_llvm_pure_intrin(dtype_of(xs[0]), f"llvm.{name}", *xs)


def _rounding(name: str) -> Callable[..., ir.Expr]:
    return lambda k, x: _intrinsic(name)(k, x) if _is_float(x) else x


def _library(name: str, float32: Callable[..., ir.Expr] | None = None) -> Callable[..., ir.Expr]:
    """Call the C library for each lane, unless there is a vector form for the type."""

    def function(k: KernelBuilder, *xs: ir.Expr) -> ir.Expr:
        dtype, lanes = scalar_type(xs[0]), lanes_of(xs[0])
        if float32 and dtype == "float32":
            return float32(k, *xs)
        symbol = name + "f" * (dtype == "float32")
        if lanes == 1:
            return tirx.call_pure_extern(dtype, symbol, *xs)
        arrays = [k.scratch(lanes, dtype) for _ in xs]
        for array, x in zip(arrays, xs):
            k.store(array, 0, x)
        with k.loop(lanes, name="lane") as lane:
            arguments = [k.load(array, lane) for array in arrays]
            k.store(arrays[0], lane, tirx.call_pure_extern(dtype, symbol, *arguments))
        return k.load(arrays[0], 0, lanes)

    return function


def _periodic(name: str, float32: Callable[..., ir.Expr]) -> Callable[..., ir.Expr]:
    """Use a vector form, and the C library for a vector that has too large an angle for it."""

    def function(k: KernelBuilder, x: ir.Expr) -> ir.Expr:
        result = k.variable(float32(k, x))
        is_large = k.let(tirx.GT(_abs(k, x), _like(x, vector_math.LARGEST_ANGLE)))
        with k.when(across_lanes(k, is_large, tirx.Or)):
            result.set(tirx.Select(is_large, _library(name)(k, x), result.get()))
        return result.get()

    return _library(name, function)


def _plain(node: Callable[..., ir.Expr]) -> Callable[..., ir.Expr]:
    return lambda k, *xs: node(*xs)


def _logical(node: Callable[..., ir.Expr]) -> Callable[..., ir.Expr]:
    return lambda k, *xs: node(*(cast(x, "bool") for x in xs))


def _at_least(x: ir.Expr, bound: ir.Expr) -> ir.Expr:
    return tirx.Select(tirx.LT(x, bound), bound, x)


def _clip(k: KernelBuilder, x: ir.Expr, low: ir.Expr, high: ir.Expr) -> ir.Expr:
    return _at_least(k.let(tirx.Select(tirx.GT(x, high), high, x)), low)


def _negative(k: KernelBuilder, x: ir.Expr) -> ir.Expr:
    return tirx.Sub(_like(x, -0.0), x)


def _abs(k: KernelBuilder, x: ir.Expr) -> ir.Expr:
    if _is_float(x):
        return _intrinsic("fabs")(k, x)
    return tirx.Select(tirx.LT(x, _like(x, 0)), _negative(k, x), x)


def _sign(k: KernelBuilder, x: ir.Expr) -> ir.Expr:
    zero, one = _like(x, 0), _like(x, 1)
    not_positive = tirx.Select(tirx.LT(x, zero), _negative(k, one), x)
    return tirx.Select(tirx.GT(x, zero), one, not_positive)


def divide(k: KernelBuilder, a: ir.Expr, b: ir.Expr) -> ir.Expr:
    """Divide. Integers round towards zero, and never trap: a masked lane may hold anything."""
    if _is_float(a):
        return tirx.Div(a, b)
    zero, one = _like(a, 0), _like(a, 1)
    is_zero = k.let(tirx.EQ(b, zero))
    is_negation = k.let(tirx.And(tirx.LT(b, zero), tirx.EQ(tirx.Add(b, one), zero)))
    quotient = tirx.Div(a, k.let(tirx.Select(tirx.Or(is_zero, is_negation), one, b)))
    return tirx.Select(is_zero, zero, tirx.Select(is_negation, _negative(k, a), quotient))


def _mod(k: KernelBuilder, a: ir.Expr, b: ir.Expr) -> ir.Expr:
    if _is_float(a):
        return _library("fmod")(k, a, b)
    return tirx.Sub(a, tirx.Mul(k.let(divide(k, a, b)), b))


def _rounds_up(remainder: ir.Expr, b: ir.Expr) -> ir.Expr:
    zero = _like(b, 0)
    below, above = tirx.LT(remainder, zero), tirx.GT(remainder, zero)
    return tirx.Or(tirx.And(below, tirx.GT(b, zero)), tirx.And(above, tirx.LT(b, zero)))


def _floor_divide(k: KernelBuilder, a: ir.Expr, b: ir.Expr) -> ir.Expr:
    quotient = k.let(divide(k, a, b))
    if _is_float(a):
        return _intrinsic("floor")(k, quotient)
    remainder = k.let(tirx.Sub(a, tirx.Mul(quotient, b)))
    return tirx.Sub(quotient, cast(_rounds_up(remainder, b), scalar_type(a)))


def _floor_mod(k: KernelBuilder, a: ir.Expr, b: ir.Expr) -> ir.Expr:
    remainder = k.let(_mod(k, a, b))
    return tirx.Select(_rounds_up(remainder, b), tirx.Add(remainder, b), remainder)


_erf = _library("erf", vector_math.erf)
_exp = _library("exp", vector_math.exp)
_log = _library("log", vector_math.log)
_tanh = _library("tanh", vector_math.tanh)


def _sigmoid(k: KernelBuilder, x: ir.Expr) -> ir.Expr:
    if scalar_type(x) == "float32":
        return vector_math.sigmoid(k, x)
    return tirx.Div(_like(x, 1), _like(x, 1) + _exp(k, k.let(_negative(k, x))))


def _gelu(k: KernelBuilder, x: ir.Expr) -> ir.Expr:
    half = _like(x, 0.5)
    return x * vector_math.fma(_erf(k, k.let(x * _like(x, 0.5**0.5))), half, half)


def _gelu_tanh(k: KernelBuilder, x: ir.Expr) -> ir.Expr:
    half, scale = _like(x, 0.5), math.sqrt(2 / math.pi)
    inner = x * vector_math.fma(x * x, _like(x, 0.044715 * scale), _like(x, scale))
    return x * vector_math.fma(_tanh(k, k.let(inner)), half, half)


def _leaky_relu(k: KernelBuilder, x: ir.Expr, alpha: float) -> ir.Expr:
    return tirx.Select(tirx.GT(x, _like(x, 0)), x, x * _like(x, alpha))


def _selu(k: KernelBuilder, x: ir.Expr) -> ir.Expr:
    negative = _like(x, 1.6732632423543772) * (_exp(k, x) - _like(x, 1))
    return _like(x, 1.0507009873554805) * tirx.Select(tirx.GT(x, _like(x, 0)), x, negative)


def _softplus(k: KernelBuilder, x: ir.Expr, beta: float, threshold: float) -> ir.Expr:
    scaled = k.let(x * _like(x, beta))
    small = k.let(_exp(k, k.let(_negative(k, _abs(k, scaled)))))
    total = k.let(small + _like(x, 1))
    # The second term puts back what rounding 1 + small has lost.
    log1p = _log(k, total) + tirx.Div(small - (total - _like(x, 1)), total)
    smooth = (_at_least(scaled, _like(x, 0)) + log1p) * _like(x, 1 / beta)
    return tirx.Select(tirx.GT(scaled, _like(x, threshold)), x, smooth)


def _compare(node: Callable[..., ir.Expr]) -> Callable[..., ir.Expr]:
    def compare(k: KernelBuilder, *xs: ir.Expr) -> ir.Expr:
        return node(*(cast(x, "uint8") if scalar_type(x) == "bool" else x for x in xs))

    return compare


def _differs(a: ir.Expr, b: ir.Expr) -> ir.Expr:
    return tirx.Not(tirx.EQ(a, b))


def _magnitude_is(node: Callable[..., ir.Expr]) -> Callable[..., ir.Expr]:
    return lambda k, x: node(_abs(k, x), _like(x, math.inf))


_TRIGONOMETRY = "acos acosh asin asinh atan atan2 atanh cosh sinh tan"
_COSTS = {
    **dict.fromkeys("divide floor_divide rsqrt sqrt".split(), 4),
    **dict.fromkeys("cos erf exp log sigmoid sin tanh".split(), 16),
    **dict.fromkeys("nn.gelu nn.gelu_tanh nn.selu nn.silu nn.softplus".split(), 20),
    **dict.fromkeys([*_TRIGONOMETRY.split(), "floor_mod", "mod", "power"], 200),
}
_ATTRIBUTES = {"nn.leakyrelu": ["alpha"], "nn.softplus": ["beta", "threshold"]}
_OPERATORS: dict[str, tuple[Sequence[str], Any]] = {
    **{name: (FLOATS, _library(name)) for name in _TRIGONOMETRY.split()},
    **{name: (NUMBERS, _rounding(name)) for name in ("ceil", "floor", "trunc")},
    "round": (NUMBERS, _rounding("roundeven")),
    "abs": (NUMBERS, _abs),
    "add": (NUMBERS, _plain(tirx.Add)),
    "astype": (TYPES, lambda k, x: x),
    "bitwise_and": ((*INTEGERS, "bool"), _plain(tirx.BitwiseAnd)),
    "bitwise_not": ((*INTEGERS, "bool"), _plain(tirx.BitwiseNot)),
    "bitwise_or": ((*INTEGERS, "bool"), _plain(tirx.BitwiseOr)),
    "bitwise_xor": ((*INTEGERS, "bool"), _plain(tirx.BitwiseXor)),
    "clip": (NUMBERS, _clip),
    "cos": (FLOATS, _periodic("cos", vector_math.cos)),
    "divide": (NUMBERS, divide),
    "equal": (TYPES, _compare(tirx.EQ)),
    "erf": (FLOATS, _erf),
    "ewise_fma": (FLOATS, _plain(vector_math.fma)),
    "exp": (FLOATS, _exp),
    "floor_divide": (NUMBERS, _floor_divide),
    "floor_mod": (NUMBERS, _floor_mod),
    "greater": (TYPES, _compare(tirx.GT)),
    "greater_equal": (TYPES, _compare(tirx.GE)),
    "isfinite": (FLOATS, _magnitude_is(tirx.LT)),
    "isinf": (FLOATS, _magnitude_is(tirx.EQ)),
    "isnan": (FLOATS, _plain(_is_nan)),
    "less": (TYPES, _compare(tirx.LT)),
    "less_equal": (TYPES, _compare(tirx.LE)),
    "log": (FLOATS, _log),
    "logical_and": (TYPES, _logical(tirx.And)),
    "logical_not": (TYPES, _logical(tirx.Not)),
    "logical_or": (TYPES, _logical(tirx.Or)),
    "logical_xor": (TYPES, _logical(tirx.BitwiseXor)),
    "maximum": (NUMBERS, _plain(maximum)),
    "minimum": (NUMBERS, _plain(minimum)),
    "mod": (NUMBERS, _mod),
    "multiply": (NUMBERS, _plain(tirx.Mul)),
    "negative": (NUMBERS, _negative),
    "nn.gelu": (FLOATS, _gelu),
    "nn.gelu_tanh": (FLOATS, _gelu_tanh),
    "nn.leakyrelu": (FLOATS, _leaky_relu),
    "nn.relu": (NUMBERS, lambda k, x: _at_least(x, _like(x, 0))),
    "nn.selu": (FLOATS, _selu),
    "nn.silu": (FLOATS, lambda k, x: x * _sigmoid(k, x)),
    "nn.softplus": (FLOATS, _softplus),
    "not_equal": (TYPES, _compare(_differs)),
    "power": (FLOATS, _library("pow")),
    "rsqrt": (FLOATS, lambda k, x: tirx.Div(_like(x, 1), _intrinsic("sqrt")(k, x))),
    "sigmoid": (FLOATS, _sigmoid),
    "sign": (NUMBERS, _sign),
    "sin": (FLOATS, _periodic("sin", vector_math.sin)),
    "sqrt": (FLOATS, _intrinsic("sqrt")),
    "square": (NUMBERS, lambda k, x: tirx.Mul(x, x)),
    "subtract": (NUMBERS, _plain(tirx.Sub)),
    "tanh": (FLOATS, _tanh),
    "where": (TYPES, _plain(tirx.Select)),
}
#: The names of the operators in the table.
OPERATORS = tuple(_OPERATORS)
