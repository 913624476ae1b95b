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
"""Spells out softmax and the normalizations. Fusion makes one kernel of each again."""

from collections.abc import Sequence

import numpy as np

from tvm import ir, relax
from tvm.relax import op

from .. import elementwise
from ..builder import Int
from ..graph import Graph, constant, element_type, operator_name, reduced_axes, reshaped, shape_of
from ..rewriting import Stage, rule


@rule(Stage.REDUCE, "nn.softmax", "nn.log_softmax")
def softmax(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Exponentiate the distances from the maximum, and divide by their sum."""
    if element_type(var) not in elementwise.FLOATS:
        return None
    x, axis = _widened(graph, call.args[0]), [call.attrs.axis]
    shifted = graph.emit(op.subtract(x, op.max(x, axis, keepdims=True)))
    powers = graph.emit(op.exp(shifted))
    total = op.sum(powers, axis, keepdims=True)
    if operator_name(call) == "nn.log_softmax":
        return _narrowed(op.subtract(shifted, op.log(total)), var)
    return _narrowed(op.multiply(powers, op.divide(_scalar(1, x), total)), var)


@rule(Stage.REDUCE, "variance", "std")
def variance(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Average the squared distances from the mean."""
    if element_type(var) not in elementwise.FLOATS:
        return None
    axes = reduced_axes(call)
    centered = _centered(graph, _widened(graph, call.args[0]), axes)
    result = op.mean(op.square(centered), axes, call.attrs.keepdims)
    return _narrowed(op.sqrt(result) if operator_name(call) == "std" else result, var)


@rule(Stage.REDUCE, "nn.layer_norm", "nn.rms_norm", "nn.instance_norm")
def layer_norm(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Normalize over some axes, then scale and shift."""
    if element_type(var) not in elementwise.FLOATS:
        return None
    shape, name = shape_of(var), operator_name(call)
    axes = [int(axis) % len(shape) for axis in call.attrs.axes]
    scaled = [call.attrs.channel_axis % len(shape)] if name == "nn.instance_norm" else axes
    if scaled != sorted(scaled):
        return None
    x = _widened(graph, call.args[0])
    x = x if name == "nn.rms_norm" else _centered(graph, x, axes)
    spread = [dim if axis in scaled else 1 for axis, dim in enumerate(shape)]
    return _narrowed(_normalized(graph, call, x, axes, spread), var)


@rule(Stage.REDUCE, "nn.group_norm")
def group_norm(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Split the channels into groups, and normalize each."""
    if element_type(var) not in elementwise.FLOATS:
        return None
    shape, groups = shape_of(var), int(call.attrs.num_groups)
    channel = call.attrs.channel_axis % len(shape)
    others = [int(axis) % len(shape) for axis in call.attrs.axes]
    axes = [channel + 1, *(axis + (axis > channel) for axis in others)]
    split = [groups, shape[channel] // groups]
    x = _widened(graph, reshaped(call.args[0], shape[:channel] + split + shape[channel + 1 :]))
    spread = split + [1] * (len(shape) - channel - 1)
    result = _normalized(graph, call, _centered(graph, x, axes), axes, spread)
    return reshaped(_narrowed(result, var), shape_of(var))


def _centered(graph: Graph, x: relax.Expr, axes: Sequence[int]) -> relax.Expr:
    return graph.emit(op.subtract(x, op.mean(x, axes, keepdims=True)))


def _normalized(
    graph: Graph, call: ir.Call, x: relax.Expr, axes: Sequence[int], spread: Sequence[Int]
) -> relax.Expr:
    """Divide by the root mean square, and apply the call's vectors in the shape `spread`."""
    mean_square = op.mean(op.square(x), axes, keepdims=True)
    result = op.multiply(x, op.rsqrt(op.add(mean_square, _scalar(call.attrs.epsilon, x))))
    # The legalized operators apply both vectors too, whatever `center` and `scale` say.
    for combine, vector in zip((op.multiply, op.add), call.args[1:]):
        result = combine(result, _widened(graph, reshaped(vector, spread)))
    return result


def _scalar(value: float, like: relax.Expr) -> relax.Expr:
    return constant(np.array(value, element_type(like)))


def _widened(graph: Graph, x: relax.Expr) -> relax.Expr:
    x = graph.emit(x)
    return graph.emit(op.astype(x, "float32")) if element_type(x) == "float16" else x


def _narrowed(result: relax.Expr, var: relax.Var) -> relax.Expr:
    return op.astype(result, "float16") if element_type(var) == "float16" else result
