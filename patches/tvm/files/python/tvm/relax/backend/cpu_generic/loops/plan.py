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
"""Orders the work of a cell.

The work goes in rounds. A round first multiplies buffers by matrices, and then computes and
stores columns. It needs whole rows only of what earlier rounds have stored, so threads that share
the columns meet once in each. Products that do not depend on the state get rounds of their own,
which run for a block of steps at a time.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from tvm import tirx
from tvm.relax.frontend.lowering import scalars

from ..builder import Int
from ..machine import Machine
from .cell import (
    Buffer,
    Cell,
    Contraction,
    HoistedBuffer,
    Load,
    Node,
    Place,
    Product,
    Scalar,
    State,
    Store,
    ancestors,
    size_key,
)
from .products import CACHE_LINE, Group


@dataclass(eq=False)
class Round:
    """Products, and then stores, which are listed by their width."""

    groups: list[Group] = field(default_factory=list)
    passes: list[list[Store]] = field(default_factory=list)
    #: The values that these stores can load, where they would otherwise compute them.
    stored: dict[Node, Place] = field(default_factory=dict)

    def add(self, store: Store) -> None:
        """Put a store with the others of its width."""
        for stores in self.passes:
            if scalars.same(stores[0].width, store.width):
                return stores.append(store)
        return self.passes.append([store])


class Plan:
    """The rounds of a cell.

    Attributes
    ----------
    entry, exit : Round
        What happens before the first step and after the last.

    hoisted, recurrent : List[Round]
        What happens for each block of steps, and at each step.

    sources : Dict[Node, Place]
        Where each reduction finds its source.

    skipped : Set[Group]
        The products that are zero at the first step.
    """

    def __init__(self, cell: Cell, machine: Machine) -> None:
        self.cell, self._machine = cell, machine
        self.entry, self.exit = Round(), Round()
        self.hoisted: list[Round] = []
        self.recurrent: list[Round] = []
        self.sources: dict[Node, Place] = {}
        self._levels: dict[Node, int] = {}
        self._stateful: set[Node] = set()
        self._kept: dict[tuple[Node, Hashable], Place] = {}

        members: dict[tuple[Node, Int, Int], list[Product]] = {}
        for node in ancestors(store.value for store in cell.body):
            self._place(node)
            if isinstance(node, Product):
                members.setdefault((node.source, node.depth, node.width), []).append(node)
        self.groups = [self._group(products) for products in members.values()]
        for store in cell.body:
            self._round(self.recurrent, self._step_level(store.value)).add(store)
        for round_, stores in ((self.entry, cell.entry), (self.exit, cell.exit)):
            for store in stores:
                round_.add(store)
        self._share_stored()
        self.skipped = {group for group in self.groups if self._starts_at_zero(group)}
        zero = Scalar("float32", 1, tirx.FloatImm("float32", 0.0))
        for group in (group for group in self.groups if group in self.skipped):
            self.entry.add(Store(Place(group.target), group.target.size, zero))

    @property
    def rounds(self) -> list[Round]:
        """All the rounds."""
        return [self.entry, *self.hoisted, *self.recurrent, self.exit]

    @property
    def buffers(self) -> list[Buffer]:
        """All the scratch memory."""
        stores = [store for round_ in self.rounds for stores in round_.passes for store in stores]
        written = [store.place.memory for store in stores] + [g.target for g in self.groups]
        return [memory for memory in dict.fromkeys(written) if isinstance(memory, Buffer)]

    def granule(self, width: Int) -> int:
        """Return how many vectors of a width go to one thread together."""
        own = [group.granule for group in self.groups if scalars.same(group.width, width)]
        return math.lcm(max(CACHE_LINE // self._machine.vector_bytes, 1), *own)

    def _step_level(self, node: Node) -> int:
        return self._levels[node] if node in self._stateful else 0

    def _place(self, node: Node) -> None:
        """Find the first round that can compute a value."""
        if _is_state(node) or not self._stateful.isdisjoint(node.operands):
            self._stateful.add(node)
        level_of = self._step_level if node in self._stateful else self._levels.__getitem__
        self._levels[node] = max(map(level_of, node.operands), default=0)
        if isinstance(node, Contraction):
            self.sources[node] = self._keep(node.source, node.depth)
            self._levels[node] += not isinstance(self.sources[node].memory, State)

    def _keep(self, node: Node, width: Int) -> Place:
        """Have a value stored in a buffer, unless it is in one."""
        if isinstance(node, Load) and _is_state(node) and scalars.same(node.width, width):
            return node.place
        key = node, size_key(width)
        if key not in self._kept:
            kind, rounds = self._phase(node)
            self._kept[key] = Place(kind(node.dtype, width))
            self._round(rounds, self._levels[node]).add(Store(self._kept[key], width, node))
        return self._kept[key]

    def _phase(self, node: Node) -> tuple[type[Buffer], list[Round]]:
        return (Buffer, self.recurrent) if node in self._stateful else (HoistedBuffer, self.hoisted)

    @staticmethod
    def _round(rounds: list[Round], level: int) -> Round:
        rounds.extend(Round() for _ in range(level + 1 - len(rounds)))
        return rounds[level]

    def _group(self, products: list[Product]) -> Group:
        kind, rounds = self._phase(products[0])
        group = Group(self._machine, products, self.sources[products[0]], kind)
        self._round(rounds, self._levels[products[0]]).groups.append(group)
        return group

    def _share_stored(self) -> None:
        stored: dict[Node, Place] = {}
        for round_ in (*self.hoisted, *self.recurrent):
            for group in round_.groups:
                stored.update(group.places)
            round_.stored = dict(stored)
            for store in (store for stores in round_.passes for store in stores):
                if type(store.place.memory) in (Buffer, HoistedBuffer):
                    stored[store.value] = store.place

    def _starts_at_zero(self, group: Group) -> bool:
        first = [
            store.value for store in self.cell.entry if store.place.memory is group.source.memory
        ]
        return (
            bool(first)
            and all(isinstance(x, Scalar) and scalars.same(x.value, 0.0) for x in first)
            and group.constant is not None
            and bool(np.isfinite(group.constant).all())
        )


def _is_state(node: Node) -> bool:
    return isinstance(node, Load) and isinstance(node.place.memory, State)
