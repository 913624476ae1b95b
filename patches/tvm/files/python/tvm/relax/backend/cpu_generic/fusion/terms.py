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
"""The expression that a fused kernel evaluates at each position of its loop nest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from tvm import ir, relax

from ..builder import Int, KernelBuilder
from .affine import Affine


@dataclass(frozen=True, eq=False)
class Load:
    """An element of a tensor. Each operand is an index, which adds so many of its stride."""

    tensor: relax.Expr
    offset: Affine
    operands: Sequence["Term"] = ()
    strides: Sequence[Int] = ()


@dataclass(frozen=True, eq=False)
class Position:
    """An int64 that depends on the position alone."""

    offset: Affine
    operands: Sequence["Term"] = ()


@dataclass(frozen=True, eq=False)
class Apply:
    """A function of other terms at the same position, which takes about `cost` instructions."""

    function: Callable[[KernelBuilder, Sequence[ir.Expr]], ir.Expr]
    operands: Sequence["Term"] = ()
    cost: int = 1


@dataclass(frozen=True, eq=False)
class Reduce:
    """The "sum", "mean", "prod", "max" or "min" of one term over the nest's reduced axes."""

    operator: str
    operands: Sequence["Term"]


Definition: TypeAlias = Load | Position | Apply | Reduce


@dataclass(eq=False)
class Term:
    """A value that may be named before it is defined."""

    dtype: str
    definition: Definition = Position(Affine())

    def walk(self, into_reductions: bool = True) -> Iterator["Term"]:
        """Yield this term and those that it needs, each once and after its operands."""
        seen: set[Term] = set()

        def visit(term: Term) -> Iterator[Term]:
            seen.add(term)
            if into_reductions or not isinstance(term.definition, Reduce):
                for operand in term.definition.operands:
                    if operand not in seen:
                        yield from visit(operand)
            yield term

        return visit(self)
