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

import logging

from tvm import ir, relax
from tvm.ir.transform import Pass, PassContext, module_pass
from tvm.relax.frontend.lowering import scalars
from tvm.relax.frontend.lowering.loop_form import LOOP_ATTR
from tvm.relax.frontend.lowering.subgraph import mentioned_variables
from tvm.target import Target

from ..graph import Graph, has_shape, operator_name
from ..kernel import Kernel
from ..machine import Machine
from .calls import LoopCall, is_loop
from .cell import Unsupported
from .emitter import emit_loops
from .plan import Plan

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
        builder, machine = relax.BlockBuilder(mod), Machine.of(target)
        for gvar, function in functions.items():
            if any(is_loop(mod, binding.value) for binding in _bindings(function).values()):
                function = relax.analysis.remove_all_unused(function)
                builder.update_func(
                    gvar, _rewrite(Graph(function.body, builder, machine), function)
                )
        return relax.transform.DeadCodeElimination()(builder.get())

    return _pass


def _bindings(function: relax.Function) -> dict[ir.Var, relax.Binding]:
    return {binding.var: binding for block in function.body.blocks for binding in block.bindings}


def _rewrite(graph: Graph, function: relax.Function) -> relax.Function:
    bindings, mod = _bindings(function), graph.builder.get()
    earlier: dict[ir.Var, relax.Expr] = {}
    replaced: set[ir.Var] = set()
    sequence = _Sequence(graph)
    for var, binding in bindings.items():
        if is_loop(mod, binding.value):
            try:
                call = LoopCall(graph, bindings, earlier, var)
            except (Unsupported, RecursionError) as reason:
                logger.info("%s stays on the VM: %s", binding.value.op.name_hint, reason)
            else:
                replaced.update([var, *call.absorbed, *call.results])
                sequence.add_loop(call, binding)
        if var in replaced:
            continue
        if "inplace" in operator_name(binding.value) or not function.is_pure:
            # It may write to what an earlier binding reads.
            sequence.flush()
            earlier.clear()
        elif isinstance(binding, relax.VarBinding):
            earlier[var] = binding.value
        sequence.add(binding)
    sequence.flush()
    body = relax.SeqExpr([relax.BindingBlock(sequence.bindings)], function.body.body)
    body = graph.builder.normalize(body)
    return relax.Function(function.params, body, function.ret_ty, function.is_pure, function.attrs)


class _Sequence:
    """Collects the new bindings.

    A loop waits for a twin, such as the other direction of its layer, to share a kernel with.
    The operators that use its results wait behind it.
    """

    def __init__(self, graph: Graph) -> None:
        self.bindings: list[relax.Binding] = []
        self._graph = graph
        self._loops: dict[LoopCall, Plan] = {}
        self._behind: list[relax.Binding] = []
        self._awaited: set[ir.Var] = set()

    def _waits(self, binding: relax.Binding) -> bool:
        return bool(self._loops) and not self._awaited.isdisjoint(
            mentioned_variables(binding.value)
        )

    def add(self, binding: relax.Binding) -> None:
        """Add a binding that is no compiled loop."""
        if self._waits(binding) and not (operator_name(binding.value) and has_shape(binding.var)):
            self.flush()
        if self._waits(binding):
            self._behind.append(binding)
            self._awaited.add(binding.var)
        else:
            self.bindings.append(binding)

    def add_loop(self, call: LoopCall, binding: relax.Binding) -> None:
        """Add a loop, which `binding` has called so far."""
        plan = Plan(call.cell, self._graph.machine)
        if self._waits(binding) or not all(_are_twins(plan, p) for p in self._loops.values()):
            self.flush()
        self.bindings += call.hoisted
        self._loops[call] = plan
        self._awaited.update([call.var, *call.results])
        if len(self._loops) == 2:
            self.flush()

    def flush(self) -> None:
        """Emit the loops that wait."""
        if not self._loops:
            return
        k, normalize = Kernel(self._graph, "loop"), self._graph.builder.normalize
        results = {var: result for call in self._loops for var, result in call.results.items()}
        emit_loops(k, list(self._loops.values()), {r: k.output(r.ty) for r in results.values()})
        kernel = normalize(k.as_call())
        whole = ir.Var("loop", kernel.ty)
        self.bindings.append(relax.VarBinding(whole, kernel))
        for position, var in enumerate(results):
            value = normalize(ir.TupleGetItem(whole, position)) if len(results) > 1 else whole
            self.bindings.append(relax.VarBinding(var, value))
        # The function's result may still name the call, to keep the checks in it.
        self.bindings += [relax.VarBinding(call.var, whole) for call in self._loops]
        self.bindings += self._behind
        self._loops, self._behind, self._awaited = {}, [], set()


def _are_twins(a: Plan, b: Plan) -> bool:
    """Whether two loops take about the same time, so that each deserves half the threads."""
    work = [sum(group.work for group in plan.groups) for plan in (a, b)]
    sizes = [[plan.cell.count, scalars.product(plan.cell.batch.values())] for plan in (a, b)]
    return 0 < max(work) <= 1.25 * min(work) and all(map(scalars.same, *sizes))
