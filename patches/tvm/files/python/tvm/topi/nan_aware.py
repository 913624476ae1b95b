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
"""Operators that treat NaN and infinity as NumPy, ONNX, PyTorch and TensorFlow do.

TIR's ``min``, ``max`` and ``!=`` compile to ordered comparisons, which lose a NaN. The forms here
are a compare and a select too. For other types than floats, each is the usual operator.
"""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

from tvm import te, tirx

from . import broadcast, cpp, reduction, tag

Operand: TypeAlias = te.Tensor | tirx.Expr


def _dtype(value: Operand) -> str:
    return str(value.dtype if isinstance(value, te.Tensor) else value.ty.dtype)


def _is_float(value: Operand) -> bool:
    return _dtype(value) in ("float16", "float32", "float64")


def larger(a: tirx.Expr, b: tirx.Expr) -> tirx.Expr:
    """The larger of two scalars, or NaN if either is."""
    return tirx.Select(tirx.any(a > b, tirx.isnan(a)), a, b) if _is_float(a) else tirx.max(a, b)


def smaller(a: tirx.Expr, b: tirx.Expr) -> tirx.Expr:
    """The smaller of two scalars, or NaN if either is."""
    return tirx.Select(tirx.any(a < b, tirx.isnan(a)), a, b) if _is_float(a) else tirx.min(a, b)


def at_least(value: tirx.Expr, bound: tirx.Expr) -> tirx.Expr:
    """A scalar raised to a bound that is not NaN."""
    return tirx.Select(value < bound, bound, value) if _is_float(value) else tirx.max(value, bound)


def at_most(value: tirx.Expr, bound: tirx.Expr) -> tirx.Expr:
    """A scalar lowered to a bound that is not NaN."""
    return tirx.Select(value > bound, bound, value) if _is_float(value) else tirx.min(value, bound)


def broadcasting(
    combine: Callable[[tirx.Expr, tirx.Expr], tirx.Expr], a: Operand, b: Operand, name: str
) -> te.Tensor:
    """Apply a function of two scalars to operands that broadcast."""
    shape = broadcast.add(a, b).shape

    def load(operand: Operand, index: Sequence[tirx.Expr]) -> tirx.Expr:
        if not isinstance(operand, te.Tensor):
            return operand
        own = zip(index[len(index) - len(operand.shape) :], operand.shape)
        return operand(*(0 if isinstance(n, tirx.IntImm) and n.value == 1 else i for i, n in own))

    return te.compute(shape, lambda *i: combine(load(a, i), load(b, i)), name, tag.BROADCAST)


def _extreme(a: Operand, b: Operand, general: Callable, bounded: Callable, name: str) -> te.Tensor:
    if isinstance(a, tirx.FloatImm):
        a, b = b, a
    is_bound = isinstance(b, tirx.FloatImm) and not math.isnan(b.value)
    return broadcasting(bounded if is_bound else general, a, b, name)


def maximum(a: Operand, b: Operand) -> te.Tensor:
    """The elementwise maximum."""
    if not _is_float(a):
        return broadcast.maximum(a, b)
    return _extreme(a, b, larger, at_least, "T_maximum")


def minimum(a: Operand, b: Operand) -> te.Tensor:
    """The elementwise minimum."""
    if not _is_float(a):
        return broadcast.minimum(a, b)
    return _extreme(a, b, smaller, at_most, "T_minimum")


def not_equal(a: Operand, b: Operand) -> te.Tensor:
    """Elementwise ``!=``, which holds for NaN."""
    if not _is_float(a):
        return broadcast.not_equal(a, b)
    return broadcasting(
        lambda x, y: tirx.any(tirx.NE(x, y), tirx.isnan(x), tirx.isnan(y)), a, b, "T_not_equal"
    )


def sign(x: te.Tensor) -> te.Tensor:
    """The elementwise sign, which is NaN for NaN."""
    if not _is_float(x):
        return cpp.sign(x)
    zero, one = tirx.const(0, x.dtype), tirx.const(1, x.dtype)
    return te.compute(
        x.shape,
        lambda *i: tirx.Select(x(*i) > zero, one, tirx.Select(x(*i) < zero, -one, x(*i))),
        "T_sign",
        tag.ELEMWISE,
    )


def _reduce(
    x: te.Tensor, axis: Sequence[int] | None, keepdims: bool, combine: Callable, identity: float
) -> te.Tensor:
    ndim = len(x.shape)
    chosen = range(ndim) if axis is None else sorted({int(a) % ndim for a in axis})
    if not chosen:
        return cpp.identity(x)
    reduced = {a: te.reduce_axis((0, x.shape[a]), f"k{a}") for a in chosen}
    kept = [a for a in range(ndim) if keepdims or a not in reduced]
    reducer = te.comm_reducer(combine, lambda dtype: tirx.const(identity, dtype))

    def element(*index: tirx.Expr) -> tirx.Expr:
        place = dict(zip(kept, index)) | reduced
        return reducer(x(*(place[a] for a in range(ndim))), axis=list(reduced.values()))

    shape = [1 if a in reduced else x.shape[a] for a in kept]
    return te.compute(shape, element, f"{x.op.name}_red", tag.COMM_REDUCE)


def max(x: te.Tensor, axis: Sequence[int] | None = None, keepdims: bool = False) -> te.Tensor:
    """The maximum over some axes, which starts from minus infinity."""
    if not _is_float(x):
        return reduction.max(x, axis, keepdims)
    return _reduce(x, axis, keepdims, larger, -math.inf)


def min(x: te.Tensor, axis: Sequence[int] | None = None, keepdims: bool = False) -> te.Tensor:
    """The minimum over some axes, which starts from infinity."""
    if not _is_float(x):
        return reduction.min(x, axis, keepdims)
    return _reduce(x, axis, keepdims, smaller, math.inf)
