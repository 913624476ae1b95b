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
"""Float32 functions without branches or library calls, for scalars and vectors alike.

Each is within a few units in the last place, keeps NaN, and has the right limits at infinity.
The coefficients are minimax fits of the relative error.
"""

import math
from collections.abc import Sequence

from tvm import ir, tirx

from .builder import KernelBuilder, broadcast, dtype_of, lanes_of, vector_type

# (exp(r) - 1 - r) / r^2 for |r| <= log(2) / 2
_EXP = (0.499999934, 0.166665205, 0.0416683899, 0.0083687357, 0.00138145598)
# (log(1 + f) - f) / f^2 for 1 + f between sqrt(1/2) and sqrt(2)
_LOG = (
    *(-0.499999883, 0.333333256, -0.250015834, 0.200019766, -0.166090773),
    *(0.141817778, -0.132429778, 0.129046976, -0.0762211323),
)
# Numerators and denominators of f(x) / x, in powers of x^2. They pass 1 before the limit.
_TANH = (
    (1.0, 0.133839804, 0.0034989962, 2.06612646e-05, 1.34198249e-08),
    (1.0, 0.467173019, 0.0258902068, 0.000329103858, 7.80473057e-07),
)
_ERF = (
    (1.12837917, 0.189879742, 0.0526793382, 0.00374284802, 0.000284339354, 2.05388278e-06),
    (1.0, 0.501609482, 0.113891472, 0.0149240244, 0.00115693381, 3.81022737e-05),
)
# (sin(r) - r) / r^3 for |r| <= 1.74, a little over pi / 2, in powers of r^2
_SIN = (-0.166666666, 0.00833332818, -0.000198405188, 2.750899e-06, -2.36242827e-08)
#: `sin` and `cos` take arguments up to this size.
LARGEST_ANGLE = 2.0**20
# A high part has so few bits that its product with an exponent, or a count of turns, is exact.
_LOG2_HIGH = 355 / 512
_LOG2_LOW = math.log(2) - _LOG2_HIGH
_PI_HIGH = round(math.pi * 2**28) / 2**28
_PI_LOW = (math.pi - _PI_HIGH) + math.sin(math.pi)
# Adding this rounds a float to an integer, which is then in the low bits of the sum.
_ROUNDER = 1.5 * 2**23


def fma(a: ir.Expr, b: ir.Expr, c: ir.Expr) -> ir.Expr:
    """Return ``a * b + c``, as one instruction where the CPU has it. Scalars are broadcast."""
    lanes = max(lanes_of(a), lanes_of(b), lanes_of(c))
    a, b, c = (broadcast(value, lanes) for value in (a, b, c))
    return tirx.call_llvm_pure_intrin(dtype_of(a), "llvm.fmuladd", a, b, c)


def exp(k: KernelBuilder, x: ir.Expr) -> ir.Expr:
    """Return e to the power of `x`."""
    mantissa, exponent = _split_exp(k, _clamp(k, x, -104.0, 89.0))
    # Two factors reach the subnormal numbers and infinity, which one could not.
    half = k.let(tirx.RShift(exponent, _like(exponent, 1)))
    return k.let(mantissa * _power_of_two(half) * _power_of_two(exponent - half))


def sigmoid(k: KernelBuilder, x: ir.Expr) -> ir.Expr:
    """Return ``1 / (1 + exp(-x))``. Results below the smallest normal number may be 0."""
    mantissa, exponent = _split_exp(k, _clamp(k, x * _like(x, -1.0), -80.0, 89.0))
    one = _like(x, 1.0)
    return k.let(tirx.Div(one, fma(mantissa, _power_of_two(exponent), one)))


def tanh(k: KernelBuilder, x: ir.Expr) -> ir.Expr:
    """Return the hyperbolic tangent of `x`."""
    return _saturating_odd_function(k, x, 10.0, *_TANH)


def erf(k: KernelBuilder, x: ir.Expr) -> ir.Expr:
    """Return the error function of `x`."""
    return _saturating_odd_function(k, x, 4.25, *_ERF)


def log(k: KernelBuilder, x: ir.Expr) -> ir.Expr:
    """Return the natural logarithm of `x`."""
    x = k.let(x)
    subnormal = k.let(tirx.LT(x, _like(x, 2.0**-126)))
    bits = k.let(_reinterpret("int32", tirx.Select(subnormal, x * _like(x, 2.0**23), x)))
    sqrt_half_bits, shift = _like(bits, 0x3F3504F3), _like(bits, 23)
    exponent = k.let(tirx.RShift(bits - sqrt_half_bits, shift))
    f = k.let(_reinterpret("float32", bits - tirx.LShift(exponent, shift)) - _like(x, 1.0))
    n = k.let(tirx.Cast(dtype_of(x), tirx.Select(subnormal, exponent - shift, exponent)))
    small = fma(f * f, _polynomial(k, f, _LOG), n * _like(x, _LOG2_LOW)) + f
    result = fma(n, _like(x, _LOG2_HIGH), small)
    zero, infinity = _like(x, 0.0), _like(x, math.inf)
    special = tirx.Select(tirx.EQ(x, zero), _like(x, -math.inf), _like(x, math.nan))
    positive = tirx.Select(tirx.LT(x, infinity), result, infinity)
    return k.let(tirx.Select(tirx.GT(x, zero), positive, special))


