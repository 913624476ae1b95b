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
"""If, whose sides may differ in the dims and even the ranks of their results."""

import functools
from collections.abc import Callable
from typing import Any

from tvm import ir
from tvm.relax import Expr

from ...lowering import Builder, Condition, integer, scalars
from ...lowering.branch import Value, as_condition, branch
from ...lowering.tensor_list import TensorList
from ..registry import operator
from ..translator import Body, Finished, NodeError, Rest

_Side = Callable[[], list[Any]]


class _KindsDiffer(Exception):
    """The results of two sides cannot be one value of known rank."""


class _InvalidSide(Exception):
    """One side cannot run, whatever the inputs are."""


def either(bb: Builder, condition: Expr | Condition, then: _Side, otherwise: _Side) -> list[Any]:
    """A branch. If one side is invalid, it is an error to take it, as in onnxruntime."""

    def attempt(side: _Side) -> list[Any]:
        try:
            results = side()
        except NodeError as error:
            if isinstance(error.__cause__, ValueError):
                raise _InvalidSide(side, error) from error
            raise
        if any(value is None for value in results):
            raise NotImplementedError("an optional that may be empty cannot leave its graph")
        return results

    decision = as_condition(bb, condition)
    if scalars.is_static(decision):
        return (then if decision else otherwise)()
    try:
        return branch(bb, decision, lambda: attempt(then), lambda: attempt(otherwise))
    except _InvalidSide as invalid:
        side, error = invalid.args
    holds = decision if ir.is_prim_expr(decision) else scalars.not_equal(integer(bb, condition), 0)
    taken = holds if side is then else scalars.negate(holds)
    if bb.proves(taken):
        raise error
    bb.require(scalars.negate(taken), f"the branch that is taken is invalid. {error}")
    return (otherwise if side is then else then)()


@operator("If")
def _if(bb: Builder, condition: Expr, *, then_branch: Body, else_branch: Body, rest: Rest) -> Any:
    seen = []

    def of_one_kind(body: Body) -> list[Any]:
        results = body()
        kinds = [_kind(value) for value in results]
        seen.append(kinds)
        if -1 in kinds or kinds != seen[0]:
            raise _KindsDiffer
        return results

    bodies = then_branch, else_branch
    try:
        return either(bb, condition, *(functools.partial(of_one_kind, body) for body in bodies))
    except _KindsDiffer:
        pass
    sides = (functools.partial(body, rest=rest) for body in bodies)
    return Finished(either(bb, condition, *sides))


def _kind(value: Value | None) -> int | str:
    """A tensor's rank, or "list", or -1 for what a branch cannot hand on."""
    if isinstance(value, TensorList):
        return "list"
    return -1 if value is None else value.ty.ndim
