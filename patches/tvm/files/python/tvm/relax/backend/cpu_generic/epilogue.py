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
"""The elementwise operators that a kernel applies to its result before it stores it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tvm import ir, relax

from . import elementwise
from .builder import Int, KernelBuilder
from .graph import Graph, element_type, is_constant, same_shape, shape_of
from .kernel import Kernel

_MOST_OPERATORS = 32


@dataclass(frozen=True, eq=False)
class Epilogue:
    """Elementwise operators that lead from `source` to `result`, and keep its shape.

    Nothing else uses `source` or the values between. A rule stores the values of `apply` in a
    tensor of the type of `result`, and passes its kernel to ``graph.replace(result, ...)``.
    """

    graph: Graph
    source: relax.Var
    result: relax.Var
    calls: dict[relax.Var, ir.Call]

    @staticmethod
    def after(
        graph: Graph, source: relax.Var, accept: Callable[[ir.Call], bool] = lambda call: True
    ) -> "Epilogue":
        """Find the longest epilogue, which may be empty, of calls that `accept` allows."""
        shape = shape_of(source)
        calls: dict[relax.Var, ir.Call] = {}
        waiting = dict.fromkeys(graph.users(source))
        longest = Epilogue(graph, source, source, {})
        while waiting and len(calls) < _MOST_OPERATORS:
            var = min(waiting, key=graph.position)
            call = graph.value(var)
            if not (elementwise.supports(call) and same_shape(shape_of(call), shape)):
                break
            if not accept(call):
                break
            calls[var] = call
            del waiting[var]
            if not waiting:
                longest = Epilogue(graph, source, var, dict(calls))
            waiting.update(dict.fromkeys(graph.users(var)))
        return longest

    @property
    def operands(self) -> list[relax.Expr]:
        """The other tensors that the operators read. They broadcast to the result's shape."""
        tensors = (x for call in self.calls.values() for x in elementwise.tensor_operands(call))
        inner = {self.source, *self.calls}
        return [x for x in dict.fromkeys(tensors) if x not in inner and not is_literal(x)]

    def apply(
        self, k: KernelBuilder, value: ir.Expr, load: Callable[[relax.Expr], ir.Expr]
    ) -> ir.Expr:
        """Emit the operators for a scalar or a vector. `load` emits the same part of an operand."""
        values = {self.source: elementwise.cast(value, element_type(self.source))}
        values.update((x, load(x)) for x in self.operands)
        for var, call in self.calls.items():
            operands = elementwise.tensor_operands(call)
            values[var] = elementwise.apply(
                k, call, [values[x] if x in values else as_literal(x) for x in operands]
            )
        return values[self.result]


def is_literal(tensor: relax.Expr) -> bool:
    """Return whether a tensor is a constant with one element."""
    return isinstance(tensor, ir.GenericConst) and math.prod(shape_of(tensor)) == 1


def as_literal(tensor: relax.Expr) -> ir.Expr:
    """Return the element of a tensor that `is_literal`."""
    return elementwise.literal(tensor.value.numpy().item(), element_type(tensor))


def load_broadcast(
    k: Kernel, tensor: relax.Expr, index: Sequence[Int], lanes: int, count: Int | None = None
) -> ir.Expr:
    """Read a tensor that broadcasts to a larger shape, from `index` on along the last axis."""
    shape, offset = shape_of(tensor), 0
    for position, dim in zip(index[len(index) - len(shape) :], shape):
        if not is_constant(dim, 1):
            offset = offset * dim + position
    is_repeated = not shape or is_constant(shape[-1], 1)
    return k.load(k.input(tensor), offset, 1 if is_repeated else lanes, count)
