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
"""The crossings between tensors, shapes and scalars."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import tvm
from tvm import relax, te, tirx, topi

from . import scalars
from .builder import Builder
from .evaluation import LARGEST_SYMBOLIC_TENSOR, Unread, as_objects, evaluate, has_unread
from .scalars import Int, Scalar

# Integers that are read at run time saturate here, so that a bound such as INT64_MAX survives
# the addition of a size.
LARGEST_INTEGER = 2**61


def const(value: Any, dtype: str | None = None) -> relax.Expr:
    """A constant tensor. Unlike ``relax.const``, it never narrows a 64-bit type."""
    array = np.asarray(value, dtype)
    return relax.const(array, array.dtype.name)


def as_tensor(bb: Builder, value: Any, dtype: str | None = None) -> relax.Expr:
    """Bind a tensor expression, or make a tensor of a scalar or an array.

    The result has symbolic dims if its rank is known. ``dtype`` is for values that are not
    tensors yet.
    """
    if not isinstance(value, tvm.ir.Expr):
        return const(value, dtype)
    if tvm.ir.is_prim_expr(value):
        return from_scalars(bb, value, dtype or value.ty.dtype)
    if not isinstance(value, relax.Var | tvm.ir.GenericConst):
        value = bb.emit(value)
    ty = value.ty
    if (
        isinstance(ty, relax.TensorType)
        and ty.ndim >= 0
        and not isinstance(ty.shape, relax.ShapeExpr)
    ):
        return bb.match_cast(value, relax.TensorType(bb.fresh_sizes(ty.ndim), ty.dtype, ty.vdevice))
    return value


def dims(bb: Builder, x: relax.Expr) -> list[Int]:
    """The sizes of a tensor's axes."""
    ty = as_tensor(bb, x).ty
    if not isinstance(ty, relax.TensorType) or ty.ndim < 0:
        raise ValueError(f"expected a tensor of known rank, but got {ty}")
    return [scalars.unwrap(dim) for dim in ty.shape.values]


def rank(bb: Builder, x: relax.Expr) -> int:
    """The number of a tensor's axes."""
    return len(dims(bb, x))


def dtype_of(x: relax.Expr) -> str:
    """The name of a bound tensor's element type."""
    return str(x.ty.dtype.dtype)


def axis_index(axis: int, ndim: int) -> int:
    """An axis counted from the front."""
    if not -ndim <= axis < ndim:
        raise ValueError(f"axis {axis} is out of range for rank {ndim}")
    return int(axis) % ndim


def cast(bb: Builder, x: relax.Expr, dtype: str) -> relax.Expr:
    """The tensor with the given element type."""
    x = as_tensor(bb, x)
    return x if dtype_of(x) == dtype else bb.emit(relax.op.astype(x, dtype))


def shape_tensor(bb: Builder, x: relax.Expr, dtype: str = "int64") -> relax.Expr:
    """A tensor's shape, as a vector."""
    return from_scalars(bb, dims(bb, x), dtype)


def from_scalars(bb: Builder, values: Scalar | Sequence[Any], dtype: str = "int64") -> relax.Expr:
    """A tensor of a scalar or of nested lists of scalars. :func:`ints` gives them back."""
    shape = []
    flat: list[Any] = [values]
    while flat and isinstance(flat[0], list | tuple):
        shape.append(len(flat[0]))
        flat = [item for row in flat for item in row]
    flat = [scalars.simplify(value) for value in flat]
    if scalars.is_static(*flat):
        return const(np.reshape(flat, shape), dtype)
    if all(scalars.to_expr(value).ty.dtype == "int64" for value in flat):
        vector = bb.emit(relax.op.shape_to_tensor(relax.ShapeExpr(flat)))
    else:
        exact = dtype if dtype == "float32" else "float64" if "float" in dtype else "int64"
        flat = [scalars.simplify(scalars.to_expr(value).astype(exact)) for value in flat]
        vector = bb.emit_te(_scalars_to_tensor, [scalars.to_expr(value, exact) for value in flat])
        bb.elements[vector] = as_objects(flat)
    vector = cast(bb, vector, dtype)
    return vector if len(shape) == 1 else bb.emit(relax.op.reshape(vector, shape))


def _scalars_to_tensor(values: list[tirx.Expr]) -> te.Tensor:
    def element(position: tirx.Expr) -> tirx.Expr:
        result = values[-1]
        for index, value in enumerate(values[:-1]):
            result = tirx.Select(
                tirx.EQ(position.astype("int64"), scalars.to_expr(index)), value, result
            )
        return result

    return te.compute((len(values),), element, name="scalars")


def constant(bb: Builder, x: relax.Expr) -> np.ndarray | None:
    """A tensor's value, if it is the same in every run. Do not write to it."""
    elements = evaluate(bb, as_tensor(bb, x))
    return None if elements is None or elements.dtype == object else elements


def fold(bb: Builder, x: relax.Expr) -> relax.Expr:
    """The tensor as a constant if it is the same in every run, or else as it is."""
    x = as_tensor(bb, x)
    value = None if isinstance(x, tvm.ir.GenericConst) else constant(bb, x)
    return x if value is None else const(value)


