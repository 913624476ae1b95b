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
"""Code that is traced in place, with its outer values left free, and then made a function.

Relax keeps control flow out of dataflow blocks, but a call is welcome anywhere. So loops and
branches are private functions, and what they use from outside becomes their parameters.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import tvm_ffi

from tvm import ir, relax

from . import scalars
from .builder import Builder
from .scalars import Condition, Int


def mentioned_variables(node: Any) -> list[ir.Var]:
    """Every variable in an expression or a type, symbolic ones included, in order."""
    found: list[ir.Var] = []
    tvm_ffi.structural_walk(node, (ir.Var, found.append), order="pre")
    return list(dict.fromkeys(found))


def item(container: relax.Expr, index: Int, ty: ir.Type | None = None) -> relax.Expr:
    """A member of a tuple that the VM holds as a plain object. Nothing checks its type."""
    return relax.call_pure_packed(
        "vm.builtin.tuple_getitem", container, index, ty_args=ty or relax.AnyType()
    )


def unpack(container: relax.Expr, variables: Sequence[ir.Var]) -> list[relax.Binding]:
    """Bind variables to the members of such a tuple."""
    return [relax.VarBinding(var, item(container, i, var.ty)) for i, var in enumerate(variables)]


def after(bindings: Sequence[relax.Binding], result: relax.Expr) -> relax.Expr:
    """An expression that makes some bindings first."""
    return relax.SeqExpr([relax.BindingBlock(list(bindings))], result)


class Subgraph:
    """Bindings that are emitted now, and run when their function is called.

    Parameters
    ----------
    bb : Builder
        The builder that emits them.

    params : Sequence[Var]
        The variables that each call provides.

    symbols : Sequence[Var]
        The symbolic variables that the types of ``params`` define.
    """

    def __init__(
        self, bb: Builder, params: Sequence[ir.Var] = (), symbols: Sequence[ir.Var] = ()
    ) -> None:
        self.params = list(params)
        self._bb = bb
        self._bindings: list[relax.Binding] = []
        self._checks: list[ir.Var] = []
        self._local = {*params, *symbols}
        self._free = dict.fromkeys(
            var for var in mentioned_variables([p.ty for p in params]) if var not in self._local
        )

    @property
    def has_checks(self) -> bool:
        """Whether the subgraph holds a run-time check."""
        return bool(self._checks)

    def keep_checks(self, call: ir.Var) -> None:
        """Make the call that runs this subgraph's checks a check of the enclosing scope."""
        if self._checks:
            self._bb.keep(call)

    def add_param(self, param: ir.Var) -> None:
        """Add a last parameter, whose type defines no symbol."""
        self.params.append(param)
        self._local.add(param)
        self._use(param.ty)

    @contextlib.contextmanager
    def open(self) -> Iterator[None]:
        """Add to the subgraph what the builder emits inside."""
        bb = self._bb
        bb.begin_scope(self.params)
        bb._begin_dataflow_block()
        try:
            with bb.scope():
                yield
                self._checks += bb.take_checks()
        finally:
            block = bb._end_block()
            bb.end_scope()
        for binding in block.bindings:
            self._use(binding.value)
            if isinstance(binding, relax.MatchCast):
                symbols = relax.analysis.definable_tir_vars_in_type(binding.ty)
                self._local.update(s for s in symbols if not self._is_defined_outside(s))
                self._use(binding.ty)
            self._local.add(binding.var)
            self._bindings.append(binding)

    def _use(self, node: Any) -> None:
        self._free.update((v, None) for v in mentioned_variables(node) if v not in self._local)

    def _is_defined_outside(self, symbol: ir.Var) -> bool:
        # A sequence's type forgets the symbols that are not in the builder's scope.
        probe = relax.SeqExpr([], relax.ShapeExpr([symbol]))
        return symbol in self._free or self._bb.normalize(probe).ty.values is not None

    def is_outer(self, value: Any) -> bool:
        """Whether an Int or a tensor means the same outside the subgraph."""
        return scalars.is_static(value) or self._local.isdisjoint(mentioned_variables(value))

    def uses(self, var: relax.Expr) -> bool:
        """Whether the subgraph mentions an outer variable."""
        return var in self._free

    def bindings_for(self, results: Sequence[relax.Expr]) -> list[relax.Binding]:
        """The bindings that some results need, in order."""
        needed, bindings = set(mentioned_variables(list(results))), []
        for binding in reversed(self._bindings):
            if binding.var in needed:
                needed.update(mentioned_variables(binding.value))
                bindings.append(binding)
        return bindings[::-1]

    def lift(
        self, name: str, result: relax.Expr, attrs: dict[str, Any] | None = None
    ) -> tuple[ir.GlobalVar, list[ir.Var]]:
        """Add a function that returns ``result``.

        Returns
        -------
        function, captured : GlobalVar, List[Var]
            The function takes the outer values in ``captured``, and then ``params``.
        """
        with self.open():
            if self._checks:
                result = self._bb.normalize(result)
                result = item(relax.Tuple([result, *self._checks]), 0, result.ty)
            output = self._bb.emit(result)
        visible = relax.Var("result", output.ty)
        block = relax.DataflowBlock([*self._bindings, relax.VarBinding(visible, output)])
        captured = symbols_first(list(self._free))
        body = relax.SeqExpr([block], visible)
        return define(self._bb, name, captured + self.params, body, attrs), captured


