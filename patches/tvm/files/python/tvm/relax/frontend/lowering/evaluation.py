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
"""Works out a tensor's elements at import time, by looking back through its bindings.

A constant tensor evaluates to a NumPy array of its own type. Any other small tensor evaluates to
an object array, whose elements are numbers, expressions or :class:`Unread`. Evaluation emits
nothing.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import tvm
from tvm import relax, tirx

from . import scalars
from .builder import Builder

LARGEST_SYMBOLIC_TENSOR = 256
# Symbolic integers are int64 whatever their tensor's type, which is exact only where sizes fit.
_SYMBOLIC_TYPES = ("bool", "int32", "int64", "float32", "float64")


@dataclass(frozen=True)
class Unread:
    """An element that is known only at run time: a tensor and a position in its flat form."""

    tensor: relax.Expr
    position: int


def evaluate(bb: Builder, tensor: relax.Expr) -> np.ndarray | None:
    """The elements of a normalized tensor, or None if it is neither constant nor small."""
    pending = [tensor]
    while pending:
        current = pending[-1]
        if current not in bb.elements:
            definition = _definition(bb, current)
            operands = _operands(bb, definition)
            missing = [operand for operand in operands if operand not in bb.elements]
            if missing:
                pending.extend(missing)
                continue
            found = _compute(definition, [bb.elements[operand] for operand in operands])
            bb.elements[current] = _unread(current) if found is None else _settle(found, current)
        pending.pop()
    return bb.elements[tensor]


def evaluate_call(call: relax.Call, operands: list[np.ndarray]) -> np.ndarray | None:
    """The result of one of `OPERATOR_NAMES` for constant tensors, unless it is symbolic."""
    found = _compute(call, operands)
    elements = None if found is None else _settle(found, call)
    return None if elements is None or elements.dtype == object else elements


def _static_shape(tensor: relax.Expr) -> tuple[int, ...] | None:
    shape = tensor.ty.shape if isinstance(tensor.ty, relax.TensorType) else None
    if isinstance(shape, relax.ShapeExpr) and all(isinstance(d, tirx.IntImm) for d in shape):
        return tuple(dim.value for dim in shape)
    return None


def _lookup(bb: Builder, value: relax.Expr) -> relax.Expr:
    while isinstance(value, relax.Var) and (bound := bb.lookup_binding(value)) is not None:
        value = bound
    return value


def _definition(bb: Builder, tensor: relax.Expr) -> relax.Expr | None:
    """What a tensor of static shape is bound to, if it can be evaluated."""
    if _static_shape(tensor) is None:
        return None
    value = bb.lookup_binding(tensor) if isinstance(tensor, relax.Var) else tensor
    if isinstance(value, relax.TupleGetItem):
        whole = _lookup(bb, value.tuple_value)
        if isinstance(whole, relax.Tuple):
            return whole[value.index]
        return _part_of_split(bb, whole, value.index) if operator_name(whole) == "split" else None
    if isinstance(value, relax.Var | tvm.ir.GenericConst) or operator_name(value) in _OPERATORS:
        return value
    return None


def _part_of_split(bb: Builder, split: relax.Call, index: int) -> relax.Call | None:
    axis, parts = split.attrs.axis, split.ty.fields
    sizes = [scalars.unwrap(part.shape[axis]) for part in parts[: index + 1]]
    if not scalars.is_static(*sizes):
        return None
    return bb.normalize(
        relax.op.strided_slice(split.args[0], [axis], [sum(sizes[:-1])], [sum(sizes)])
    )


def operator_name(value: Any) -> str:
    """The name of a call's operator without "relax.", or "" for any other value."""
    is_operator = isinstance(value, relax.Call) and isinstance(value.op, tvm.ir.Op)
    return value.op.name.removeprefix("relax.") if is_operator else ""


def _operands(bb: Builder, definition: relax.Expr | None) -> list[relax.Expr]:
    if isinstance(definition, relax.Var):
        return [definition]
    if not isinstance(definition, relax.Call):
        return []
    arguments = definition.args
    if operator_name(definition) in ("concat", "stack"):
        arguments = getattr(_lookup(bb, arguments[0]), "fields", [])
    return [argument for argument in arguments if isinstance(argument.ty, relax.TensorType)]


def _compute(definition: relax.Expr | None, operands: list[Any]) -> Any:
    if isinstance(definition, tvm.ir.GenericConst):
        return definition.value.numpy()
    if definition is None or any(operand is None for operand in operands):
        return None
    if isinstance(definition, relax.Var):
        return operands[0]
    is_large = math.prod(_static_shape(definition) or ()) > LARGEST_SYMBOLIC_TENSOR
    if is_large and any(operand.dtype == object for operand in operands):
        return None
    with np.errstate(all="ignore"):
        return _OPERATORS[operator_name(definition)](definition, *operands)


def _unread(tensor: relax.Expr) -> np.ndarray | None:
    shape = _static_shape(tensor)
    if shape is None or math.prod(shape) > LARGEST_SYMBOLIC_TENSOR:
        return None
    return _settle(np.full(shape, None), tensor)


