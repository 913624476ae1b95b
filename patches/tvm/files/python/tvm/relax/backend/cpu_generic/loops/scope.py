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
"""The bindings of a loop's step, renamed so that they continue those of its caller."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from tvm import ir, relax, tirx
from tvm.relax.frontend.lowering.builder import CHECK_ATTR
from tvm.relax.frontend.lowering.subgraph import mentioned_variables

from ..builder import Int
from ..graph import has_shape, operator_name, same_size, substitute
from .cell import Unsupported


class Scope:
    """Tells what each variable is, and whether it changes from step to step.

    Parameters
    ----------
    builder : relax.BlockBuilder
        Holds the module.

    outer : Mapping[Var, Expr]
        The bindings in front of the loop.

    step : relax.Function
        The loop's step.

    captured : Sequence[Expr]
        The arguments for the parameters in front of the step's number.
    """

    def __init__(
        self,
        builder: relax.BlockBuilder,
        outer: Mapping[ir.Var, relax.Expr],
        step: relax.Function,
        captured: Sequence[relax.Expr],
    ) -> None:
        self.builder, self.mod = builder, builder.get()
        self.checks: list[tuple[ir.Expr, str]] = []
        self._outer = outer
        self._names: dict[ir.Var, relax.Expr] = dict(zip(step.params, captured))
        self._bindings: dict[ir.Var, relax.Binding] = {}
        self._symbols: dict[ir.Var, ir.Var] = {}
        self._equal_sizes: list[tuple[Int, Int]] = []
        self._guarded: set[ir.Var] = set()
        self.step, *self.states = map(self._declare, step.params[len(captured) :])
        self._changing = {self.step, *self.states}
        if not set(mentioned_variables([param.ty for param in step.params])) <= set(step.params):
            raise Unsupported("the state changes its shape")
        self._is_guarded = False
        for block in step.body.blocks:
            for binding in block.bindings:
                self._copy(binding)
        self.result = self._names.get(step.body.body, step.body.body)

    def _declare(self, var: ir.Var) -> ir.Var:
        self._names[var] = ir.Var(var.name, substitute(var.ty, self._names))
        return self._names[var]

    def _copy(self, binding: relax.Binding) -> None:
        value = substitute(binding.value, self._names)
        if not isinstance(binding, relax.MatchCast):
            self._add(relax.VarBinding(self._declare(binding.var), value))
            self._note_effect(value)
            return
        defined = [s for s in mentioned_variables(binding.ty) if s not in self._names]
        symbols = list(map(self._declare, defined))
        var = self._declare(binding.var)
        self._add(relax.MatchCast(var, value, var.ty))
        for name in self.names(value):
            if has_shape(name) and has_shape(var):
                self._equal_sizes += zip(name.ty.shape.values, var.ty.shape.values)
        self._symbols.update(dict.fromkeys(symbols, var))
        if var in self._changing and symbols:
            raise Unsupported("a size depends on the step")

    def _add(self, binding: relax.Binding) -> None:
        self._bindings[binding.var] = binding
        if self.changes([binding.value, binding.var.ty]):
            self._changing.add(binding.var)
        if self._is_guarded:
            self._guarded.add(binding.var)

    def _note_effect(self, value: relax.Expr) -> None:
        if _calls(value, "tuple_getitem"):
            kept = self.definition(value.args[1])
            if not (isinstance(kept, ir.Tuple) and all(map(ir.is_prim_expr, kept.fields[1:]))):
                raise Unsupported("the step computes something for its errors")
        if not (isinstance(value, ir.Call) and isinstance(value.op, ir.GlobalVar)):
            return
        function = self.mod[value.op]
        if CHECK_ATTR not in function.attrs:
            raise Unsupported("the step calls a function")
        assertion = function.body.seq[0]
        condition = substitute(assertion.condition, dict(zip(function.params, value.args)))
        self.checks.append((condition, "".join(part.value for part in assertion.message_parts)))
        self._is_guarded |= not self.changes(condition)

    def changes(self, node: Any) -> bool:
        """Return whether an expression may differ from step to step."""
        return not self._changing.isdisjoint(mentioned_variables(node))

    def is_outer(self, node: Any) -> bool:
        """Return whether an expression has a meaning in front of the loop."""
        return not (self.changes(node) or self._symbols.keys() & mentioned_variables(node))

    def is_same_size(self, a: Int, b: Int) -> bool:
        """Return whether two sizes are equal at any step, if only because the step checks it."""
        pairs = [(a, a), *self._equal_sizes, *(pair[::-1] for pair in self._equal_sizes)]
        return any(same_size(a, one) and same_size(b, other) for one, other in pairs)

    def can_hoist(self, var: ir.Var) -> bool:
        """Return whether a variable of the step can be computed in front of the loop."""
        return var not in self._changing and var not in self._guarded

    def is_local(self, var: relax.Expr) -> bool:
        """Return whether the step binds a variable."""
        return var in self._bindings

    def define(self, value: relax.Expr) -> relax.Expr:
        """Bind a call, and the calls in its arguments, as if the step did."""
        if not isinstance(value, ir.Call):
            return value
        call = ir.Call(value.op, [self.define(x) for x in value.args], value.attrs, value.ty_args)
        call = self.builder.normalize(call)
        var = ir.Var("lv", call.ty)
        self._add(relax.VarBinding(var, call))
        return var

    def names(self, value: relax.Expr | None) -> Iterator[relax.Expr]:
        """Yield a value, the other names that it has, and what computes it."""
        while value is not None:
            yield value
            if isinstance(value, ir.TupleGetItem):
                value = self._field(value.tuple_value, value.index)
            elif _calls(value, "tuple_getitem") and isinstance(value.args[2], tirx.IntImm):
                value = self._field(value.args[1], value.args[2].value)
            elif _calls(value, "copy"):
                value = value.args[1]
            elif self.is_local(value):
                value = self._bindings[value].value
            else:
                value = self._outer.get(value)

    def definition(self, value: relax.Expr) -> relax.Expr:
        """Return what computes a value."""
        return [*self.names(value)][-1]

    def _field(self, container: relax.Expr, index: int) -> relax.Expr | None:
        whole = self.definition(container)
        return whole.fields[index] if isinstance(whole, ir.Tuple) else None

    def hoisted(self, used: Iterable[Any]) -> list[relax.Binding]:
        """Return the step's bindings that some unchanging expressions need, in order."""
        needed, pending = set(), mentioned_variables(list(used))
        while pending:
            var = self._symbols.get(pending[-1], pending[-1])
            pending.pop()
            if self.is_local(var) and var not in needed:
                needed.add(var)
                pending += mentioned_variables([self._bindings[var].value, var.ty])
        if needed & self._guarded:
            raise Unsupported("an operator cannot move in front of its check")
        return [binding for var, binding in self._bindings.items() if var in needed]


def _calls(value: relax.Expr, builtin: str) -> bool:
    return (
        operator_name(value) == "call_pure_packed"
        and isinstance(value.args[0], relax.ExternFunc)
        and value.args[0].global_symbol == f"vm.builtin.{builtin}"
    )