def known_scalars(bb: Builder, x: relax.Expr) -> list[Scalar] | None:
    """A tensor's elements in row-major order, if none has to be read at run time."""
    elements = evaluate(bb, as_tensor(bb, x))
    return None if elements is None or has_unread(elements) else elements.ravel().tolist()


def ints(bb: Builder, x: relax.Expr | Sequence[Int]) -> list[Int]:
    """The elements of a short integer or boolean tensor, in row-major order.

    Each is a constant or an expression over dims where that can be worked out. The others are
    read at run time, and saturate at ``LARGEST_INTEGER``. A list is returned as it is.
    """
    if isinstance(x, list | tuple):
        return [scalars.unwrap(value) for value in x]
    x = as_tensor(bb, x)
    if "float" in dtype_of(x):
        raise ValueError(f"expected integers, but got a {dtype_of(x)} tensor")
    elements = evaluate(bb, x)
    if elements is None:
        raise ValueError(
            f"expected a fixed number of integers, at most {LARGEST_SYMBOLIC_TENSOR}, "
            f"but got a tensor of shape {dims(bb, x)}"
        )
    return [
        _read(bb, e.tensor)[e.position] if isinstance(e, Unread) else scalars.trunc(e)
        for e in elements.ravel().tolist()
    ]


def integer(bb: Builder, x: relax.Expr | Int) -> Int:
    """The one element of an integer or boolean tensor. An Int is returned as it is."""
    if isinstance(x, int) or tvm.ir.is_prim_expr(x):
        return scalars.unwrap(x)
    x = as_tensor(bb, x)
    (value,) = ints(bb, conform(bb, x, [1] * rank(bb, x), "expected a single integer"))
    return value


def _read(bb: Builder, x: relax.Expr) -> list[Int]:
    if x not in bb.read_integers:
        # Relax takes every symbolic variable to be non-negative, so an integer needs two.
        parts = bb.read_sizes(bb.emit_te(_split_signs, x))
        bb.read_integers[x] = [plus - minus for plus, minus in zip(parts[::2], parts[1::2])]
    return bb.read_integers[x]


def _split_signs(x: te.Tensor) -> te.Tensor:
    """The positive and the negative part of each element, in turn."""
    count = math.prod(int(dim) for dim in x.shape)

    def part(position: tirx.Expr) -> tirx.Expr:
        value = x(*topi.utils.unravel_index(position // 2, x.shape))
        if x.dtype == "uint64":
            value = tirx.min(value, tirx.const(LARGEST_INTEGER, "uint64"))
        value = tirx.max(tirx.min(value.astype("int64"), LARGEST_INTEGER), -LARGEST_INTEGER)
        return tirx.max(tirx.Select(position % 2 < 1, value, -value), 0)

    return te.compute((2 * count,), part, name="signs")


def proves_all(bb: Builder, conditions: relax.Expr) -> bool:
    """Whether every element of a boolean tensor is sure to be true."""
    known = known_scalars(bb, conditions)
    return known is not None and all(map(bb.proves, known))


def require_all(bb: Builder, conditions: relax.Expr, message: str) -> None:
    """:meth:`Builder.require` every element of a boolean tensor."""
    conditions = as_tensor(bb, conditions)
    fixed = constant(bb, conditions)
    known = known_scalars(bb, conditions) if fixed is None else [bool(fixed.all())]
    if known is None:
        failures = relax.op.sum(relax.op.astype(relax.op.logical_not(conditions), "int64"))
        (count,) = bb.read_sizes(bb.emit(relax.op.reshape(failures, [1])))
        # An unscheduled sum over no elements is left unset.
        is_empty = scalars.equal(scalars.product(dims(bb, conditions)), 0)
        known = [scalars.any_of(is_empty, scalars.equal(count, 0))]
    bb.require(scalars.all_of(*known), message)


def conform(bb: Builder, x: relax.Expr, shape: Sequence[Int], message: str) -> relax.Expr:
    """Require that a tensor has the given shape, and return it with that shape as its type."""
    x = as_tensor(bb, x)
    actual = dims(bb, x)
    message = f"{message}: the shape is {actual}, not {list(shape)}"
    if len(actual) != len(shape):
        raise ValueError(message)
    if all(map(scalars.same, actual, shape)):
        return x
    bb.require(scalars.all_of(*map(scalars.equal, actual, shape)), message)
    if constant(bb, x) is not None:
        # KillAfterLastUse would try to free a constant that a match_cast names.
        x = bb.emit(relax.call_pure_packed("vm.builtin.copy", x, ty_args=x.ty))
    if any(
        isinstance(new, tirx.Var) and not (isinstance(old, tirx.Var) or scalars.is_static(old))
        for old, new in zip(actual, shape)
    ):
        # It would also expand n for ever, if casts defined n by a formula that leads back to n.
        x = bb.match_cast(x, relax.analysis.get_static_type(x.ty))
    return bb.match_cast(x, relax.TensorType(list(shape), x.ty.dtype, x.ty.vdevice))
