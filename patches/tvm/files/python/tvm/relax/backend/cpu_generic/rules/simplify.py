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
"""Rewrites operators as the few that the kernels know."""

import functools

import numpy as np

from tvm import ir, relax
from tvm.relax import op

from .. import elementwise
from ..graph import (
    Graph,
    constant,
    element_type,
    is_constant,
    operator_name,
    permutation,
    reduced_axes,
    reshaped,
    same_shape,
    shape_of,
    typed,
)
from ..rewriting import Stage, rule


@rule(Stage.SIMPLIFY, "expand_dims", "flatten", "nn.batch_flatten", "reshape", "squeeze")
def reshape(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Make one reshape of a chain of them."""
    x = call.args[0]
    if (earlier := graph.call(x, "reshape")) is not None:
        x = earlier.args[0]
    same = _same(graph, var, x) if same_shape(shape_of(x), shape_of(var)) else None
    return reshaped(x, shape_of(var)) if same is None else same


@rule(Stage.SIMPLIFY, "permute_dims")
def permute_dims(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Make one permutation of two, and drop one that changes nothing."""
    x, axes = call.args[0], permutation(call)
    if (earlier := graph.call(x, "permute_dims")) is not None:
        x, axes = earlier.args[0], [permutation(earlier)[axis] for axis in axes]
    if axes == sorted(axes):
        return _same(graph, var, x)
    return None if earlier is None else op.permute_dims(x, axes)


@rule(Stage.SIMPLIFY, "astype", "broadcast_to")
def unchanged(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Drop a conversion to the same type or shape."""
    x = call.args[0]
    is_same = element_type(x) == element_type(var) and same_shape(shape_of(x), shape_of(var))
    return _same(graph, var, x) if is_same else None


@rule(Stage.SIMPLIFY, "split")
def split(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Slice, so that each part can join the kernel that reads it."""
    x, axis = call.args[0], call.attrs.axis
    if not isinstance(var.ty, relax.TupleType):
        return None
    parts, begin = [], 0
    for ty in var.ty.fields:
        end = begin + ty.shape[axis]
        parts.append(typed(op.strided_slice(x, [axis], [begin], [end], assume_inbound=True), ty))
        begin = end
    # Parts overlap if the positions are not in order.
    return ir.Tuple(parts) if same_shape([begin], [shape_of(x)[axis]]) else None


@rule(Stage.SIMPLIFY, "stack")
def stack(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Concatenate along a new axis."""
    axis, shape = int(call.attrs.axis or 0), shape_of(var)
    shape[axis] = 1
    return op.concat([reshaped(x, shape) for x in graph.fields(call.args[0])], axis)


@rule(Stage.SIMPLIFY, "max", "min", "sum")
def reduce_stack(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Combine tensors one by one, where they are only stacked to be reduced."""
    stacked = graph.call(call.args[0], "concat")
    if stacked is None or stacked.attrs.axis is None or element_type(var) in ("bool", "float16"):
        return None
    axis, parts = stacked.attrs.axis % stacked.ty.ndim, graph.fields(stacked.args[0])
    if reduced_axes(call) != [axis] or not all(is_constant(shape_of(x)[axis], 1) for x in parts):
        return None
    combine = {"max": op.maximum, "min": op.minimum, "sum": op.add}[operator_name(call)]
    return functools.reduce(combine, [graph.emit(reshaped(x, shape_of(var))) for x in parts])


@rule(Stage.SIMPLIFY, "tile", "repeat")
def repeat(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Broadcast along new axes."""
    x, rank = call.args[0], var.ty.ndim
    shape = [1] * (rank - x.ty.ndim) + shape_of(x)
    if operator_name(call) == "tile":
        counts = [1] * (rank - len(call.attrs.repeats)) + list(map(int, call.attrs.repeats))
        narrow = [n for dim in shape for n in (1, dim)]
        wide = [n for pair in zip(counts, shape) for n in pair]
    else:
        axis = len(shape) if call.attrs.axis is None else call.attrs.axis % rank + 1
        narrow, wide = ([*shape[:axis], n, *shape[axis:]] for n in (1, call.attrs.repeats))
    return reshaped(op.broadcast_to(reshaped(x, narrow), wide), shape_of(var))


@rule(Stage.SIMPLIFY, "full", "full_like", "ones", "ones_like", "zeros", "zeros_like")
def fill(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Broadcast a scalar."""
    name, dtype = operator_name(call), element_type(var)
    if dtype not in elementwise.TYPES:
        return None
    if name.startswith("full"):
        return op.broadcast_to(op.astype(call.args[1], dtype), var.ty.shape)
    return op.broadcast_to(constant(np.array(name.startswith("ones"), dtype)), var.ty.shape)


@rule(Stage.SIMPLIFY, "power")
def power(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Multiply or divide where the exponent is a small whole number."""
    x, exponent = call.args[0], graph.constant(call.args[1])
    if exponent is None or exponent.size != 1 or element_type(var) not in ("float32", "float64"):
        return None
    if not same_shape(shape_of(x), shape_of(var)):
        return None
    one = constant(np.ones((), exponent.dtype))
    forms = {
        -1: op.divide(one, x),
        1: op.multiply(x, one),
        2: op.square(x),
        3: op.multiply(op.square(x), x),
        4: op.square(op.square(x)),
    }
    return forms.get(exponent.item())


@rule(Stage.SIMPLIFY, "nn.prelu")
def prelu(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Select between the input and its product with the slopes."""
    x, slopes = call.args
    if element_type(var) not in elementwise.FLOATS:
        return None
    is_positive = op.greater(x, constant(np.zeros((), element_type(x))))
    return op.where(is_positive, x, op.multiply(x, along(slopes, call.attrs.axis, x.ty.ndim)))


@rule(Stage.SIMPLIFY, "nn.batch_norm")
def batch_norm(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Scale and shift by vectors that are folded if the statistics are constant."""
    (x, gamma, beta, mean, variance), attrs = call.args, call.attrs
    if attrs.training or element_type(x) not in ("float32", "float64"):
        return None
    epsilon = constant(np.array(attrs.epsilon, element_type(x)))
    deviation = op.sqrt(op.add(variance, epsilon))
    scale = graph.emit(op.divide(gamma if attrs.scale else op.ones_like(gamma), deviation))
    shift = op.subtract(beta if attrs.center else op.zeros_like(beta), op.multiply(mean, scale))
    scale, shift = (along(graph.emit(v), attrs.axis, x.ty.ndim) for v in (scale, shift))
    return ir.Tuple([op.add(op.multiply(x, scale), shift), mean, variance])


def along(vector: relax.Expr, axis: int, rank: int) -> relax.Expr:
    """Return a vector that broadcasts along one axis of a tensor of some rank."""
    return reshaped(vector, shape_of(vector) + [1] * (rank - 1 - axis % rank))


def _same(graph: Graph, var: relax.Var, x: relax.Expr) -> relax.Expr | None:
    """Return `x` as the value of `var`, unless `var` has to have memory of its own."""
    return None if graph.is_written(var) else x
