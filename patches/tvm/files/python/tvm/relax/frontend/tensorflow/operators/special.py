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
from typing import Any

import numpy as np

from tvm import tirx
from tvm.relax import Expr, op

from ...lowering import Builder
from ...lowering.broadcasting import broadcast
from ...lowering.numeric import like, map_elements
from ..registry import operator


def _polynomial(x: Any, coefficients: Sequence[float]) -> Any:
    terms = [tirx.const(float(c), x.ty.dtype) for c in reversed(coefficients)]
    return functools.reduce(lambda total, term: total * x + term, terms)


@operator("Log1p")
def log1p(bb: Builder, x: Expr) -> Expr:
    """``log(1 + x)``."""
    return map_elements(bb, x, tirx.log1p, "log1p")


@operator("Xlog1py")
def _xlog1py(bb: Builder, x: Expr, y: Expr) -> Expr:
    x, y = broadcast(bb, x, y)
    return op.where(op.equal(x, like(x, 0)), like(x, 0), op.multiply(x, log1p(bb, y)))


@operator("Expm1")
def _expm1(bb: Builder, x: Expr) -> Expr:
    def element(value: Any) -> Any:
        degree = 13 if value.ty.dtype == "float64" else 7
        series = value * _polynomial(value, [1 / math.factorial(n + 1) for n in range(degree)])
        return tirx.Select(tirx.abs(value) < 0.25, series, tirx.exp(value) - 1)

    return map_elements(bb, x, element, "expm1")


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


@operator("Erfc")
def _erfc(bb: Builder, x: Expr) -> Expr:
    # 1 - erf(x) is all rounding error in the tail, which is where erfc is wanted.
    def element(value: Any) -> Any:
        dtype = value.ty.dtype
        t = tirx.const(2, dtype) / (tirx.abs(value) + 2)
        tail = t * tirx.exp(_polynomial(t * 2 - 1, _erfc_exponent(dtype)) - value * value)
        return tirx.Select(value < 0, 2 - tail, tail)

    return map_elements(bb, x, element, "erfc")
