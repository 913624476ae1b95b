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
"""Emits what one member of a crew does to take some rows through all the steps."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from tvm import ir, tirx

from ..builder import Array, Int, KernelBuilder, divide_up, int64
from .cell import Buffer, HoistedBuffer, Memory, State, size_key
from .crew import Crew
from .passes import RowPass
from .plan import Plan, Round
from .products import FIRST_CACHE, Group, multiplier
from .scratch import LINE, pitch
from .views import unflatten


@dataclass(frozen=True, eq=False)
class Rows:
    """`count` rows of the batch from `first` on, and their buffers."""

    first: ir.Expr
    count: ir.Expr
    buffers: Mapping[Buffer, Array]


@dataclass(frozen=True, eq=False)
class _Time:
    """A step's number, and its position in the hoisted buffers."""

    step: ir.Expr
    position: ir.Expr

    def after(self, steps: Int) -> "_Time":
        return _Time(self.step + steps, self.position + steps)


class Steps:
    """Emits the rounds of a plan.

    Parameters
    ----------
    k : KernelBuilder
        Where to emit them.

    plan : Plan
        The rounds.

    crew : Crew
        The thread and its crew.

    rows : Rows
        What the crew works on.

    arrays : Callable
        Returns the elements of a tensor, or the packed matrix of a group.
    """

    def __init__(
        self,
        k: KernelBuilder,
        plan: Plan,
        crew: Crew,
        rows: Rows,
        arrays: Callable[[Memory | Group], Array],
    ) -> None:
        self._k, self._plan, self._crew = k, plan, crew
        self._rows, self._arrays = rows, arrays
        widths = [group.width for group in plan.groups]
        widths += [stores[0].width for round_ in plan.rounds for stores in round_.passes]
        self._shares = {
            key: crew.share(divide_up(width, k.machine.lanes()), plan.granule(width))
            for key, width in {size_key(width): width for width in widths}.items()
        }

    def emit(self, count: ir.Expr, block: ir.Expr) -> None:
        """Emit `count` steps, in blocks. A relay uses two halves of the hoisted buffers in turn."""
        k, plan, crew = self._k, self._plan, self._crew
        blocks, lag = k.let(divide_up(count, block)), k.let(crew.is_relay.astype("int64"))

        def block_at(number: ir.Expr) -> tuple[_Time, ir.Expr]:
            start = _Time(k.let(number * block), k.let(number % 2 * lag * block))
            return start, k.let(tirx.min(block, count - start.step))

        with k.when(crew.takes_steps()):
            # The first state is stored as if by an odd step, which the first step follows.
            self._round(plan.entry, _Time(int64(1), int64(0)))
        with k.loop(blocks + lag, name="block") as number:
            with k.when(tirx.And(number < blocks, crew.hoists())):
                start, steps = block_at(number)
                for round_ in plan.hoisted:
                    self._round(round_, start, steps)
            with k.when(tirx.And(number >= lag, crew.takes_steps())):
                start, steps = block_at(number - lag)
                with k.loop(steps, name="step") as step:
                    self._fetch_hoisted(start.after(step + 1))
                    for round_ in plan.recurrent:
                        self._fetch_sources(round_, start.after(step))
                        self._round(round_, start.after(step))
            crew.meet(crew.relays(), block)
        with k.when(crew.takes_steps()):
            self._round(plan.exit, _Time(count, int64(0)))

    def _round(self, round_: Round, time: _Time, steps: Int = 1) -> None:
        k, plan = self._k, self._plan
        for group in round_.groups:
            with k.when(time.step > 0 if group in plan.skipped else True):
                self._multiply(group, time, steps)
        for stores in round_.passes:
            begin, end = self._share(stores[0].width)
            with k.loop(steps) as later, k.loop(self._rows.count, name="row") as row:
                index = unflatten(self._rows.first + row, list(plan.cell.batch.values()))
                position = dict(zip(plan.cell.batch, map(k.let, index)))
                position[plan.cell.step] = k.let(time.step + later)
                memory = functools.partial(self._memory, time.after(later), row)
                RowPass(k, memory, position, round_.stored, plan.sources).emit(stores, begin, end)
        if round_.groups or round_.passes:
            self._crew.meet(self._crew.splits(), steps)

    def _multiply(self, group: Group, time: _Time, steps: Int) -> None:
        k, source, target = self._k, group.source_buffer, group.target
        is_streamed = group.work * k.machine.vector_bytes > FIRST_CACHE
        k.call(
            multiplier(
                k.machine, group.tile, group.depth, pitch(source), pitch(target), is_streamed
            ),
            self._memory(time, 0, source).at(group.source.offset),
            self._arrays(group),
            self._memory(time, 0, target),
            self._rows.count * steps,
            *map(group.panel_at, self._share(group.width)),
            time.step % 2,
        )

    def _fetch_hoisted(self, time: _Time) -> None:
        """In a relay, the hoisted products are in the other core's cache."""
        with self._k.when(self._crew.relays()):
            for group in (group for round_ in self._plan.hoisted for group in round_.groups):
                self._fetch(time, group.target)

    def _fetch_sources(self, round_: Round, time: _Time) -> None:
        """Have all the lines that the other members have written on their way at once."""
        with self._k.when(self._crew.splits()):
            for group in round_.groups:
                self._fetch(time, group.source_buffer)

    def _fetch(self, time: _Time, buffer: Buffer) -> None:
        k = self._k
        with k.loop(self._rows.count) as row, k.loop(divide_up(buffer.size, LINE)) as line:
            k.prefetch(self._memory(time, row, buffer), line * LINE)

    def _share(self, width: Int) -> tuple[ir.Expr, ir.Expr]:
        return self._shares[size_key(width)]()

    def _memory(self, time: _Time, row: Int, memory: Memory, write: bool = False) -> Array:
        if not isinstance(memory, Buffer):
            return self._arrays(memory)
        copies = {State: (time.step + int(write)) % 2, HoistedBuffer: time.position}
        position = copies.get(type(memory), 0) * self._rows.count + row
        return self._rows.buffers[memory].at(position * pitch(memory))
