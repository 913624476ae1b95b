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
"""The running result of a reduction."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from tvm import ir, tirx

from .. import elementwise
from ..builder import Int, KernelBuilder, Variable, broadcast, int64, lanes_of

_Combine: TypeAlias = Callable[[ir.Expr, ir.Expr], ir.Expr]
_COMBINE: dict[str, _Combine] = {
    "max": lambda a, b: tirx.Select(tirx.GT(a, b), a, b),
    "mean": tirx.Add,
    "min": lambda a, b: tirx.Select(tirx.LT(a, b), a, b),
    "prod": tirx.Mul,
    "sum": tirx.Add,
}


class Reducer:
    """Combines vectors lane by lane. Float16 is combined in float32.

    Attributes
    ----------
    identity : Expr
        The scalar that changes nothing, which is also the result for no elements.
    """

    def __init__(self, k: KernelBuilder, operator: str, dtype: str, lanes: int) -> None:
        self._k, self._operator, self._dtype, self._lanes = k, operator, dtype, lanes
        self._combine = _COMBINE[operator]
        self.identity = elementwise.widen(elementwise.literal(identity(operator, dtype), dtype))
        self._total = k.variable(broadcast(self.identity, lanes), operator)
        # A maximum that kept NaN would take several instructions, each waiting for the last.
        self._nans = None
        if operator in ("max", "min") and dtype in elementwise.FLOATS:
            self._nans = k.variable(elementwise.widen(elementwise.literal(-0.0, dtype, lanes)))

    def add(self, value: ir.Expr) -> None:
        """Take in a vector, or a scalar for each lane."""
        value = self._k.let(broadcast(value, self._lanes))
        self._total.set(self._combine(value, self._total.get()))
        if self._nans is not None:
            self._nans.set(tirx.Select(tirx.EQ(value, value), self._nans.get(), value))

    def result(self, count: Int, across_lanes: bool) -> ir.Expr:
        """Return the result for `count` elements: of each lane, or of all lanes together."""

        def finish(variable: Variable, combine: _Combine) -> ir.Expr:
            value = variable.get()
            return elementwise.across_lanes(self._k, value, combine) if across_lanes else value

        total = finish(self._total, self._combine)
        if self._nans is not None:
            total = tirx.Add(total, finish(self._nans, tirx.Add))
        if self._operator == "mean":
            divisor = elementwise.cast(int64(count), elementwise.scalar_type(total))
            total = elementwise.divide(self._k, total, broadcast(divisor, lanes_of(total)))
        return self._k.let(elementwise.cast(total, self._dtype))


def identity(operator: str, dtype: str) -> float:
    """Return the result of a reduction over no elements."""
    if operator not in ("max", "min"):
        return int(operator == "prod")
    is_float = dtype in elementwise.FLOATS
    low, high = (-math.inf, math.inf) if is_float else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return low if operator == "max" else high
