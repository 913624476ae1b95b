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
"""The block builder that importers use: it remembers what is known, and keeps run-time checks."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tvm_ffi

import tvm
from tvm import relax, tirx

from . import scalars
from .scalars import Condition, Int

CHECK_ATTR = "relax.run_time_check"
"""Marks a PrimFunc that takes symbolic variables, and raises an error or returns 0."""

# A slice mentions its input's size several times, so sizes that were never cut off would grow
# exponentially along a chain of slices.
_LARGEST_INLINE_SIZE = 48
# Keeps import time linear. A fact that is overlooked costs only one more run-time check.
_FACTS_CONSULTED = 64


class Builder(relax.BlockBuilder):
    """A :class:`BlockBuilder` with the state of the shared lowering.

    Attributes
    ----------
    elements : dict
        What is known of each tensor's elements; see :mod:`.evaluation`.
    data_variables : set
        The symbolic variables that were read from a tensor's contents.
    read_integers : dict
        The elements of each tensor that this scope has read at run time.
    """

    def __init__(self, mod: tvm.IRModule | None = None) -> None:
        super().__init__(mod)
        self.elements: dict[relax.Expr, np.ndarray | None] = {}
        self.data_variables: set[tirx.Var] = set()
        self.read_integers: dict[relax.Expr, list[Int]] = {}
        self._label = ""
        self._depth = 0
        self._facts: dict[int, tuple[tirx.Expr, set[tirx.Var]]] = {}
        self._checks: list[relax.Var] = []
        self._named_sizes: dict[int, tuple[tirx.Expr, tirx.Var]] = {}

    @contextlib.contextmanager
    def label(self, text: str) -> Iterator[None]:
        """Name the source node in the messages of the run-time checks that are emitted inside."""
        outer, self._label = self._label, f"{text}: "
        try:
            yield
        finally:
            self._label = outer

    @contextlib.contextmanager
    def scope(self) -> Iterator[None]:
        """Enclose a branch or a loop body, which may not run: what it learns ends with it.

        Its result must go through :meth:`after_checks` before the scope ends.
        """
        outer = self._facts, self._checks, self.read_integers, self._named_sizes
        self._facts, self._checks = dict(self._facts), []
        self.read_integers, self._named_sizes = dict(self.read_integers), dict(self._named_sizes)
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
            self._facts, self._checks, self.read_integers, self._named_sizes = outer

    def proves(self, condition: Condition) -> bool:
        """Whether the condition is sure to hold, given the checks so far."""
        condition = scalars.simplify(condition)
        if scalars.is_static(condition):
            return bool(condition)
        repeated = self._facts.get(tvm_ffi.structural_hash(condition, map_free_vars=False))
        if repeated and scalars.same(repeated[0], condition):
            return True
        mentioned = set(scalars.variables(condition))
        recent = itertools.islice(reversed(self._facts.values()), _FACTS_CONSULTED)
        facts = [fact for fact, variables in recent if variables & mentioned]
        if not facts:
            return False
        analyzer = scalars.size_analyzer(condition, *facts)
        with contextlib.ExitStack() as constraints:
            for fact in facts:
                constraints.enter_context(analyzer.constraint_scope(fact))
            return bool(analyzer.can_prove(condition))

    def assume(self, condition: Condition) -> None:
        """Record a fact that holds by construction. Nothing checks it."""
        condition = scalars.simplify(condition)
        if not scalars.is_static(condition):
            key = tvm_ffi.structural_hash(condition, map_free_vars=False)
            self._facts[key] = condition, set(scalars.variables(condition))

    def require(self, condition: Condition, message: str) -> None:
        """Make sure of a condition before the operators that follow.

        It is proved, or refused now with a ValueError, or checked at run time.
        """
        condition = scalars.simplify(condition)
        if self.proves(condition):
            return
        if scalars.is_static(condition) and not self._depth:
            raise ValueError(message)
        arguments = scalars.variables(condition)
        check = self.add_func(_check_function(condition, self._label + message), "check")
        self.keep(self.emit(check(*arguments), "checked"))
        self.assume(condition)

    def keep(self, value: relax.Var) -> None:
        """Have a value computed even if nothing uses it, because that may raise an error."""
        self._checks.append(value)

    def take_checks(self) -> list[relax.Var]:
        """Hand over the results of this scope's checks, which the caller must keep in use."""
        checks, self._checks = self._checks, []
        return checks

    def after_checks(self, result: Any) -> Any:
        """Make a result depend on this scope's checks, so that no pass drops them as unused."""
        checks = self.take_checks()
        if not checks:
            return result
        result = self.normalize(self._normalize_python_tuple(result))
        joined = relax.Tuple([result, *checks])
        return relax.call_pure_packed("vm.builtin.tuple_getitem", joined, 0, ty_args=result.ty)

    def emit_output(self, output: Any, name_hint: str = "") -> relax.Var:
        return super().emit_output(self.after_checks(output), name_hint)

    def emit_func_output(self, output: Any, params: Any = None) -> relax.GlobalVar:
        return super().emit_func_output(self.after_checks(output), params)

    def read_sizes(self, vector: relax.Expr) -> list[tirx.Var]:
        """Bind a fresh variable to each element of an int64 vector that has no negative one."""
        length = int(vector.ty.shape[0])
        sizes = self._bind_shape(relax.op.tensor_to_shape(vector), length)
        self.data_variables.update(sizes)
        return sizes

    def size(self, value: Int) -> Int:
        """A size to put in a shape: the value itself or, if that is long, a variable bound to it.

        The caller has made sure that the value is not negative.
        """
        value = scalars.simplify(value)
        if scalars.is_static(value) or _node_count(value) <= _LARGEST_INLINE_SIZE:
            return value
        return self.named_size(value)

    def named_size(self, value: Int) -> Int:
        """A size as a constant or a variable. Nested selects take exponential time to simplify."""
        if scalars.is_static(value) or isinstance(value, tvm.ir.Var):
            return value
        key = tvm_ffi.structural_hash(value)
        if key not in self._named_sizes or not scalars.same(self._named_sizes[key][0], value):
            # The opaque copy keeps CanonicalizeBindings from putting the expression back.
            shape = relax.call_pure_packed(
                "vm.builtin.copy", relax.ShapeExpr([value]), ty_args=relax.ShapeType(ndim=1)
            )
            self._named_sizes[key] = value, self._bind_shape(shape, 1)[0]
        return self._named_sizes[key][1]

    def fresh_sizes(self, count: int) -> list[tirx.Var]:
        """New symbolic variables with names of their own, for a ``match_cast`` to bind."""
        return [tirx.Var(self.get_unique_name("size"), "int64") for _ in range(count)]

    def _bind_shape(self, shape: relax.Expr, length: int) -> list[tirx.Var]:
        sizes = self.fresh_sizes(length)
        self.match_cast(self.emit(shape), relax.ShapeType(sizes))
        return sizes


def _node_count(value: tirx.Expr) -> int:
    nodes: list[tirx.Expr] = []
    tvm_ffi.structural_walk(value, (tvm.ir.Expr, nodes.append), order="post")
    return len(nodes)


def _check_function(condition: Condition, message: str) -> tirx.PrimFunc:
    """A host function of the condition's variables that raises ValueError unless it holds."""
    parameters = {var: tirx.Var(var.name, "int64") for var in scalars.variables(condition)}
    test = tvm_ffi.structural_map(
        scalars.to_expr(condition), (tvm.ir.Var, lambda var: parameters.get(var, var)), order="post"
    )
    steps: Sequence[tirx.Stmt] = [
        tirx.AssertStmt(test, tvm.ir.StringImm("ValueError"), [tvm.ir.StringImm(message)]),
        tirx.Return(tirx.IntImm("int64", 0)),
    ]
    function = tirx.PrimFunc(
        list(parameters.values()), tirx.SeqStmt(steps), tvm.ir.PrimType("int64")
    )
    return function.with_attrs({"tirx.is_host_func": True, CHECK_ATTR: True})