def _settle(elements: Any, tensor: relax.Expr) -> np.ndarray:
    """Give constants the tensor's type, and let the tensor stand in for what was not computed."""
    elements = elements if isinstance(elements, np.ndarray | np.generic) else as_objects([elements])
    elements = np.asarray(elements).reshape(_static_shape(tensor))
    if elements.dtype == object:
        flat = [Unread(tensor, i) if e is None else e for i, e in enumerate(elements.flat)]
        if not all(isinstance(element, int | float | np.generic) for element in flat):
            return as_objects(flat).reshape(elements.shape)
        elements = np.array(flat).reshape(elements.shape)
    return elements.astype(tensor.ty.dtype.dtype, copy=False)


def has_unread(elements: np.ndarray) -> bool:
    """Whether some element is known only at run time."""
    return elements.dtype == object and Unread in map(type, elements.ravel().tolist())


def as_objects(values: list[Any]) -> np.ndarray:
    """An object vector. ``np.array`` would try to index the expressions in it."""
    return np.fromiter(values, object, len(values))


def _arithmetic(on_arrays: Callable[..., Any], on_scalars: Callable[..., Any] | None = None) -> Any:
    """An elementwise operator, from its NumPy form and its form for expressions."""

    def apply(call: relax.Call, *operands: np.ndarray) -> Any:
        if all(operand.dtype != object for operand in operands):
            return on_arrays(*operands)
        types = [a.ty.dtype.dtype for a in call.args if isinstance(a.ty, relax.TensorType)]

        def element(*values: Any) -> Any:
            if any(isinstance(value, Unread) for value in values):
                return None
            if scalars.is_static(*values):
                return np.asarray(on_arrays(*map(np.array, values, types))).item()
            if on_scalars is None or not all(name in _SYMBOLIC_TYPES for name in types):
                return None
            result = on_scalars(*values)
            return None if result is None else scalars.simplify(result)

        columns = np.broadcast_arrays(*(operand.astype(object) for operand in operands))
        return as_objects([element(*values) for values in zip(*(c.flat for c in columns))])

    return apply


def _is_float(*values: Any) -> bool:
    return any(scalars.to_expr(value).ty.dtype.startswith("float") for value in values)


def _division(on_integers: Callable[..., Any], on_floats: Any = lambda a, b: None) -> Any:
    return lambda a, b: on_floats(a, b) if _is_float(a, b) else on_integers(a, b)


def _divide_arrays(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a - np.fmod(a, b)) // b if a.dtype.kind in "iu" else a / b


