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
"""A call of a loop in its function: the cell that it runs, and the variables that it defines."""

import functools
from collections.abc import Callable, Mapping

from tvm import ir, relax
from tvm.relax.frontend.lowering import scalars
from tvm.relax.frontend.lowering.loop_form import LOOP_ATTR, STEP_ATTR

from ..builder import Int
from ..graph import Graph, has_shape, same_size, shape_of
from .cell import Cell, Contraction, Load, Map, Product, Result, Scalar, Unsupported, ancestors
from .describe import Loop, Output, describe
from .scope import Scope
from .views import Index, flatten, is_one, source_of


def is_loop(mod: ir.IRModule, value: relax.Expr) -> bool:
    """Return whether a value is a call of a loop."""
    is_call = isinstance(value, ir.Call) and isinstance(value.op, ir.GlobalVar)
    return is_call and LOOP_ATTR in mod[value.op].attrs


class LoopCall:
    """Describes a loop, or raises `Unsupported`.

    Parameters
    ----------
    graph : Graph
        The calling function.

    bindings : Mapping[Var, Binding]
        Its bindings.

    earlier : Mapping[Var, Expr]
        The values in front of the loop that the loop may compute again.

    var : Var
        The variable that the call is bound to.

    Attributes
    ----------
    hoisted : List[Binding]
        What the caller has to compute for the step.

    results : Dict[Var, Result]
        The variables that the loop's kernel defines.

    absorbed : List[Var]
        The variables between the call and those, which are no longer needed.
    """

    def __init__(
        self,
        graph: Graph,
        bindings: Mapping[ir.Var, relax.Binding],
        earlier: Mapping[ir.Var, relax.Expr],
        var: ir.Var,
    ) -> None:
        self._graph, self._bindings, self._mod = graph, bindings, graph.builder.get()
        self.var, call = var, bindings[var].value
        self.results: dict[ir.Var, Result] = {}
        self.absorbed: list[ir.Var] = []
        attributes = self._mod[call.op].attrs[LOOP_ATTR]
        if attributes["conditional"]:
            raise Unsupported("the state decides when the loop ends")
        count, *arguments = call.args
        captured = len(arguments) - int(attributes["states"])
        scope = Scope(graph.builder, earlier, self._step(call.op), arguments[:captured])
        outputs = [self._output(item) for item in self._items()]
        initial, backward = arguments[captured:], attributes["backward"]
        self.cell = describe(Loop(scope, scalars.unwrap(count), initial, backward, outputs))
        self.hoisted = scope.hoisted(_outer_values(self.cell))

    def _step(self, entry: ir.GlobalVar) -> relax.Function:
        pending = [entry]
        for function in map(self._mod.__getitem__, pending):
            if STEP_ATTR in function.attrs:
                return function
            if isinstance(function, relax.Function):
                pending += [g for g in relax.analysis.all_global_vars(function) if g not in pending]
        raise Unsupported("the loop has no step")

    def _items(self) -> list[ir.Var]:
        """Return the variables that take a result out of the tuple, once that has its type."""
        users = self._graph.users
        casts = [v for v in users(self.var) if isinstance(self._bindings.get(v), relax.MatchCast)]
        items = users(casts[0]) if len(casts) == 1 else []
        if not items or not all(
            item is not None
            and isinstance(self._bindings[item].value, ir.TupleGetItem)
            and isinstance(item.ty, relax.TensorType)
            for item in items
        ):
            raise Unsupported("the results that are used are not tensors")
        self.absorbed += casts
        return items

    def _output(self, var: ir.Var) -> Output:
        """Have the loop write a result in the order that its one user would copy it to."""
        position, moves = self._bindings[var].value.index, []
        while len(users := self._graph.users(var)) == 1 and (move := self._move(var, users[0])):
            moves.append(move)
            self.absorbed.append(var)
            var = users[0]

        def offset(index: Index) -> Int:
            return flatten(functools.reduce(lambda i, move: move(i), moves, index), shape_of(var))

        self.results[var] = Result(var.ty)
        return Output(position, self.results[var], offset)

    def _move(self, var: ir.Var, user: ir.Var | None) -> Callable[[Index], Index] | None:
        """Return where each element goes, if a user only reorders the axes before the last."""
        binding = self._bindings.get(user)
        if not isinstance(binding, relax.VarBinding) or not has_shape(binding.var):
            return None
        old, new = shape_of(var), shape_of(user)
        axes = {ir.Var("i", "int64"): axis for axis, size in enumerate(new) if not is_one(size)}
        index = [next((i for i in axes if axes[i] == axis), 0) for axis in range(len(new))]
        element = source_of(self._mod, binding.value, index)
        if element is None or not element[0].same_as(var):
            return None
        sources = [(a, scalars.simplify(i)) for a, i in enumerate(element[1]) if not is_one(old[a])]
        targets = {axes[i]: a for a, i in sources if i in axes and same_size(old[a], new[axes[i]])}
        if not len(targets) == len(sources) == len(axes) or (
            targets and targets[max(targets)] != max(targets.values())
        ):
            return None
        return lambda i: [i[targets[axis]] if axis in targets else 0 for axis in range(len(new))]


def _outer_values(cell: Cell) -> list[relax.Expr]:
    """Return the expressions in a cell that may mention what is computed in front of it."""
    found = [condition for condition, _ in cell.checks] + list(cell.batch.values())
    for node in ancestors(store.value for store in (*cell.entry, *cell.body)):
        found.append(node.width)
        if isinstance(node, Contraction):
            found += [node.depth, node.row_stride if isinstance(node, Product) else 0]
        if isinstance(node, Load | Product):
            place = node.place if isinstance(node, Load) else node.weights
            found += [place.memory, place.offset, place.stride]
        elif isinstance(node, Scalar):
            found.append(node.value)
        elif isinstance(node, Map):
            found += filter(ir.is_prim_expr, node.call.args)
    return [value for value in found if isinstance(value, ir.Expr)]
