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
"""Emits the kernel of a loop: its checks, its memory, its threads and its steps."""

import functools
import math
from collections.abc import Sequence

from tvm import DataType, ir, relax, tirx

from ..builder import Array, Int, divide_up, int64
from ..kernel import Kernel
from .cell import Buffer, HoistedBuffer, Result, State
from .costs import Costs
from .crew import MOST_THREADS, SIGNAL_SIZE, Crew, clear_signals, on_each_thread, part_of
from .passes import RowPass
from .plan import Plan, Round
from .products import multiplier
from .scope import substitute
from .views import unflatten

# Scratch memory holds about this much, whatever the batch and the number of steps...
_SCRATCH_BYTES = 384 << 10
# ...but enough rows that a hoisted product is worth reading its matrix for.
_LEAST_ROWS = 128
_LEAST_STEPS = 4
_LINE = 16


def emit_loops(k: Kernel, plans: Sequence[Plan], results: dict[Result, Array]) -> None:
    """Emit loops that do not depend on each other. Each gets its own threads, if there are any."""
    loops = [_Loop(k, plan, results) for plan in plans]

    def run(thread: ir.Expr, threads: ir.Expr) -> None:
        for position, loop in enumerate(loops):
            first, end = (k.let(part_of(threads, i, len(loops))) for i in (position, position + 1))
            count = k.let(tirx.max(end - first, 1))
            with k.when(tirx.all(first <= thread, thread < first + count, loop.rows > 0)):
                loop.run(k.let(thread - first), count)

    on_each_thread(k, sum(loop.work for loop in loops), run)


def _pitch(buffer: Buffer) -> Int:
    """A spare line lets a vector start at any column, and spreads rows over the cache's sets."""
    return (buffer.size + 2 * _LINE - 1) // _LINE * _LINE


