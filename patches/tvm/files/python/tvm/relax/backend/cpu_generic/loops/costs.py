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
"""Estimates of a cell's time in cycles, which decide at run time how threads share its work."""

from tvm import ir, tirx

from ..builder import Int, KernelBuilder, divide_up, int64
from ..machine import Machine
from .cell import Map, ancestors
from .plan import Plan, Round
from .products import FIRST_CACHE, SECOND_CACHE

# Cores that share a cache meet in a tenth of this, but nothing says that a crew's cores do.
_MEETING = 2400
_OPERATOR = 4


class Costs:
    """The time that a plan takes for one step."""

    def __init__(self, plan: Plan, machine: Machine) -> None:
        self._plan, self._machine = plan, machine
        granules = (-(-g.width // (machine.lanes() * plan.granule(g.width))) for g in plan.groups)
        #: The most threads that can split the columns.
        self.most_members = max(granules, default=1)
        #: Whether a crew can have more than one member.
        self.has_crews = self.most_members > 1 or bool(plan.hoisted)

    def _rounds(self, rounds: list[Round], rows: Int, least_quarters: Int = 0) -> ir.Expr:
        """A multiply-add takes half a cycle, unless it waits longer for its vector of weights."""
        time = tirx.max(int64(2 * rows), int64(least_quarters)) * _vectors(rounds) // 4
        for round_ in rounds:
            for stores in round_.passes:
                nodes = ancestors((store.value for store in stores), round_.stored)
                cycles = 1 + _OPERATOR * sum(isinstance(node, Map) for node in nodes)
                time += rows * (cycles * divide_up(stores[0].width, self._machine.lanes()))
        return time

    def _recurrent(self, rows: Int, members: Int) -> ir.Expr:
        size = divide_up(_vectors(self._plan.recurrent) * self._machine.vector_bytes, members)
        near = tirx.Select(size > FIRST_CACHE, int64(5), int64(3))
        load = tirx.Select(size > SECOND_CACHE, int64(9), near)
        return self._rounds(self._plan.recurrent, rows, load)

    def step(self, rows: Int, members: Int = 1) -> ir.Expr:
        """Return the time that a crew takes for one step of some rows, if it splits the columns."""
        whole = self._recurrent(rows, members) + self._rounds(self._plan.hoisted, rows)
        meetings = (int64(members) > 1).astype("int64") * len(self._plan.recurrent)
        largest_share = divide_up(self.most_members, members)
        return whole * largest_share // self.most_members + meetings * _MEETING

    def _relayed_step(self, rows: Int, block: Int) -> ir.Expr:
        hoisted = self._rounds(self._plan.hoisted, rows)
        return (
            tirx.max(self._recurrent(rows, 1), hoisted)
            + hoisted // 8
            + divide_up(_MEETING, tirx.max(block, 1))
        )

    def choose_crew(
        self, k: KernelBuilder, rows: ir.Expr, threads: ir.Expr, relay_block: ir.Expr
    ) -> tuple[ir.Expr, ir.Expr]:
        """Emit the size of a crew, and whether it is a relay. Each crew takes its own rows."""
        if not self.has_crews:
            return int64(1), tirx.const(False)
        size, is_relay = k.variable(1, "members"), k.variable(tirx.const(False), "is_relay")

        def rows_for(members: Int) -> ir.Expr:
            return k.let(divide_up(rows, tirx.truncdiv(threads, int64(members))))

        with k.when(threads > 1):
            shortest = k.variable(self.step(rows_for(1)))
            with k.loop(2, tirx.min(threads, self.most_members) + 1) as members:
                time = k.let(self.step(rows_for(members), members))
                with k.when(time < shortest.get()):
                    size.set(members)
                    shortest.set(time)
            with k.when(relay_block > 0):
                with k.when(self._relayed_step(rows_for(2), relay_block) < shortest.get()):
                    size.set(2)
                    is_relay.set(tirx.const(True))
        return size.get(), is_relay.get()


def _vectors(rounds: list[Round]) -> int:
    return sum(group.work for round_ in rounds for group in round_.groups)
