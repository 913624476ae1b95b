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
"""Fourier transforms, as products with a table. A last axis of size 2 makes a tensor complex."""

import math

from tvm.relax import Expr, op

from . import scalars
from .broadcasting import matmul
from .builder import Builder
from .creation import iota
from .numeric import widened
from .reshaping import regrouped
from .scalars import Int
from .slicing import slice_axes
from .values import as_tensor, cast, const, dims, dtype_of, fold, from_scalars

LONGEST_TRANSFORM = 4096
"""The table has the square of this many elements."""


def transform(
    bb: Builder, x: Expr, length: Int, *, inverse: bool = False, onesided: bool = False
) -> Expr:
    """Transform the axis before the last, cut or padded with zeros to ``length`` points.

    The last axis holds a real part, or a real and an imaginary one. With ``onesided``, a spectrum
    lacks its mirrored half, and so the inverse is real.
    """
    x = as_tensor(bb, x)
    *outer, _, parts = dims(bb, x)
    if not isinstance(parts, int) or parts not in (1, 2):
        raise ValueError(f"the last axis of a signal must have size 1 or 2, not {parts}")
    bb.require(length > 0, "the length of a transform is not positive")
    message = f"a transform of more than {LONGEST_TRANSFORM} points is not supported"
    bb.require(length <= LONGEST_TRANSFORM, message)
    length = bb.named_size(length)
    half, to_real = scalars.floordiv(length, 2) + 1, inverse and onesided
    wide = widened(bb, slice_axes(bb, x, {-2: slice(half if to_real else length)}))
    count = dims(bb, wide)[-2]
    if to_real:
        wide = op.multiply(wide, cast(bb, _multiplicities(bb, count, length), dtype_of(wide)))
    rows = regrouped(bb, wide, [scalars.product(outer), count * parts])
    result = [length, 1] if to_real else [half if onesided else length, 2]
    table = _table(bb, [count, parts, *result], length, inverse, dtype_of(rows))
    table = fold(bb, regrouped(bb, table, [count * parts, scalars.product(result)]))
    return cast(bb, regrouped(bb, matmul(bb, rows, table), outer + result), dtype_of(x))


def _multiplicities(bb: Builder, count: Int, length: Int) -> Expr:
    """Each frequency but the two outermost also stands for its mirror image."""
    doubled = op.multiply(op.expand_dims(iota(bb, count), 1), const(2))
    is_inner = op.greater(op.floor_mod(doubled, from_scalars(bb, length)), const(0))
    return fold(bb, op.where(is_inner, const(2), const(1)))


def _table(bb: Builder, shape: list[Int], length: Int, inverse: bool, dtype: str) -> Expr:
    """The factors, by the position and the part of an input and then of an output.

    Each is the cosine of a whole number of steps, of which ``length`` make a quarter turn.
    """
    j, source, k, target = (
        op.expand_dims(iota(bb, size, "int32"), list(range(1, len(shape) - axis)))
        for axis, size in enumerate(shape)
    )
    quarter, turn = (from_scalars(bb, n * length, "int32") for n in (1, 4))
    steps = op.floor_mod(op.multiply(op.multiply(j, const(4 if inverse else -4, "int32")), k), turn)
    # With the turn that is added, no index is negative, and none reaches three turns.
    shifts = op.add(op.multiply(op.subtract(source, target), quarter), turn)
    points = from_scalars(bb, length, "float64")
    angles = op.multiply(iota(bb, 12 * length, "float64"), op.divide(const(math.pi / 2), points))
    cosines = op.divide(op.cos(angles), points) if inverse else op.cos(angles)
    return bb.emit(op.take(cast(bb, cosines, dtype), op.add(steps, shifts), 0))
