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
"""Threads that take the same rows through a loop, each for its own columns."""

import functools
from collections.abc import Callable

from tvm import ir, tirx

from ..builder import Array, Int, KernelBuilder, Subroutine, divide_up, int64
from ..machine import Machine

MOST_THREADS = 64
#: The number of float32 elements that hold one thread's signals, well apart from the next one's.
SIGNAL_SIZE = 32

# A thread signals how many meetings it has come to, and which one it wants to be the last.
_ARRIVALS, _LAST = range(2)
# It remembers the first of these too, since reading a line that others read is slow. It also
# counts the meetings at which it had to wait long, and notes whether the crew goes on.
_MEETINGS, _STALLS, _GOES_ON = range(3)
# Past this many looks at a signal, besides the lead that one member may have over another, the
# signal's thread has probably lost its core.
_PATIENCE = 1 << 15
_THREAD_SPAN = 1 << 30

# TIR has no atomic operations for CPUs.
_ATOMICS = """
define linkonce_odr void @tvm_loop_signal(ptr %place, i64 %value) {
  store atomic i64 %value, ptr %place release, align 8
  ret void
}
define linkonce_odr i64 @tvm_loop_observe(ptr %place) {
  %value = load atomic i64, ptr %place acquire, align 8
  ret i64 %value
}
"""


def on_each_thread(k: KernelBuilder, work: Int, body: Callable[[ir.Expr, ir.Expr], None]) -> None:
    """Emit ``body(thread, threads)``. There is one thread, unless `work` is worth more."""

    def identify(begin: ir.Expr, end: ir.Expr) -> None:
        size = k.let(end - begin)
        thread, threads = (
            k.let(tirx.truncdiv(x + size // 2, size)) for x in (begin, int64(_THREAD_SPAN))
        )
        with k.when(thread < MOST_THREADS):
            body(thread, k.let(tirx.min(threads, MOST_THREADS)))

    k.parallel(_THREAD_SPAN, work, identify)


def part_of(count: Int, part: Int, parts: Int) -> ir.Expr:
    """Return where one of some nearly equal parts of ``range(count)`` begins."""
    return tirx.truncdiv(int64(count) * part, int64(parts))


def clear_signals(k: KernelBuilder, signals: Array) -> None:
    """Prepare the signals of all threads."""
    with k.loop(MOST_THREADS) as thread:
        k.store(signals, thread * SIGNAL_SIZE, tirx.Broadcast(tirx.FloatImm("float32", 0.0), 8))


class Crew:
    """One thread's view of its crew.

    The members either split the columns, or are a relay of two: the second does the hoisted
    rounds of each block while the first takes the steps of the block before.

    Waiting for a thread that has no core costs far more than its help is worth. When that
    happens often, the crew breaks up, and its first member goes on alone.

    Parameters
    ----------
    k : KernelBuilder
        Where to emit code.

    signals : Array
        The signals of the first member, which those of the others follow.

    member, members : Expr
        This thread's number in the crew, and the crew's size.

    is_relay : Expr
        Whether the crew is a relay.

    work : Int
        About how many cycles a step would take one thread.
    """

    def __init__(
        self,
        k: KernelBuilder,
        signals: Array,
        member: ir.Expr,
        members: ir.Expr,
        is_relay: ir.Expr,
        work: Int,
    ) -> None:
        self._k, self._signals, self._member, self._members = k, signals, member, members
        self.is_relay, self._leads = is_relay, k.let(member < 1)
        self._work = k.let(work)
        self._together = k.variable(members > 1, "together")
        self._notes = k.scratch(3, "int64", "notes")
        for note in (_MEETINGS, _STALLS):
            k.store(self._notes, note, int64(0))

    def splits(self) -> ir.Expr:
        """Emit whether the members now split the columns."""
        return tirx.And(self._together.get(), tirx.Not(self.is_relay))

    def relays(self) -> ir.Expr:
        """Emit whether the members are now a relay."""
        return tirx.And(self._together.get(), self.is_relay)

    def takes_steps(self) -> ir.Expr:
        """Emit whether this thread has a part in the rounds that are not hoisted."""
        return tirx.Or(self._leads, self.splits())

    def hoists(self) -> ir.Expr:
        """Emit whether this thread has a part in the hoisted rounds."""
        return tirx.Select(self.relays(), tirx.Not(self._leads), self.takes_steps())

    def share(self, vectors: Int, granule: int) -> Callable[[], tuple[ir.Expr, ir.Expr]]:
        """Return a function that emits this thread's current part of ``range(vectors)``."""
        k, granules = self._k, divide_up(vectors, granule)
        begin, end = (
            k.let(tirx.min(part_of(granules, part, self._members) * granule, vectors))
            for part in (self._member, self._member + 1)
        )
        alone = k.let(tirx.Select(tirx.Or(self._leads, self.is_relay), int64(vectors), int64(0)))

        def current() -> tuple[ir.Expr, ir.Expr]:
            splits = self.splits()
            return k.let(tirx.Select(splits, begin, int64(0))), k.let(
                tirx.Select(splits, end, alone)
            )

        return current

    def meet(self, condition: ir.Expr, steps: Int) -> None:
        """Wait until the whole crew is here, and see what it wrote for some steps."""
        k = self._k
        with k.when(condition):
            who = self._signals, self._member, self._members
            lead = self._work * steps // tirx.Select(self.is_relay, int64(1), int64(4))
            k.call(_meeting(k.machine), *who, _PATIENCE + lead, self._notes)
            self._together.set(k.load(self._notes, _GOES_ON) > 0)


@functools.cache
def _meeting(machine: Machine) -> Subroutine:
    k = KernelBuilder(machine)
    signals = k.pointer("float32", "signals")
    member, members, patience = (
        k.scalar(ir.Var(n, "int64")) for n in ("member", "members", "patience")
    )
    notes = k.pointer("int64", "notes")
    k.emit(tirx.AttrStmt(0, "pragma_import_llvm", ir.StringImm(_ATOMICS), tirx.Evaluate(0)))

    def address(thread: Int, which: int) -> ir.Expr:
        return signals.at(thread * SIGNAL_SIZE + 2 * which).address()

    def observe(thread: Int, which: int) -> ir.Expr:
        return k.let(tirx.call_extern("int64", "tvm_loop_observe", address(thread, which)))

    def signal(which: int, value: ir.Expr) -> None:
        k.emit(
            tirx.Evaluate(
                tirx.call_extern("void", "tvm_loop_signal", address(member, which), value)
            )
        )

    number, stalls = k.let(k.load(notes, _MEETINGS) + 1), k.load(notes, _STALLS)
    goes_on = k.variable(tirx.Or(member > 0, stalls <= 2 + number // 16))
    with k.when(tirx.Not(goes_on.get())):
        signal(_LAST, number)
    signal(_ARRIVALS, number)
    looks = k.variable(0, "looks")
    with k.loop(members, name="other") as other, k.when(tirx.NE(other, member)):
        with k.repeat_while(lambda: observe(other, _ARRIVALS) < number):
            looks.set(looks.get() + 1)
            with k.when(looks.get() > patience):
                k.emit(tirx.Evaluate(tirx.call_extern("int32", machine.yield_function)))
        with k.when(tirx.EQ(observe(other, _LAST), number)):
            goes_on.set(tirx.const(False))
    k.store(notes, _MEETINGS, number)
    k.store(notes, _STALLS, stalls + (looks.get() > patience).astype("int64"))
    k.store(notes, _GOES_ON, goes_on.get().astype("int64"))
    return k.finish_subroutine("loop_meeting")
