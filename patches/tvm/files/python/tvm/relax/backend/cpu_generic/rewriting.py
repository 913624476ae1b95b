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
"""The registry of rules, and the pass that applies them."""

import enum
from collections import defaultdict
from collections.abc import Callable
from typing import TypeAlias

import tvm_ffi

from tvm import ir, relax, tirx
from tvm.ir.transform import Pass, PassContext, module_pass
from tvm.target import Target
from tvm.tirx.transform.lowered import IS_LOWERED

from ...frontend.lowering.packages import import_modules
from .graph import Graph, has_shapes, operator_name
from .machine import Machine

Rule: TypeAlias = Callable[[Graph, relax.Var, ir.Call], relax.Expr | None]


class Stage(enum.Enum):
    """One sweep over the bindings, in their order."""

    #: Operators on constants become constants.
    FOLD = enum.auto()
    #: Operators become other operators.
    SIMPLIFY = enum.auto()
    #: Operators get the layouts that their kernels want.
    LAYOUT = enum.auto()
    #: Matrix products and convolutions become kernels.
    CONTRACT = enum.auto()
    #: Pooling and other operators that have loops of their own become kernels.
    REDUCE = enum.auto()
    #: What is left is fused. This sweep goes backwards, from results to their operands.
    FUSE = enum.auto()
    #: After legalization, unscheduled PrimFuncs become kernels.
    FALLBACK = enum.auto()


_RULES: dict[tuple[Stage, str], list[tuple[int, Rule]]] = defaultdict(list)


def rule(stage: Stage, *operators: str, priority: int = 0) -> Callable[[Rule], Rule]:
    """Register ``function(graph, var, call)`` for the bindings that call some operators.

    The function returns a new value for `var`, or None. It may also call `graph.replace` itself,
    as it must to replace a later binding. What it emits is seen by the later stages. A rule is
    called only if all the call's tensors have dims.

    Parameters
    ----------
    stage : Stage
        When the rule runs.

    operators : str
        Names without "relax.", such as "nn.conv2d".

    priority : int
        Rules are tried from the highest priority down, until one changes the binding.
    """

    def register(function: Rule) -> Rule:
        for name in operators:
            _RULES[stage, name].append((priority, function))
            _RULES[stage, name].sort(key=lambda entry: -entry[0])
        return function

    return register


def ApplyRules(target: Target, *stages: Stage) -> Pass:
    """Apply the rules of some stages to each Relax function. Its dataflow blocks are dissolved.

    Parameters
    ----------
    target : Target
        An LLVM target.

    stages : Stage
        The stages, in order.

    Returns
    -------
    fpass : tvm.transform.Pass
        The result pass
    """

    @module_pass(opt_level=0, name="relax.cpu.ApplyRules")
    def _pass(mod: ir.IRModule, _ctx: PassContext) -> ir.IRModule:
        import_modules(f"{__package__}.rules")

        def sweep(graph: Graph) -> None:
            for stage in stages:
                for var in graph.visit(backwards=stage is Stage.FUSE):
                    _apply(graph, stage, var)

        return rewrite_graphs(mod, Machine.of(target), sweep)

    return _pass


def rewrite_graphs(
    mod: ir.IRModule, machine: Machine, edit: Callable[[Graph], None]
) -> ir.IRModule:
    """Let `edit` change the graph of each function's body, and of each branch within it.

    The private PrimFuncs that are then no longer called are deleted.
    """
    mod = relax.transform.ToNonDataflow()(mod)
    builder, existing, called = relax.BlockBuilder(mod), set(mod.functions), _called(mod)

    def rewrite_sequence(sequence: relax.SeqExpr) -> relax.SeqExpr:
        graph = Graph(sequence, builder, machine)
        for var in graph.visit():
            value = graph.value(var)
            if isinstance(value, relax.If):
                branches = map(rewrite_sequence, (value.true_branch, value.false_branch))
                graph.replace(var, relax.If(value.cond, *branches))
        edit(graph)
        return graph.sequence()

    for gvar, func in mod.functions_items():
        if isinstance(func, relax.Function) and not {"Codegen", "Composite"} & {*func.attrs.keys()}:
            body = builder.normalize(rewrite_sequence(func.body))
            func = relax.Function(func.params, body, func.ret_ty, func.is_pure, func.attrs)
            builder.update_func(gvar, func)
    result = builder.get()
    for gvar in (called | set(result.functions) - existing) - _called(result):
        if isinstance(result[gvar], tirx.PrimFunc) and "global_symbol" not in result[gvar].attrs:
            del result[gvar]
    return result


def _called(mod: ir.IRModule) -> set[ir.GlobalVar]:
    found: set[ir.GlobalVar] = set()
    for func in mod.functions.values():
        if isinstance(func, relax.Function):
            found.update(relax.analysis.all_global_vars(func))
        elif isinstance(func, tirx.PrimFunc) and IS_LOWERED not in func.attrs:
            tvm_ffi.structural_walk(func.body, (ir.GlobalVar, found.add))
    return found


def _apply(graph: Graph, stage: Stage, var: relax.Var) -> None:
    call = graph.value(var)
    candidates = _RULES.get((stage, operator_name(call)))
    if not candidates or not has_shapes(call):
        return
    for _, function in candidates:
        value = function(graph, var, call)
        if value is not None:
            graph.replace(var, value)
        if graph.value(var) is not call:
            return
