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
"""Softmax and the normalizations, spelled out as reductions and elementwise operators."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from tvm import ir, relax
from tvm.relax import op

from . import elementwise
from .builder import Int
from .graph import constant, element_type, operator_name, reduced_axes, reshaped, shape_of

#: Names a value that is used twice.
Bind: TypeAlias = Callable[[relax.Expr], relax.Expr]


def decompose(bind: Bind, call: ir.Call) -> relax.Expr | None:
    """Return a call in simpler terms, if it has any. Float16 is computed in float32."""
    function = _DECOMPOSITIONS.get(operator_name(call))
    return function(bind, call) if function and element_type(call) in elementwise.FLOATS else None


def _softmax(bind: Bind, call: ir.Call) -> relax.Expr | None:
    """Exponentiate the distances from the maximum, and divide by their sum."""
    x, axis = _widened(bind, call.args[0]), [call.attrs.axis]
    shifted = bind(op.subtract(x, op.max(x, axis, keepdims=True)))
    powers = bind(op.exp(shifted))
    total = op.sum(powers, axis, keepdims=True)
    if operator_name(call) == "nn.log_softmax":
        return _narrowed(op.subtract(shifted, op.log(total)), call)
    return _narrowed(op.multiply(powers, op.divide(_scalar(1, x), total)), call)


def _variance(bind: Bind, call: ir.Call) -> relax.Expr | None:
    """Average the squared distances from the mean."""
    axes = reduced_axes(call)
    centered = _centered(bind, _widened(bind, call.args[0]), axes)
    result = op.mean(op.square(centered), axes, call.attrs.keepdims)
    return _narrowed(op.sqrt(result) if operator_name(call) == "std" else result, call)


def _layer_norm(bind: Bind, call: ir.Call) -> relax.Expr | None:
    """Normalize over some axes, then scale and shift."""
    shape, name = shape_of(call), operator_name(call)
    axes = [int(axis) % len(shape) for axis in call.attrs.axes]
    scaled = [call.attrs.channel_axis % len(shape)] if name == "nn.instance_norm" else axes
    if scaled != sorted(scaled):
        return None
    x = _widened(bind, call.args[0])
    x = x if name == "nn.rms_norm" else _centered(bind, x, axes)
    spread = [dim if axis in scaled else 1 for axis, dim in enumerate(shape)]
    return _narrowed(_normalized(bind, call, x, axes, spread), call)


def _group_norm(bind: Bind, call: ir.Call) -> relax.Expr | None:
    """Split the channels into groups, and normalize each."""
    shape, groups = shape_of(call), int(call.attrs.num_groups)
    channel = call.attrs.channel_axis % len(shape)
    others = [int(axis) % len(shape) for axis in call.attrs.axes]
    axes = [channel + 1, *(axis + (axis > channel) for axis in others)]
    split = [groups, shape[channel] // groups]
    x = _widened(bind, reshaped(call.args[0], shape[:channel] + split + shape[channel + 1 :]))
    spread = split + [1] * (len(shape) - channel - 1)
    result = _normalized(bind, call, _centered(bind, x, axes), axes, spread)
    return reshaped(_narrowed(result, call), shape_of(call))


def _centered(bind: Bind, x: relax.Expr, axes: Sequence[int]) -> relax.Expr:
    return bind(op.subtract(x, op.mean(x, axes, keepdims=True)))


def _normalized(
    bind: Bind, call: ir.Call, x: relax.Expr, axes: Sequence[int], spread: Sequence[Int]
) -> relax.Expr:
    """Divide by the root mean square, and apply the call's vectors in the shape `spread`."""
    mean_square = op.mean(op.square(x), axes, keepdims=True)
    result = op.multiply(x, op.rsqrt(op.add(mean_square, _scalar(call.attrs.epsilon, x))))
    # The legalized operators apply both vectors too, whatever `center` and `scale` say.
    for combine, vector in zip((op.multiply, op.add), call.args[1:]):
        result = combine(result, _widened(bind, reshaped(vector, spread)))
    return result


def _scalar(value: float, like: relax.Expr) -> relax.Expr:
    return constant(np.array(value, element_type(like)))


def _widened(bind: Bind, x: relax.Expr) -> relax.Expr:
    x = bind(x)
    return bind(op.astype(x, "float32")) if element_type(x) == "float16" else x


def _narrowed(result: relax.Expr, call: ir.Call) -> relax.Expr:
    return op.astype(result, "float16") if element_type(call) == "float16" else result


_DECOMPOSITIONS: dict[str, Callable[[Bind, ir.Call], relax.Expr | None]] = {
    **dict.fromkeys(("nn.softmax", "nn.log_softmax"), _softmax),
    **dict.fromkeys(("variance", "std"), _variance),
    **dict.fromkeys(("nn.layer_norm", "nn.rms_norm", "nn.instance_norm"), _layer_norm),
    "nn.group_norm": _group_norm,
}
#: The names of the operators that `decompose` knows.
OPERATORS = tuple(_DECOMPOSITIONS)
