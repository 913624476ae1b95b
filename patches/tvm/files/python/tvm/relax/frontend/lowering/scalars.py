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
"""Arithmetic on scalars that are Python numbers or expressions over symbolic variables.

Numbers in give a number out. Python's ``+ - * < <= > >=`` work on both kinds as they are;
use the functions here for everything else, ``==`` included.

Every symbolic variable is non-negative, as Relax assumes. No expression holds a call, since a
Relax shape cannot.
"""

import functools
import operator
from collections.abc import Iterable
from typing import Any, TypeAlias

import tvm_ffi

import tvm
from tvm import tirx

Int: TypeAlias = int | tirx.Expr
Condition: TypeAlias = bool | tirx.Expr
Scalar: TypeAlias = bool | int | float | tirx.Expr


def is_static(*values: Any) -> bool:
    """Whether no value is an expression."""
    return not any(isinstance(value, tvm.ir.Expr) for value in values)


def to_expr(value: Scalar, dtype: str | None = None) -> tirx.Expr:
    """The value as an expression; by default an int is int64 and a float is float64."""
    if isinstance(value, tvm.ir.Expr):
        return value if dtype is None else value.astype(dtype)
    return tvm.relax.prim_value(value) if dtype is None else tirx.const(value, dtype)


def unwrap(value: Any) -> Scalar:
    """The value as a Python number if it is a literal."""
    if isinstance(value, tirx.IntImm):
        return bool(value.value) if value.ty.dtype == "bool" else value.value
    return value.value if isinstance(value, tirx.FloatImm) else value


def variables(*values: Scalar) -> list[tirx.Var]:
    """The symbolic variables of the values, in order of first use."""
    symbolic = (value for value in values if not is_static(value))
    return list(dict.fromkeys(v for e in symbolic for v in tirx.analysis.undefined_vars(e)))


def size_analyzer(*values: Scalar) -> tvm.sym.Analyzer:
    """An analyzer that knows that the values' variables are non-negative."""
    analyzer = tvm.sym.Analyzer()
    for var in variables(*values):
        analyzer.update(var, tvm.sym.ConstIntBound(0, tvm.sym.ConstIntBound.POS_INF))
    return analyzer


def simplify(value: Scalar) -> Any:
    """The simplest form of the value; a Python number where possible."""
    value = unwrap(value)
    if is_static(value) or isinstance(value, tvm.ir.Var):
        return value
    return unwrap(size_analyzer(value).simplify(value))


def same(a: Scalar, b: Scalar) -> bool:
    """Whether two values are written alike. Use :func:`equal` to compare them at run time."""
    a, b = unwrap(a), unwrap(b)
    if is_static(a) or is_static(b):
        return is_static(a, b) and a == b
    return bool(tvm_ffi.structural_equal(a, b))


def _promote(a: Scalar, b: Scalar) -> tuple[tirx.Expr, tirx.Expr]:
    """Two expressions of one type. A number takes the other's type where that holds it."""
    if is_static(a) and not is_static(b):
        return _promote(b, a)[::-1]
    a = to_expr(a)
    dtype = a.ty.dtype
    b = to_expr(b, dtype if is_static(b) and dtype.startswith("float") else None)
    order = ["bool", "int32", "int64", "float32", "float64"]
    if b.ty.dtype != dtype:
        dtype = max(dtype, b.ty.dtype, key=order.index)
    return a.astype(dtype), b.astype(dtype)


def equal(a: Scalar, b: Scalar) -> Condition:
    """``a == b``."""
    return a == b if is_static(a, b) else simplify(tirx.EQ(*_promote(a, b)))


def not_equal(a: Scalar, b: Scalar) -> Condition:
    """``a != b``."""
    return negate(equal(a, b))


def negate(condition: Condition) -> Condition:
    """``not condition``."""
    return not condition if is_static(condition) else simplify(tirx.Not(condition))


def all_of(*conditions: Condition) -> Condition:
    """Whether every condition holds."""
    if not all(c for c in conditions if is_static(c)):
        return False
    unknown = [c for c in conditions if not is_static(c)]
    return simplify(functools.reduce(tirx.And, unknown)) if unknown else True