def symbols_first(variables: list[ir.Var]) -> list[ir.Var]:
    """The distinct variables, in an order in which their types mention only earlier ones."""
    return sorted(dict.fromkeys(variables), key=lambda var: not ir.is_prim_var(var))


def _function(bb: Builder, params: Sequence[ir.Var], body: relax.Expr, **options: Any) -> Any:
    """A normalized function that shares no variable with another."""
    renamed: dict[ir.Var, ir.Var] = {}
    blocks = body.blocks if isinstance(body, relax.SeqExpr) else []
    in_dataflow = {
        binding.var
        for block in blocks
        if isinstance(block, relax.DataflowBlock)
        for binding in block.bindings
    }

    def rename(var: ir.Var) -> ir.Var:
        if var not in renamed:
            kind = type(var) if var in in_dataflow else relax.Var
            fresh = kind(var.name, tvm_ffi.structural_map(var.ty, (ir.Var, rename), order="pre"))
            renamed[var] = renamed[fresh] = fresh
        return renamed[var]

    params = [rename(param) for param in params]
    body = tvm_ffi.structural_map(body, (ir.Var, rename), order="pre")
    bb.begin_scope(params)
    bb._begin_binding_block()  # New blocks are of the current block's kind.
    try:
        body = bb.normalize(body if isinstance(body, relax.SeqExpr) else relax.SeqExpr([], body))
    finally:
        bb._end_block()
        bb.end_scope()
    return relax.Function(params, body, **options)


def define(
    bb: Builder,
    name: str,
    params: Sequence[ir.Var],
    body: relax.Expr,
    attrs: dict[str, Any] | None = None,
) -> ir.GlobalVar:
    """Add a private function. Its body may nest calls and hold an ``If``."""
    function = _function(bb, params, body)
    return bb.add_func(function.with_attr(attrs) if attrs else function, name)


def define_recursive(
    bb: Builder,
    name: str,
    params: Sequence[ir.Var],
    result_type: ir.Type,
    body: Callable[[ir.GlobalVar], relax.Expr],
    attrs: dict[str, Any] | None = None,
) -> ir.GlobalVar:
    """Add a private function whose body is made from the function's own name."""
    # The builder merges equal functions, so the stub has to differ from every other.
    stub = relax.Function.create_empty(list(params), result_type)
    itself = bb.add_func(stub.with_attr("stub", bb.get_unique_name("stub")), name)
    function = _function(bb, params, body(itself), ret_ty=result_type)
    bb.update_func(itself, function.with_attr(attrs) if attrs else function)
    return itself


def choose(
    bb: Builder,
    condition: relax.Expr | Condition,
    if_true: tuple[Subgraph, relax.Expr],
    if_false: tuple[Subgraph, relax.Expr],
) -> relax.Expr:
    """Run one of two subgraphs, and return its result, whose dims are not known."""
    calls, free = [], mentioned_variables(condition)
    for name, (subgraph, result) in (("then", if_true), ("otherwise", if_false)):
        function, captured = subgraph.lift(name, result)
        calls.append(function(*captured))
        free += captured
    free = symbols_first(free)
    result = bb.emit(define(bb, "branch", free, relax.If(condition, *calls))(*free), "branch")
    if_true[0].keep_checks(result)
    if_false[0].keep_checks(result)
    return result
