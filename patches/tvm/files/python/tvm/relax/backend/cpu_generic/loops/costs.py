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

_MEETING = 500
_FIRST_CACHE, _SECOND_CACHE = 32 << 10, 640 << 10
_OPERATOR = 3


class Costs:
    """The time that a plan takes for one step."""

    def __init__(self, plan: Plan, machine: Machine) -> None:
        self._plan, self._machine = plan, machine
        self._recurrent, self._hoisted = (
            sum(group.work for round_ in rounds for group in round_.groups)
            for rounds in (plan.recurrent, plan.hoisted)
        )
        self._elementwise = sum(map(self._passes, (*plan.hoisted, *plan.recurrent)))
        #: The most threads that can share the columns.
        self.most_members = max(
            (-(-g.width // (machine.lanes() * plan.granule(g.width))) for g in plan.groups),
            default=1,
        )

    def _passes(self, round_: Round) -> Int:
        def operators(stores: list) -> int:
            nodes = ancestors((store.value for store in stores), round_.stored)
            return 1 + sum(isinstance(node, Map) for node in nodes)

        return sum(
            _OPERATOR * operators(stores) * divide_up(stores[0].width, self._machine.lanes())
            for stores in round_.passes
        )

    @property
    def outgrows_cache(self) -> bool:
        """Whether the matrices that each step reads are too large for one core's cache."""
        return self._recurrent * self._machine.vector_bytes > _SECOND_CACHE

    def step(self, rows: Int, members: Int = 1) -> ir.Expr:
        """Return the time that a crew takes for one step of some rows."""
        size = tirx.truncdiv(int64(self._recurrent * self._machine.vector_bytes), int64(members))
        halves = tirx.Select(
            size > _SECOND_CACHE, int64(5), 1 + (size > _FIRST_CACHE).astype("int64")
        )
        products = (tirx.max(halves, rows) * self._recurrent + rows * self._hoisted) // 2
        largest_share = divide_up(self.most_members, members)
        busy = (products + rows * self._elementwise) * largest_share // self.most_members
        return busy + (int64(members) > 1).astype("int64") * (_MEETING * len(self._plan.recurrent))

    def crew_size(self, k: KernelBuilder, rows: ir.Expr, threads: ir.Expr) -> ir.Expr:
        """Emit the number of threads in a crew. Each crew takes its own rows."""
        best, shortest = k.variable(1, "members"), k.variable(self.step(divide_up(rows, threads)))
        with k.loop(2, tirx.min(threads, self.most_members) + 1) as members:
            time = k.let(self.step(divide_up(rows, tirx.truncdiv(threads, members)), members))
            with k.when(time < shortest.get()):
                best.set(members)
                shortest.set(time)
        return best.get()