def any_of(*conditions: Condition) -> Condition:
    """Whether some condition holds."""
    return negate(all_of(*map(negate, conditions)))


def select(condition: Condition, if_true: Scalar, if_false: Scalar) -> Scalar:
    """``if_true if condition else if_false``."""
    condition = simplify(condition)
    if is_static(condition):
        return if_true if condition else if_false
    sides = _promote(if_true, if_false)
    result = simplify(tirx.Select(condition, *sides))
    if all(map(_is_guarded, _divisors(result))):
        return result
    # The simplifier has used the condition to drop the guard of a division. But both sides are
    # computed, so hide the condition from it.
    return simplify(tirx.Select(tirx.Cast("int64", condition) > 0, *sides))


def minimum(a: Scalar, b: Scalar) -> Scalar:
    """The smaller value."""
    return min(a, b) if is_static(a, b) else simplify(tirx.Min(*_promote(a, b)))


def maximum(a: Scalar, b: Scalar) -> Scalar:
    """The larger value."""
    return max(a, b) if is_static(a, b) else simplify(tirx.Max(*_promote(a, b)))


def absolute(value: Scalar) -> Scalar:
    """The magnitude."""
    return select(value < 0, -value, value)


def product(values: Iterable[Int]) -> Int:
    """The product, which is 1 for no values."""
    return simplify(functools.reduce(operator.mul, values, 1))


def _divisor(value: Int) -> Int:
    # The VM computes all sizes before it runs any check, and a division by zero would end the
    # process. The caller requires a divisor other than zero; until then any value will do.
    return select(equal(value, 0), 1, value)


def _divisors(value: Scalar) -> list[Int]:
    divisions: list[tirx.Expr] = []
    if not is_static(value):
        tvm_ffi.structural_walk(value, ((tirx.FloorDiv, tirx.FloorMod), divisions.append))
    return [unwrap(division.b) for division in divisions]


def _is_guarded(divisor: Int) -> bool:
    if isinstance(divisor, tirx.Select) and same(divisor.true_value, 1):
        if same(divisor.condition, equal(divisor.false_value, 0)):
            return True
    return same(equal(divisor, 0), False)


def floordiv(a: Int, b: Int) -> Int:
    """``a // b``. The caller requires that ``b`` is not zero."""
    return simplify(a // _divisor(b))


def floormod(a: Int, b: Int) -> Int:
    """``a % b``, with the sign of ``b``. The caller requires that ``b`` is not zero."""
    return simplify(a % _divisor(b))


def ceildiv(a: Int, b: Int) -> Int:
    """``a / b`` rounded up, for a positive ``b``."""
    return floordiv(a + (b - 1), b)


def truncdiv(a: Int, b: Int) -> Int:
    """``a / b`` rounded toward zero. The caller requires that ``b`` is not zero."""
    magnitude = floordiv(absolute(a), absolute(b))
    negative = select(b < 0, a > 0, a < 0)
    return select(negative, -magnitude, magnitude)


def truncmod(a: Int, b: Int) -> Int:
    """The remainder of :func:`truncdiv`, with the sign of ``a``."""
    magnitude = floormod(absolute(a), absolute(b))
    return select(a < 0, -magnitude, magnitude)


def to_float(value: Scalar, dtype: str = "float64") -> Scalar:
    """The value as a float of the given type."""
    return unwrap(to_expr(float(value) if is_static(value) else value, dtype))


def trunc(value: Scalar) -> Int:
    """The value rounded toward zero, as an integer."""
    return int(value) if is_static(value) else simplify(to_expr(value, "int64"))


def floor(value: Scalar) -> Int:
    """The value rounded down, as an integer."""
    whole = trunc(value)
    return simplify(whole - select(whole > value, 1, 0))


def ceil(value: Scalar) -> Int:
    """The value rounded up, as an integer."""
    whole = trunc(value)
    return simplify(whole + select(whole < value, 1, 0))
