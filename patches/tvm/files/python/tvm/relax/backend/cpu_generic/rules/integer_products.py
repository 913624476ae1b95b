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
"""Products of small integers, as in a quantized model, are exact in the float32 kernels."""

import functools
import math

import numpy as np

from tvm import ir, relax
from tvm.relax import op

from .. import elementwise
from ..contraction import as_float32
from ..graph import Graph, element_type, operator_name, same_size, shape_of
from ..rewriting import Stage, rule

# Float32 holds each integer up to this.
_EXACT = 2**24
_SHORTEST_PART = 64
_MOST_PARTS = 64


@rule(Stage.SIMPLIFY, "matmul")
def _integer_matmul(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Cut the sums into parts that cannot outgrow float32's integers, and add those up."""
    a, b = call.args
    if element_type(var) not in ("int32", "int64") or b.ty.ndim < 2:
        return None
    depth = shape_of(b)[-2]
    if not isinstance(depth, int) or not same_size(depth, shape_of(a)[-1]) or not depth:
        return None
    longest = _EXACT // math.prod(max(1, *map(abs, _range(graph, x))) for x in call.args)
    if longest < _SHORTEST_PART or depth > longest * _MOST_PARTS:
        return None
    length = math.ceil(depth / math.ceil(depth / longest))

    def part(x: relax.Expr, axis: int, start: int) -> relax.Expr:
        end = min(start + length, depth)
        cut = op.strided_slice(x, [x.ty.ndim + axis], [start], [end], assume_inbound=True)
        return as_float32(graph, graph.emit(cut))

    sums = [
        op.astype(op.matmul(part(a, -1, start), part(b, -2, start)), element_type(var))
        for start in range(0, depth, length)
    ]
    return functools.reduce(op.add, sums)


def _range(graph: Graph, x: relax.Expr, steps: int = 4) -> tuple[int, int]:
    """The least and the most that an element can be, from its type or a few `steps` before it."""
    if element_type(x) not in elementwise.INTEGERS:
        return -(2**64), 2**64
    if (values := graph.constant(x)) is not None:
        return int(values.min(initial=0)), int(values.max(initial=0))
    limits = np.iinfo(element_type(x))
    call = graph.call(x, "astype", "permute_dims", "reshape", "subtract")
    if call is not None and steps:
        low, high = _range(graph, call.args[0], steps - 1)
        if operator_name(call) == "subtract":
            least, most = _range(graph, call.args[1], steps - 1)
            low, high = low - most, high - least
        if limits.min <= low and high <= limits.max:
            return low, high
    return limits.min, limits.max
