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
"""Python's ``%``, ``//`` and ``**``, which Relax computes inexactly or not at all."""

from tvm.relax import Expr, op

from .broadcasting import broadcast, elementwise
from .builder import Builder
from .numeric import is_float, like
from .values import constant, dtype_of

# Any larger power of an integer is 0, 1 or -1, or overflows.
_EXPONENT_BITS = 6


def _truncated(bb: Builder, a: Expr, b: Expr) -> tuple[Expr, Expr]:
    """The exact remainder with the sign of ``a``, and where it differs in sign from ``b``."""
    rest, zero = bb.emit(op.mod(a, b)), like(a, 0)
    differs = op.logical_xor(op.less(rest, zero), op.less(b, zero))
    return rest, op.logical_and(differs, op.not_equal(rest, zero))


def remainder(bb: Builder, a: Expr, b: Expr) -> Expr:
    """``a % b``. For floats, Relax would start from a rounded quotient: 1 % 0.1 is not 0."""
    if not is_float(a):
        return elementwise(bb, op.floor_mod, a, b)
    a, b = broadcast(bb, a, b)
    rest, differs = _truncated(bb, a, b)
    return bb.emit(op.where(differs, op.add(rest, b), rest))


def floor_divide(bb: Builder, a: Expr, b: Expr) -> Expr:
    """``a // b``, which goes with :func:`remainder`."""
    if not is_float(a):
        return elementwise(bb, op.floor_divide, a, b)
    a, b = broadcast(bb, a, b)
    rest, differs = _truncated(bb, a, b)
    quotient = op.round(op.divide(op.subtract(a, rest), b))
    lowered = op.subtract(quotient, op.astype(differs, dtype_of(a)))
    return bb.emit(op.where(op.equal(b, like(b, 0)), op.divide(a, b), lowered))


def power(bb: Builder, base: Expr, exponent: Expr) -> Expr:
    """``base ** exponent``. For integers, it is rounded toward zero."""
    if is_float(base):
        return elementwise(bb, op.power, base, exponent)
    fixed = constant(bb, exponent)
    if fixed is not None and not fixed.ndim and fixed >= 0:
        return _by_squaring(bb, base, int(fixed)) if fixed else bb.emit(op.ones_like(base))
    base, exponent = broadcast(bb, base, exponent)
    zero, one = like(base, 0), like(base, 1)
    is_whole = op.logical_or(op.greater_equal(exponent, zero), op.equal(op.abs(base), one))
    result = op.astype(is_whole, dtype_of(base))
    for bit in range(_EXPONENT_BITS):
        is_set = op.not_equal(op.bitwise_and(exponent, like(base, 1 << bit)), zero)
        result = bb.emit(op.multiply(result, op.where(is_set, base, one)))
        base = bb.emit(op.multiply(base, base))
    is_large = op.greater_equal(exponent, like(base, 1 << _EXPONENT_BITS))
    return bb.emit(op.multiply(result, op.where(is_large, base, one)))


def _by_squaring(bb: Builder, base: Expr, exponent: int) -> Expr:
    if exponent == 1:
        return base
    if exponent % 2 or exponent <= 4:
        return bb.emit(op.multiply(_by_squaring(bb, base, exponent - 1), base))
    root = _by_squaring(bb, base, exponent // 2)
    return bb.emit(op.multiply(root, root))
