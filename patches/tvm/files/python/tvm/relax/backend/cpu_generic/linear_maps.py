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
"""Small linear maps, as straight-line code with one multiply-add for each sum."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from tvm import ir, tirx

from .builder import KernelBuilder
from .vector_math import fma

_NEGLIGIBLE = 1e-12


@dataclass(frozen=True, eq=False)
class _Sum:
    """``left + ratio * right``"""

    left: "_Node"
    ratio: float
    right: "_Node"
    serial: int = field(default_factory=itertools.count().__next__)


#: A sum, or the number of an input.
_Node: TypeAlias = _Sum | int


@dataclass(frozen=True)
class Term:
    """A linear function of some inputs. Multiplying it costs nothing: the next sum applies it."""

    scale: float = 0.0
    node: _Node = 0

    def __mul__(self, factor: float) -> "Term":
        return Term(self.scale * factor, self.node) if abs(factor) > _NEGLIGIBLE else Term()

    def __neg__(self) -> "Term":
        return self * -1

    def __add__(self, other: "Term") -> "Term":
        if not (self.scale and other.scale):
            return self if self.scale else other
        return Term(self.scale, _Sum(self.node, other.scale / self.scale, other.node))

    def __sub__(self, other: "Term") -> "Term":
        return self + -other


def inputs(count: int) -> list[Term]:
    """Return the inputs of a map."""
    return [Term(1.0, index) for index in range(count)]


def sums_of(outputs: Sequence[Term]) -> list[_Sum]:
    """Return the sums that a map computes, in the order in which they were written."""
    found: set[_Sum] = set()
    pending = [output.node for output in outputs]
    while pending:
        node = pending.pop()
        if isinstance(node, _Sum) and node not in found:
            found.add(node)
            pending += [node.left, node.right]
    return sorted(found, key=lambda node: node.serial)


def transposed(outputs: Sequence[Term], count: int, values: Sequence[Term]) -> list[Term]:
    """Apply the transpose of a map of `count` inputs to one value for each of its outputs."""
    shares: dict[_Node, Term] = {}

    def add(node: _Node, share: Term) -> None:
        shares[node] = shares.get(node, Term()) + share

    for output, value in zip(outputs, values, strict=True):
        add(output.node, value * output.scale)
    for node in reversed(sums_of(outputs)):
        add(node.left, shares[node])
        add(node.right, shares[node] * node.ratio)
    return [shares[index] for index in range(count)]


def emit(
    k: KernelBuilder,
    outputs: Sequence[Term],
    load: Callable[[int], ir.Expr],
    store: Callable[[int, ir.Expr], None],
) -> None:
    """Emit a map on float32 vectors. `load` and `store` take an input's or output's number."""
    values: dict[_Node, ir.Expr] = {}
    places, last_sums = defaultdict(list), defaultdict(list)
    started: set[_Sum] = set()
    sums = sums_of(outputs)
    for index, output in enumerate(outputs):
        places[output.node].append(index)
    for node in sums:
        if node in places:
            last_sums[node.left].append(node)
            last_sums[node.right].append(node)

    def value(node: _Node) -> ir.Expr:
        if node not in values:
            values[node] = k.let(load(node) if isinstance(node, int) else add(node))
            for index in places.get(node, ()):
                store(index, scaled(values[node], outputs[index].scale))
            # Finishing the outputs early frees their operands' registers.
            for user in last_sums[node]:
                if user.left in values and user.right in values and user not in started:
                    value(user)
        return values[node]

    def add(node: _Sum) -> ir.Expr:
        started.add(node)
        left, right = value(node.left), value(node.right)
        if abs(abs(node.ratio) - 1) < _NEGLIGIBLE:
            return tirx.Add(left, right) if node.ratio > 0 else tirx.Sub(left, right)
        return fma(right, tirx.FloatImm("float32", node.ratio), left)

    def scaled(x: ir.Expr, scale: float) -> ir.Expr:
        return x if scale == 1 else k.let(x * tirx.FloatImm("float32", scale))

    for needed in (*sums, *places):
        value(needed)