class _Loop:
    """Emits what one loop does before the threads start, and then what each thread does."""

    def __init__(self, k: Kernel, plan: Plan, results: dict[Result, Array]) -> None:
        self._k, self._plan, self._results = k, plan, results
        self._costs = Costs(plan, k.machine)
        self._count = k.let(plan.cell.count, "count")
        self.rows = k.let(math.prod(plan.cell.batch.values()), "rows")
        self.work = k.let(self._count * self._costs.step(self.rows))
        with k.loop(self._count, name="step") as step:
            for condition, message in plan.cell.checks:
                k.require(substitute(condition, {plan.cell.step: step}), message)
        self._allocate()
        self._weights = {group: group.weights(k) for group in plan.groups}

    def _allocate(self) -> None:
        """Give each buffer its part of an arena for each type, for some rows of the batch."""
        k, buffers = self._k, self._plan.buffers

        def rows_that_fit(kinds: type[Buffer]) -> ir.Expr:
            sizes = (
                _pitch(b) * DataType(b.dtype).itemsize for b in buffers if isinstance(b, kinds)
            )
            return tirx.max(int64(_SCRATCH_BYTES) // sum(sizes, 1), _LEAST_ROWS)

        self._capacity = k.let(tirx.max(tirx.min(self.rows, rows_that_fit(Buffer)), 1))
        longest = tirx.max(
            tirx.truncdiv(rows_that_fit(HoistedBuffer), self._capacity), _LEAST_STEPS
        )
        self._blocks = k.let(divide_up(self._count, longest))
        self._block = k.let(divide_up(self._count, tirx.max(self._blocks, 1)))

        # The signals are with the data, so that LLVM sees that a meeting can change the data.
        shared = self._costs.most_members > 1
        ends: dict[str, Int] = {"float32": MOST_THREADS * SIGNAL_SIZE * shared}
        starts = {}
        for buffer in buffers:
            starts[buffer] = k.let(ends.get(buffer.dtype, 0))
            ends[buffer.dtype] = starts[buffer] + self._capacity * self._row_size(buffer)
        arenas = {dtype: k.scratch(size, dtype, "arena") for dtype, size in ends.items()}
        self._buffers = {buffer: arenas[buffer.dtype].at(starts[buffer]) for buffer in buffers}
        self._signals = arenas["float32"]
        if shared:
            clear_signals(k, self._signals)

    def _row_size(self, buffer: Buffer) -> Int:
        copies = {State: 2, HoistedBuffer: self._block}.get(type(buffer), 1)
        return copies * _pitch(buffer)

    def run(self, thread: ir.Expr, threads: ir.Expr) -> None:
        """Emit one thread's part. The threads form crews, and each crew takes its own rows."""
        k, costs = self._k, self._costs
        members = costs.crew_size(k, self.rows, threads) if costs.most_members > 1 else int64(1)
        crews = k.let(tirx.min(tirx.truncdiv(threads, members), self._capacity))
        number = k.let(tirx.truncdiv(thread, members))
        with k.when(number < crews):
            (begin, end), (slot, slot_end) = (
                [k.let(part_of(count, i, crews)) for i in (number, number + 1)]
                for count in (self.rows, self._capacity)
            )
            signals, member = (
                self._signals.at(number * members * SIGNAL_SIZE),
                thread - number * members,
            )
            work = costs.step(slot_end - slot) * self._block
            self._crew = Crew(k, signals, k.let(member), members, work)
            self._shares = {
                id(item): self._crew.share(
                    divide_up(width, k.machine.lanes()), self._plan.granule(width)
                )
                for round_ in self._plan.rounds
                for item, width in (
                    *((group, group.width) for group in round_.groups),
                    *((stores, stores[0].width) for stores in round_.passes),
                )
            }
            self._slot = slot
            turns = k.let(divide_up(end - begin, slot_end - slot))
            with k.loop(turns, name="turn") as turn:
                self._first = k.let(begin + part_of(end - begin, turn, turns))
                self._height = k.let(begin + part_of(end - begin, turn + 1, turns) - self._first)
                self._run_rows()

    def _run_rows(self) -> None:
        k, plan, zero = self._k, self._plan, int64(0)
        # The first state is stored as if by the step before the first.
        self._round(plan.entry, int64(1), zero)
        with k.loop(self._blocks, name="block") as block:
            start = k.let(block * self._block)
            steps = k.let(tirx.max(tirx.min(self._block, self._count - start), 0))
            for round_ in plan.hoisted:
                self._round(round_, start, zero, steps)
            with k.loop(steps, name="step") as step:
                for round_ in plan.recurrent:
                    self._round(round_, k.let(start + step), step)
        self._round(plan.exit, self._count, zero)

    def _round(self, round_: Round, step: ir.Expr, in_block: ir.Expr, steps: Int = 1) -> None:
        """Emit a round for some steps. `in_block` is the first one's position in its block."""
        k, plan = self._k, self._plan
        for group in round_.groups:
            source, target = group.source_buffer, group.target
            begin, end = self._shares[id(group)]()
            with k.when(step > 0 if group in plan.skipped else True):
                k.call(
                    multiplier(k.machine, group.tile, group.depth, _pitch(source), _pitch(target)),
                    self._memory(step, in_block, 0, source).at(group.source.offset),
                    self._weights[group],
                    self._memory(step, in_block, 0, target),
                    self._height * steps,
                    group.panel_at(begin),
                    group.panel_at(end),
                    step % 2,
                )
        for stores in round_.passes:
            begin, end = self._shares[id(stores)]()
            with k.loop(steps) as later, k.loop(self._height, name="row") as row:
                batch = plan.cell.batch
                position = dict(
                    zip(batch, map(k.let, unflatten(self._first + row, [*batch.values()])))
                )
                position[plan.cell.step] = k.let(step + later)
                memory = functools.partial(self._memory, step + later, in_block + later, row)
                RowPass(k, memory, position, round_.stored, plan.sources).emit(stores, begin, end)
        if self._costs.most_members > 1 and (round_.groups or round_.passes):
            self._crew.meet()

    def _memory(
        self,
        step: ir.Expr,
        in_block: ir.Expr,
        row: Int,
        memory: relax.Expr | Result | Buffer,
        write: bool = False,
    ) -> Array:
        if isinstance(memory, Result):
            return self._results[memory]
        if not isinstance(memory, Buffer):
            return self._k.input(memory)
        copy = {State: (step + int(write)) % 2, HoistedBuffer: in_block}.get(type(memory), 0)
        start = self._slot * self._row_size(memory)
        return self._buffers[memory].at(start + (copy * self._height + row) * _pitch(memory))