def sin(k: KernelBuilder, x: ir.Expr) -> ir.Expr:
    """Return the sine of `x`, whose magnitude is at most `LARGEST_ANGLE`."""
    x = k.let(x)
    return k.let(tirx.Select(tirx.EQ(x, _like(x, 0.0)), x, _shifted_sine(k, x, 0.0)))


def cos(k: KernelBuilder, x: ir.Expr) -> ir.Expr:
    """Return the cosine of `x`, whose magnitude is at most `LARGEST_ANGLE`."""
    return _shifted_sine(k, k.let(x), 0.5)


def _shifted_sine(k: KernelBuilder, x: ir.Expr, shift: float) -> ir.Expr:
    """Return sin(x + shift * pi). In float64, a zero keeps its bits and a peak is exactly 1."""
    rounder = _like(x, _ROUNDER)
    rounded = k.let(fma(x, _like(x, 1 / math.pi), _like(x, shift)) + rounder)
    half_turns, r = (
        k.let(tirx.Cast(vector_type("float64", lanes_of(x)), value))
        for value in (rounded - rounder - _like(x, shift), x)
    )
    r = k.let(fma(half_turns, _like(r, -_PI_LOW), fma(half_turns, _like(r, -_PI_HIGH), r)))
    square = k.let(r * r)
    sine = k.let(tirx.Cast(dtype_of(x), fma(r * square, _polynomial(k, square, _SIN), r)))
    bits = _reinterpret("int32", sine)
    sign = tirx.LShift(_reinterpret("int32", rounded), _like(bits, 31))
    return k.let(_reinterpret("float32", tirx.BitwiseXor(bits, sign)))


def _split_exp(k: KernelBuilder, x: ir.Expr) -> tuple[ir.Expr, ir.Expr]:
    """Return m and the integer n such that exp(x) is m * 2^n."""
    rounder = _like(x, _ROUNDER)
    rounded = k.let(fma(x, _like(x, 1 / math.log(2)), rounder))
    n = k.let(rounded - rounder)
    r = k.let(fma(n, _like(x, -_LOG2_LOW), fma(n, _like(x, -_LOG2_HIGH), x)))
    mantissa = k.let(fma(r * r, _polynomial(k, r, _EXP), r) + _like(x, 1.0))
    return mantissa, k.let(_reinterpret("int32", rounded) - _reinterpret("int32", rounder))


def _saturating_odd_function(
    k: KernelBuilder,
    x: ir.Expr,
    limit: float,
    numerator: Sequence[float],
    denominator: Sequence[float],
) -> ir.Expr:
    x = _clamp(k, x, -limit, limit)
    square = k.let(x * x)
    ratio = tirx.Div(x * _polynomial(k, square, numerator), _polynomial(k, square, denominator))
    return _clamp(k, ratio, -1.0, 1.0)


def _polynomial(k: KernelBuilder, x: ir.Expr, coefficients: Sequence[float]) -> ir.Expr:
    """Evaluate by Estrin's scheme, whose chain of dependent operations is short."""
    terms = [_like(x, coefficient) for coefficient in coefficients]
    while len(terms) > 1:
        pairs = [fma(high, x, low) for low, high in zip(terms[::2], terms[1::2])]
        terms = pairs + terms[2 * len(pairs) :]
        x = k.let(x * x)
    return k.let(terms[0])


def _clamp(k: KernelBuilder, x: ir.Expr, low: float, high: float) -> ir.Expr:
    """Clamp with comparisons that NaN fails, so that it passes through."""
    x = k.let(x)
    x = k.let(tirx.Select(tirx.GT(_like(x, low), x), _like(x, low), x))
    return k.let(tirx.Select(tirx.LT(_like(x, high), x), _like(x, high), x))


def _power_of_two(exponent: ir.Expr) -> ir.Expr:
    biased = exponent + _like(exponent, 127)
    return _reinterpret("float32", tirx.LShift(biased, _like(exponent, 23)))


def _reinterpret(dtype: str, x: ir.Expr) -> ir.Expr:
    return tirx.call_intrin(vector_type(dtype, lanes_of(x)), "tirx.reinterpret", x)


def _like(x: ir.Expr, value: float) -> ir.Expr:
    return broadcast(tirx.const(value, dtype_of(x).partition("x")[0]), lanes_of(x))
