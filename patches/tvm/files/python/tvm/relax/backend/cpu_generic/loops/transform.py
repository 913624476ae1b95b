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
"""The pass that replaces calls of loops by kernels."""

import functools
import logging

from tvm import ir, relax
from tvm.ir.transform import Pass, PassContext, module_pass
from tvm.relax.frontend.lowering import scalars
from tvm.relax.frontend.lowering.loop_form import LOOP_ATTR, STEP_ATTR
from tvm.target import Target

from ..graph import Graph, operator_name, shape_of
from ..kernel import Kernel
from ..machine import Machine
from .cell import Cell, Load, Map, Product, Result, Scalar, Unsupported, ancestors
from .describe import Loop, Output, describe
from .emitter import emit_loops
from .plan import Plan
from .scope import Scope
from .views import flatten

logger = logging.getLogger(__name__)


def CompileLoops(target: Target) -> Pass:
    """Turn loops whose state keeps its shape into kernels. The others stay as they are.

    The pass logs why it leaves a loop, at the level INFO.

    Parameters
    ----------
    target : Target
        An LLVM target.

    Returns
    -------
    fpass : tvm.transform.Pass
        The result pass
    """

    @module_pass(opt_level=0, name="relax.cpu.CompileLoops")
    def _pass(mod: ir.IRModule, _ctx: PassContext) -> ir.IRModule:
        functions = {g: f for g, f in mod.functions_items() if isinstance(f, relax.Function)}
        if not any(LOOP_ATTR in function.attrs for function in functions.values()):
            return mod
        builder = relax.BlockBuilder(mod)
        for gvar, function in functions.items():
            if any(
                _is_loop(mod, b.value) for block in function.body.blocks for b in block.bindings
            ):
                builder.update_func(
                    gvar, _Caller(mod, builder, Machine.of(target), function).rewrite()
                )
        return relax.transform.DeadCodeElimination()(builder.get())

    return _pass


def _is_loop(mod: ir.IRModule, value: relax.Expr) -> bool:
    is_call = isinstance(value, ir.Call) and isinstance(value.op, ir.GlobalVar)
    return is_call and LOOP_ATTR in mod[value.op].attrs


def _step_of(mod: ir.IRModule, entry: ir.GlobalVar) -> relax.Function:
    """Find a loop's step."""
    pending = [entry]
    for gvar in pending:
        if STEP_ATTR in mod[gvar].attrs:
            return mod[gvar]
        if isinstance(mod[gvar], relax.Function):
            pending += [g for g in relax.analysis.all_global_vars(mod[gvar]) if g not in pending]
    raise Unsupported("the loop has no step")


class _Caller:
    """A function that calls loops."""

    def __init__(
        self,
        mod: ir.IRModule,
        builder: relax.BlockBuilder,
        machine: Machine,
        function: relax.Function,
    ) -> None:
        self._mod, self._builder = mod, builder
        self._function = function = relax.analysis.remove_all_unused(function)
        self._graph = Graph(function.body, builder, machine)
        self._bindings = {b.var: b for block in function.body.blocks for b in block.bindings}
        self._earlier: dict[ir.Var, relax.Expr] = {}
        self._replacements: dict[ir.Var, list[relax.Binding]] = {}

    def rewrite(self) -> relax.Function:
        for var, binding in self._bindings.items():
            if _is_loop(self._mod, binding.value):
                try:
                    self._compile(var, binding.value)
                except Unsupported as reason:
                    logger.info("%s stays on the VM: %s", binding.value.op.name_hint, reason)
            if "inplace" in operator_name(binding.value) or not self._function.is_pure:
                self._earlier.clear()
            elif isinstance(binding, relax.VarBinding) and var not in self._replacements:
                self._earlier[var] = binding.value
        bindings = [
            new for v, b in self._bindings.items() for new in self._replacements.get(v, [b])
        ]
        old = self._function
        body = self._builder.normalize(relax.SeqExpr([relax.BindingBlock(bindings)], old.body.body))
        return relax.Function(old.params, body, old.ret_ty, old.is_pure, old.attrs)

    def _results(self, call: ir.Var) -> tuple[ir.Var, dict[ir.Var, int]]:
        """Return the variable that gives a loop's results their types, and those that are used."""
        casts = [
            v for v in self._graph.users(call) if isinstance(self._bindings.get(v), relax.MatchCast)
        ]
        if len(casts) != 1:
            raise Unsupported("nothing uses the results")
        items = {
            var: self._bindings[var].value for var in self._graph.users(casts[0]) if var is not None
        }
        if not items or not all(isinstance(item, ir.TupleGetItem) for item in items.values()):
            raise Unsupported("the results are not taken apart")
        return casts[0], {var: item.index for var, item in items.items()}

    def _compile(self, var: ir.Var, call: ir.Call) -> None:
        attributes = self._mod[call.op].attrs[LOOP_ATTR]
        if attributes["conditional"]:
            raise Unsupported("the state decides when the loop ends")
        count, *arguments = call.args
        captured = len(arguments) - int(attributes["states"])
        scope = Scope(
            self._builder, self._earlier, _step_of(self._mod, call.op), arguments[:captured]
        )
        cast, items = self._results(var)
        outputs = {}
        for item, position in items.items():
            if not isinstance(item.ty, relax.TensorType):
                raise Unsupported("the state is more than tensors")
            outputs[position] = Output(
                Result(item.ty), functools.partial(flatten, shape=shape_of(item))
            )
        loop = Loop(
            scope, scalars.unwrap(count), arguments[captured:], attributes["backward"], outputs
        )
        cell = describe(loop)
        hoisted = scope.hoisted(_outer_values(cell))

        k = Kernel(self._graph, "loop")
        results = {output.result: k.output(output.result.ty) for output in outputs.values()}
        emit_loops(k, [Plan(cell, k.machine)], results)
        kernel = self._builder.normalize(k.as_call())
        whole = ir.Var("loop", kernel.ty)
        kept = relax.VarBinding(var, whole)
        self._replacements[var] = [*hoisted, relax.VarBinding(whole, kernel), kept]
        self._replacements[cast] = []
        for item, position in items.items():
            field = ir.TupleGetItem(whole, list(outputs).index(position))
            value = whole if len(outputs) == 1 else self._builder.normalize(field)
            self._replacements[item] = [relax.VarBinding(item, value)]


def _outer_values(cell: Cell) -> list[relax.Expr]:
    """Return the expressions in a cell that may mention what is computed in front of it."""
    found = [condition for condition, _ in cell.checks] + list(cell.batch.values())
    for node in ancestors(store.value for store in (*cell.entry, *cell.body)):
        found.append(node.width)
        if isinstance(node, Load | Product):
            place = node.place if isinstance(node, Load) else node.weights
            found += [place.memory, place.offset, place.stride]
        elif isinstance(node, Scalar):
            found.append(node.value)
        elif isinstance(node, Map):
            found += filter(ir.is_prim_expr, node.call.args)
    return [value for value in found if isinstance(value, ir.Expr)]