def _rounding(to_integer: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda x: scalars.to_float(to_integer(x), x.ty.dtype) if _is_float(x) else x


def _astype(call: relax.Call, x: np.ndarray) -> Any:
    source, target = call.args[0].ty.dtype.dtype, call.ty.dtype.dtype
    if source == target or (source, target) == ("int32", "int64"):
        return x

    def convert(value: tirx.Expr) -> Any:
        if target == "bool":
            return scalars.not_equal(value, 0)
        if source == "bool":
            value = scalars.select(value, 1, 0)
        return scalars.to_float(value, target) if "float" in target else scalars.trunc(value)

    symbolic = convert if target in _SYMBOLIC_TYPES else None
    return _arithmetic(lambda array: array.astype(target), symbolic)(call, x)


def _where(call: relax.Call, condition: np.ndarray, a: np.ndarray, b: np.ndarray) -> Any:
    if condition.dtype != object:
        return np.where(condition, a, b)
    return _arithmetic(np.where, lambda c, x, y: _typed(scalars.select(c, x, y), call))(
        call, condition, a, b
    )


def _typed(value: Any, call: relax.Call) -> Any:
    dtype = call.ty.dtype.dtype
    return scalars.to_float(value, dtype) if "float" in dtype else value


def _reduction(on_arrays: Callable[..., Any], on_scalars: Callable[..., Any]) -> Any:
    def apply(call: relax.Call, x: np.ndarray) -> Any:
        axes = None if call.attrs.axis is None else tuple(map(int, call.attrs.axis))
        if x.size == 0 or x.dtype != object:
            return on_arrays(x, axis=axes) if x.size else None
        if call.ty.dtype.dtype not in ("int32", "int64") or has_unread(x):
            return None
        combine = np.frompyfunc(lambda a, b: scalars.simplify(on_scalars(a, b)), 2, 1)
        for axis in range(x.ndim) if axes is None else axes:
            x = combine.reduce(x, axis=axis, keepdims=True)
        return x

    return apply


def _literals(values: Any) -> list[Any] | None:
    numbers = [scalars.unwrap(value) for value in values]
    return numbers if scalars.is_static(*numbers) else None


def _strided_slice(call: relax.Call, x: np.ndarray) -> Any:
    if not all(isinstance(argument, relax.Tuple) for argument in call.args[1:]):
        return None
    columns = [_literals(argument.fields) for argument in call.args[1:]]
    if None in columns:
        return None
    index = [slice(None)] * x.ndim
    for axis, *bounds in zip(*columns):
        index[axis] = slice(*bounds)
    return x[tuple(index)]


def _take(call: relax.Call, x: np.ndarray, indices: Any = None) -> Any:
    if indices is None:
        indices = np.array(_literals([call.args[1]]))
    axis = call.attrs.axis or 0
    if indices.dtype == object or ((indices < 0) | (indices >= x.shape[axis])).any():
        return None
    return x[(slice(None),) * (axis % x.ndim) + (indices, ...)]


def _shape_to_tensor(call: relax.Call) -> Any:
    values = call.args[0].ty.values
    return None if values is None else as_objects([scalars.simplify(value) for value in values])


def _arange(call: relax.Call) -> Any:
    bounds = _literals(call.args)
    return None if bounds is None else np.arange(*bounds, dtype=call.ty.dtype.dtype)


def _clip(call: relax.Call, x: np.ndarray) -> Any:
    bounds = _literals(call.args[1:])
    if bounds is None:
        return None
    low, high = bounds

    def on_scalars(value: tirx.Expr) -> Any:
        exact = _is_float(value) or not _is_float(low, high)
        return scalars.maximum(scalars.minimum(value, high), low) if exact else None

    return _arithmetic(lambda a: np.maximum(np.minimum(a, high), low), on_scalars)(call, x)


def _broadcast(call: relax.Call, x: Any) -> np.ndarray:
    return np.broadcast_to(x, _static_shape(call) or ())


def _axes(axes: Any) -> list[int] | None:
    return None if axes is None else [int(axis) for axis in axes]


_OPERATORS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["reshape", "expand_dims", "squeeze", "flatten"], lambda call, x: x),
    "permute_dims": lambda call, x: x.transpose(_axes(call.attrs.axes)),
    "concat": lambda call, *xs: np.concatenate(xs, call.attrs.axis) if xs else None,
    "stack": lambda call, *xs: np.stack(xs, call.attrs.axis or 0) if xs else None,
    "flip": lambda call, x: np.flip(x, int(call.attrs.axis)),
    "tile": lambda call, x: np.tile(x, _axes(call.attrs.repeats)),
    "strided_slice": _strided_slice,
    "take": _take,
    "broadcast_to": _broadcast,
    "full": lambda call, x=None: (
        _broadcast(call, x) if call.args[1].ty.dtype == call.ty.dtype else None
    ),
    "zeros": lambda call: _broadcast(call, 0),
    "ones": lambda call: _broadcast(call, 1),
    "zeros_like": lambda call, x: _broadcast(call, 0),
    "ones_like": lambda call, x: _broadcast(call, 1),
    "arange": _arange,
    "shape_to_tensor": _shape_to_tensor,
    "astype": _astype,
    "where": _where,
    "clip": _clip,
    "add": _arithmetic(np.add, operator.add),
    "subtract": _arithmetic(np.subtract, operator.sub),
    "multiply": _arithmetic(np.multiply, operator.mul),
    "divide": _arithmetic(_divide_arrays, _division(scalars.truncdiv, operator.truediv)),
    "floor_divide": _arithmetic(np.floor_divide, _division(scalars.floordiv)),
    "floor_mod": _arithmetic(np.mod, _division(scalars.floormod)),
    "mod": _arithmetic(np.fmod, _division(scalars.truncmod)),
    "maximum": _arithmetic(np.maximum, scalars.maximum),
    "minimum": _arithmetic(np.minimum, scalars.minimum),
    "negative": _arithmetic(np.negative, operator.neg),
    "abs": _arithmetic(np.abs, scalars.absolute),
    "square": _arithmetic(np.square, lambda x: x * x),
    "floor": _arithmetic(np.floor, _rounding(scalars.floor)),
    "ceil": _arithmetic(np.ceil, _rounding(scalars.ceil)),
    "trunc": _arithmetic(np.trunc, _rounding(scalars.trunc)),
    "power": _arithmetic(np.power),
    "sign": _arithmetic(np.sign),
    "isnan": _arithmetic(np.isnan),
    "cos": _arithmetic(np.cos),
    "sqrt": _arithmetic(np.sqrt),
    "rsqrt": _arithmetic(lambda x: 1 / np.sqrt(x)),
    "equal": _arithmetic(np.equal, scalars.equal),
    "not_equal": _arithmetic(np.not_equal, scalars.not_equal),
    "less": _arithmetic(np.less, operator.lt),
    "less_equal": _arithmetic(np.less_equal, operator.le),
    "greater": _arithmetic(np.greater, operator.gt),
    "greater_equal": _arithmetic(np.greater_equal, operator.ge),
    "logical_and": _arithmetic(np.logical_and, scalars.all_of),
    "logical_or": _arithmetic(np.logical_or, scalars.any_of),
    "logical_xor": _arithmetic(np.logical_xor, scalars.not_equal),
    "logical_not": _arithmetic(np.logical_not, scalars.negate),
    "sum": _reduction(np.sum, operator.add),
    "prod": _reduction(np.prod, operator.mul),
    "min": _reduction(np.min, scalars.minimum),
    "max": _reduction(np.max, scalars.maximum),
}
OPERATOR_NAMES = tuple(_OPERATORS)
