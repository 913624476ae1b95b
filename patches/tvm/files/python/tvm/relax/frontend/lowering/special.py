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
"""Elementwise functions that keep their precision where the plain formula would lose it."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np

from tvm.relax import Expr, op

from .builder import Builder
from .numeric import like, widened
from .values import cast, dtype_of

# Below this, 1 + x has lost too many of the bits of x.
_SMALL = 0.25


def _polynomial(bb: Builder, x: Expr, coefficients: Sequence[float]) -> Expr:
    x = bb.emit(x)
    terms = [like(x, coefficient) for coefficient in reversed(coefficients)]
    return functools.reduce(lambda total, term: bb.emit(op.add(op.multiply(total, x), term)), terms)


def _is_small(x: Expr) -> Expr:
    return op.less(op.abs(x), like(x, _SMALL))


def log1p(bb: Builder, x: Expr) -> Expr:
    """``log(1 + x)``, which is ``2 * atanh(x / (2 + x))``."""
    wide = widened(bb, x)
    ratio = bb.emit(op.divide(wide, op.add(wide, like(wide, 2))))
    coefficients = [2 / (2 * n + 1) for n in range(10 if dtype_of(x) == "float64" else 5)]
    series = op.multiply(ratio, _polynomial(bb, op.square(ratio), coefficients))
    plain = op.log(op.add(wide, like(wide, 1)))
    return cast(bb, op.where(_is_small(wide), series, plain), dtype_of(x))


def expm1(bb: Builder, x: Expr) -> Expr:
    """``exp(x) - 1``."""
    wide = widened(bb, x)
    coefficients = [1 / math.factorial(n + 1) for n in range(13 if dtype_of(x) == "float64" else 7)]
    series = op.multiply(wide, _polynomial(bb, wide, coefficients))
    plain = op.subtract(op.exp(wide), like(wide, 1))
    return cast(bb, op.where(_is_small(wide), series, plain), dtype_of(x))


@functools.cache
def _erfc_exponent(dtype: str) -> list[float]:
    """The p in ``erfc(z) = t * exp(p(2 * t - 1) - z * z)``, with ``t = 2 / (2 + z)``."""
    degree, largest = (25, 26.0) if dtype == "float64" else (11, 10.0)

    def exponent(u: float) -> float:
        t = (u + 1) / 2
        z = 2 / t - 2
        return math.log(math.erfc(z) / t) + z * z

    domain = [4 / (2 + largest) - 1, 1]
    fit = np.polynomial.Chebyshev.interpolate(np.vectorize(exponent), degree, domain)
    return list(map(float, fit.convert(kind=np.polynomial.Polynomial).coef))


def erfc(bb: Builder, x: Expr) -> Expr:
    """``1 - erf(x)``, also in the tail, where that formula is all rounding error."""
    wide = widened(bb, x)
    one, two = like(wide, 1), like(wide, 2)
    t = bb.emit(op.divide(two, op.add(op.abs(wide), two)))
    exponent = _polynomial(bb, op.subtract(op.add(t, t), one), _erfc_exponent(dtype_of(wide)))
    tail = bb.emit(op.multiply(t, op.exp(op.subtract(exponent, op.square(wide)))))
    return cast(bb, op.where(wide < like(wide, 0), op.subtract(two, tail), tail), dtype_of(x))
