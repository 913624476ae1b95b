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
"""Emits the kernel of some loops: their checks, their memory, and which thread takes what."""

import math
from collections.abc import Mapping, Sequence

from tvm import ir, tirx

from ..builder import Array, divide_up
from ..graph import substitute
from ..kernel import Kernel
from .cell import Memory, Result
from .costs import Costs
from .crew import SIGNAL_SIZE, Crew, on_each_thread, part_of
from .plan import Plan
from .products import Group
from .scratch import Scratch
from .steps import Rows, Steps

# The first member of a relay waits for the first block, so its blocks are short.
_LONGEST_RELAY_BLOCK = 24
_LEAST_RELAY_BLOCKS = 8


def emit_loops(k: Kernel, plans: Sequence[Plan], results: Mapping[Result, Array]) -> None:
    """Emit loops that do not depend on each other. Each gets its own threads, if there are any."""
    loops = [_Loop(k, plan, results) for plan in plans]

    def run(thread: ir.Expr, threads: ir.Expr) -> None:
        for position, loop in enumerate(loops):
            first, end = (k.let(part_of(threads, i, len(loops))) for i in (position, position + 1))
            count = k.let(tirx.max(end - first, 1))
            with k.when(tirx.all(first <= thread, thread < first + count, loop.rows > 0)):
                loop.run(k.let(thread - first), count)

    on_each_thread(k, sum(loop.work for loop in loops), run)


class _Loop:
    """Emits what one loop does before the threads start, and then what each thread does."""

    def __init__(self, k: Kernel, plan: Plan, results: Mapping[Result, Array]) -> None:
        self._k, self._plan, self._costs = k, plan, Costs(plan, k.machine)
        self._count = k.let(plan.cell.count, "count")
        self.rows = k.let(math.prod(plan.cell.batch.values()), "rows")
        self.work = k.let(self._count * self._costs.step(self.rows))
        with k.loop(self._count, name="step") as step:
            for condition, message in plan.cell.checks:
                k.require(substitute(condition, {plan.cell.step: step}), message)
        self._scratch = Scratch(k, plan.buffers, self.rows, self._count, self._costs.has_crews)
        self._arrays: dict[Memory | Group, Array] = {g: g.weights(k) for g in plan.groups}
        self._arrays.update(results.items())

    def _array(self, memory: Memory | Group) -> Array:
        return self._arrays[memory] if memory in self._arrays else self._k.input(memory)

    def run(self, thread: ir.Expr, threads: ir.Expr) -> None:
        """Emit one thread's part. The threads form crews, and each crew takes its own rows."""
        k, scratch = self._k, self._scratch
        relay_block = tirx.min(scratch.block // 2, self._count // _LEAST_RELAY_BLOCKS)
        longest = _LONGEST_RELAY_BLOCK if self._plan.hoisted else 0
        relay_block = k.let(tirx.min(relay_block, longest) if longest else 0)
        members, is_relay = self._costs.choose_crew(k, self.rows, threads, relay_block)
        block = k.let(tirx.Select(is_relay, relay_block, scratch.block))
        crews = k.let(tirx.min(tirx.truncdiv(threads, members), scratch.slots))
        number = k.let(tirx.truncdiv(thread, members))
        with k.when(number < crews):
            begin, slot = (k.let(part_of(n, number, crews)) for n in (self.rows, scratch.slots))
            count = k.let(part_of(self.rows, number + 1, crews) - begin)
            slots = k.let(part_of(scratch.slots, number + 1, crews) - slot)
            leader = k.let(number * members)
            signals, work = (
                scratch.signals.at(leader * SIGNAL_SIZE),
                self._costs.step(slots),
            )
            crew = Crew(k, signals, k.let(thread - leader), members, is_relay, work)
            buffers = scratch.part(k, number, slot, slots)
            turns = k.let(divide_up(count, slots))
            with k.loop(turns, name="turn") as turn:
                first, end = (k.let(part_of(count, i, turns)) for i in (turn, turn + 1))
                rows = Rows(k.let(begin + first), k.let(end - first), buffers)
                Steps(k, self._plan, crew, rows, self._array).emit(self._count, block)
