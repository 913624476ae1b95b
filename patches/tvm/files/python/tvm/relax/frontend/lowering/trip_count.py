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
"""Finds how many steps a loop takes, from a condition that compares counters with bounds."""

from collections.abc import Mapping, Sequence

import tvm_ffi

import tvm
from tvm import ir, relax, tirx

from . import scalars
from .builder import Builder
from .evaluation import operator_name
from .loop_form import UNBOUNDED
from .scalars import Condition, Int
from .subgraph import Subgraph
from .values import const, constant, dtype_of, integer, known_scalars

# Each says that `small + margin <= large`, as (the position of small, margin).
_COMPARISONS = {"less": (0, 1), "less_equal": (0, 0), "greater": (1, 1), "greater_equal": (1, 0)}
_COPIES = ("reshape", "squeeze", "expand_dims")
# These cannot fail, so they may be computed in front of the loop.
_MOVABLE = (*_COPIES, "astype", "add", "subtract", "multiply", "minimum", "maximum", "negative")
#: Some exporters compare counters as float32, which holds every integer below this.
EXACT_IN_FLOAT = 2**24


def linear_in(value: Int, step: ir.Var) -> tuple[int, Int] | None:
    """The constant ``a`` and the ``b`` that make a value ``a * step + b``."""
    if scalars.is_static(value):
        return 0, value
    terms = [scalars.simplify(term) for term in tvm.sym.detect_linear_equation(value, [step])]
    return (terms[0], terms[1]) if terms and scalars.is_static(terms[0]) else None


def _is_exact(value: float) -> bool:
    return value.is_integer() and abs(value) < EXACT_IN_FLOAT


def _without_floats(condition: Condition) -> Condition:
    """Compare integers, where a condition compares a float made from one with a whole number."""

    def compare(node: ir.Expr) -> ir.Expr:
        sides = [x.value for x in (node.a, node.b) if isinstance(x, tirx.Cast | tirx.FloatImm)]
        literals = [x for x in sides if isinstance(x, float) and _is_exact(x)]
        integers = [x for x in sides if isinstance(x, ir.Expr) and x.ty.dtype == "int64"]
        if not (literals and integers and node.a.ty.dtype == "float32"):
            return node
        return type(node)(*(scalars.to_expr(int(x) if x is literals[0] else x) for x in sides))

    if scalars.is_static(condition):
        return condition
    comparisons = (tirx.LT, tirx.LE, tirx.GT, tirx.GE)
    return scalars.simplify(tvm_ffi.structural_map(condition, (comparisons, compare)))


class TripCounter:
    """Works out the limits of a loop: it takes as many steps as the smallest of them.

    Parameters
    ----------
    bb : Builder
        The builder, in front of the loop.

    step : Var
        The number of the step.

    subgraphs : Sequence[Subgraph]
        The traces of the condition and the body.

    flags : Mapping[Var, Tuple[Expr, Expr]]
        The initial and the next value of each parameter that carries a tensor.
    """

    def __init__(
        self,
        bb: Builder,
        step: ir.Var,
        subgraphs: Sequence[Subgraph],
        flags: Mapping[ir.Var, tuple[relax.Expr, relax.Expr]],
    ) -> None:
        self._bb, self._step, self._subgraphs, self._flags = bb, step, subgraphs, flags
        self._float_counters: list[tuple[int, Int]] = []

    def require_exact(self, count: Int) -> None:
        """Require that no counter that is compared as a float is rounded within some steps."""
        ends = [
            start + speed * step for speed, start in self._float_counters for step in (0, count)
        ]
        exact = (scalars.all_of(end > -EXACT_IN_FLOAT, end < EXACT_IN_FLOAT) for end in ends)
        message = f"a loop's condition compares a counter as float32, which rounds {EXACT_IN_FLOAT}"
        self._bb.require(scalars.all_of(*exact), message + " and more")

    def limits(self, condition: relax.Expr, looks_ahead: bool = False) -> list[Int] | None:
        """The limits that a boolean tensor sets, or None if the state decides it.

        With ``looks_ahead``, the body computes the condition, and it holds for the next step.
        """
        name, operands = self._definition(condition)
        if name in _COPIES or (name == "astype" and dtype_of(operands[0]) == "bool"):
            return self.limits(operands[0], looks_ahead)
        if name == "logical_and":
            parts = [self.limits(operand, looks_ahead) for operand in operands]
            return None if None in parts else [limit for part in parts for limit in part or []]
        if condition in self._flags and not looks_ahead:
            return self._carried_limits(*self._flags[condition])
        if condition in self._flags:
            return []  # The flag was true, or this step would not have been taken.
        if name in _COMPARISONS:
            limits = self._comparison_limits(*_COMPARISONS[name], operands)
            if limits is not None:
                return limits
        fixed = self._linear(condition)
        if fixed is None or fixed[0]:
            return None
        return self._all_or_nothing(fixed[1] > 0)

    def _all_or_nothing(self, holds: Condition) -> list[Int]:
        return [] if self._bb.proves(holds) else [scalars.select(holds, UNBOUNDED, 0)]

    def _carried_limits(self, initial: relax.Expr, following: relax.Expr) -> list[Int] | None:
        flags, self._flags = (
            self._flags,
            {k: v for k, v in self._flags.items() if v[1].same_as(following)},
        )
        later = self.limits(following, looks_ahead=True)
        self._flags = flags
        if later is None:
            return None
        starts = _without_floats(integer(self._bb, initial) > 0)
        limits = [scalars.simplify(limit + 1) for limit in later]
        # Exporters start the flag as the same test, one step earlier.
        would_start = scalars.all_of(*(limit > 0 for limit in limits))
        if limits and self._equivalent(starts, would_start):
            return limits
        return [scalars.maximum(limit, 1) for limit in limits] + self._all_or_nothing(starts)

    def _equivalent(self, a: Condition, b: Condition) -> bool:
        for premise, conclusion in ((a, b), (b, a)):
            with self._bb.scope():
                self._bb.assume(scalars.simplify(premise))
                if not (scalars.same(premise, False) or self._bb.proves(conclusion)):
                    return False
        return True

    def _comparison_limits(
        self, position: int, margin: int, operands: list[relax.Expr]
    ) -> list[Int] | None:
        small, large = (self._integer_terms(operands[i]) for i in (position, 1 - position))
        if small is None or large is None:
            return None
        if "float" in dtype_of(operands[0]):
            # Rounding one side changes no comparison with a side that is exact.
            self._float_counters += [side for side in (small, large) if side[0]] or [small]
        speed, gap = small[0] - large[0], large[1] - small[1] - margin
        if speed <= 0:
            return self._all_or_nothing(gap >= 0)
        return [scalars.simplify(gap // speed + 1)]

    def _integer_terms(self, tensor: relax.Expr) -> tuple[int, Int] | None:
        """The terms of an integer, or of a float32 that was made from one."""
        if dtype_of(tensor) == "float32":
            call = self._bb.lookup_binding(tensor) if isinstance(tensor, relax.Var) else None
            value = constant(self._bb, tensor)
            if value is not None and value.size == 1 and _is_exact(value.item()):
                tensor = const(value, "int64")
            elif call is not None and operator_name(call) == "astype":
                tensor = call.args[0]
        return self._linear(tensor) if dtype_of(tensor) in ("int32", "int64") else None

    def _definition(self, tensor: relax.Expr) -> tuple[str, list[relax.Expr]]:
        value = tensor
        while isinstance(value, relax.Var) and not self._is_outer(value):
            value = self._bb.lookup_binding(value)
        name = operator_name(value)
        return name, list(value.args) if name else []

    def _is_outer(self, value: relax.Expr | Int) -> bool:
        return all(subgraph.is_outer(value) for subgraph in self._subgraphs)

    def _linear(self, tensor: relax.Expr) -> tuple[int, Int] | None:
        known = known_scalars(self._bb, tensor)
        if known is not None:
            value = known[0] if dtype_of(tensor) != "bool" else scalars.select(known[0], 1, 0)
            terms = linear_in(value, self._step) if len(known) == 1 else None
            return terms if terms and self._is_outer(terms[1]) else None
        moved = self._moved_out(tensor)
        return None if moved is None else (0, integer(self._bb, moved))

    def _moved_out(self, tensor: relax.Expr) -> relax.Expr | None:
        """The tensor computed in front of the loop, if it is the same at every step."""
        if self._is_outer(tensor):
            return tensor
        call = self._bb.lookup_binding(tensor) if isinstance(tensor, relax.Var) else None
        if call is None or self._definition(tensor)[0] not in _MOVABLE:
            return None
        if isinstance(call, relax.Var):
            return self._moved_out(call)
        operands = [self._moved_out(operand) for operand in call.args]
        if any(operand is None for operand in operands):
            return None
        return self._bb.emit(relax.Call(call.op, operands, call.attrs, call.ty_args))
