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
"""Loops as the frameworks write them, reduced to the one form of :mod:`.loop_form`."""

import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

from tvm import ir, relax, tirx

from . import loop_batch, scalars, slicing, slots, tensor_list
from .branch import Value, as_condition, as_value, outer_shape
from .builder import Builder
from .loop_form import UNBOUNDED, Step, emit_loop
from .loop_state import Carried, Changing, WatchedList
from .scalars import Int
from .slicing import Window
from .subgraph import Subgraph
from .tensor_list import Slots, TensorList, Watched
from .trip_count import TripCounter
from .values import as_tensor, const, dims, dtype_of

Body: TypeAlias = Callable[
    [Int, list[Value], list[relax.Expr]], tuple[Sequence[Value], Sequence[relax.Expr]]
]
Test: TypeAlias = Callable[[Int, list[Value]], relax.Expr]


def loop(
    bb: Builder,
    body: Body,
    state: Sequence[Value],
    *,
    count: Int | None = None,
    condition: Test | None = None,
    scanned: Sequence[relax.Expr] = (),
    reverse: bool = False,
) -> tuple[list[Value], list[relax.Expr]]:
    """Emit a loop, which is never unrolled.

    The callbacks may use outer values freely. They are called several times, to find the state
    that never changes, the counters, the number of steps, and the lists that are only filled.

    Parameters
    ----------
    bb : Builder
        The builder, which the callbacks use too.

    body : Callable
        Maps the step's number, the state and a row of each scanned tensor to the next state and
        a row of each output.

    state : Sequence[Value]
        The initial tensors and lists. A tensor may change its dims, but not its type or rank.

    count : Optional[Int]
        The most steps to take. By default, the length of the scanned tensors.

    condition : Optional[Callable]
        Maps the step's number and the state to a boolean. The loop ends when that is false.

    scanned : Sequence[Expr]
        Tensors to read along their first axis.

    reverse : bool
        Whether the step's number goes from ``count - 1`` down to 0. Outputs are in the order of
        that number.

    Returns
    -------
    state, outputs : List[Value], List[Expr]
        The final state, and the rows of each output along a new first axis.
    """
    scanned = [as_tensor(bb, x) for x in scanned]
    if any(not dims(bb, x) for x in scanned):
        raise ValueError("a loop cannot scan a scalar")
    if count is None and scanned:
        count = dims(bb, scanned[0])[0]
        agree = scalars.all_of(*(scalars.equal(dims(bb, x)[0], count) for x in scanned))
        bb.require(agree, "the tensors that a loop scans differ in length")
    if count is None and condition is None:
        raise ValueError("a loop needs a count or a condition")
    if reverse and (count is None or condition is not None):
        raise ValueError("only a loop with a count and no condition can run in reverse")
    limits = [] if count is None else [scalars.maximum(count, 0)]

    def row_of(x: relax.Expr, step: Int) -> relax.Expr:
        if not scalars.same(dims(bb, x)[0], count):
            return slicing.select(bb, x, 0, step)
        return bb.emit(relax.op.squeeze(slicing.take_windows(bb, x, {0: Window(step, 1)}), [0]))

    def take_step(step: Int, values: list[Value]) -> tuple[Sequence[Value], Sequence[relax.Expr]]:
        step = scalars.simplify(limits[0] - 1 - step) if reverse else step
        return body(step, values, [row_of(x, step) for x in scanned])

    state = [as_value(bb, value) for value in state]
    return _Loop(bb, take_step, condition, state, limits).emit(reverse)


class _Loop:
    """Traces a loop until its guesses about the state hold, and then emits it."""

    def __init__(
        self,
        bb: Builder,
        body: Callable[[Int, list[Value]], tuple[Sequence[Value], Sequence[relax.Expr]]],
        condition: Test | None,
        state: list[Value],
        limits: list[Int],
    ) -> None:
        self._bb, self._body, self._condition, self._limits = bb, body, condition, limits
        self._number = ir.Var("step", "int64")
        #: The initial values that were broadcast, by their position in the state.
        self._widened: dict[int, relax.Expr] = {}
        self._carried = [
            (WatchedList if isinstance(value, TensorList) else Carried)(bb, value)
            for value in state
        ]
        self._trace()
        if self._widen():
            self._trace()
        while not (self._revise() and self._confirm_writes()):
            self._trace()

    def _subgraph(self) -> Subgraph:
        params = [param for guess in self._carried for param in guess.params]
        symbols = [symbol for guess in self._carried for symbol in guess.symbols]
        return Subgraph(self._bb, [self._number, *params], symbols)

    def _enter(self) -> list[Value]:
        for limit in self._limits:
            self._bb.assume(self._number < limit)
        return [guess.enter(self._number) for guess in self._carried]

    def _trace(self) -> None:
        """Trace the condition and the body."""
        bb = self._bb
        self._test, self._step = self._subgraph(), self._subgraph()
        if self._condition:
            with self._test.open():
                self._goes_on = as_tensor(bb, self._condition(self._number, self._enter()))
                self._decision = as_condition(bb, self._goes_on)
        with self._step.open():
            values = self._enter()
            if self._condition and ir.is_prim_expr(self._decision):
                bb.assume(self._decision if self._is_shared(self._decision) else True)
            following, rows = self._body(self._number, values)
            self._following = [as_value(bb, value) for value in following]
            self._rows = [as_tensor(bb, row) for row in rows]
        _check_types([guess.initial for guess in self._carried], self._following)

    def _widen(self) -> bool:
        """Broadcast the states whose batch the body broadcasts, and return whether any was."""
        bb, states, results = self._bb, {}, list(self._rows)
        for position, (guess, following) in enumerate(zip(self._carried, self._following)):
            if not isinstance(following, TensorList):
                states[position] = guess.initial, following
                results.append(following)
            elif not isinstance(following.storage, Watched):
                return False
            elif following.storage.pending is not None:
                results.append(following.storage.pending.value)
        batch, positions = loop_batch.common_batch(bb, self._step, states, results) or (0, [])
        if self._condition and any(self._test.uses(states[p][0]) for p in positions):
            return False
        for position in positions:
            self._widened[position] = states[position][0]
            self._carried[position] = Carried(bb, loop_batch.widen(bb, states[position][0], batch))
        return bool(positions)

    def _revise(self) -> bool:
        """Return whether every guess held in the latest trace, and weaken those that did not."""
        guesses = self._carried
        self._carried = [g.revise(self._step, value) for g, value in zip(guesses, self._following)]
        return all(old is new for old, new in zip(guesses, self._carried))

    def _is_shared(self, fact: Int) -> bool:
        """Whether a fact from the condition mentions nothing that the body lacks."""
        return all(
            v.same_as(self._number) or self._test.is_outer(v) for v in scalars.variables(fact)
        )

    def _confirm_writes(self) -> bool:
        """Find the number of steps, and return whether the lists need not exist in the loop."""
        self._count = self._find_count()
        is_counted = self._count is not None
        guesses = self._carried
        self._carried = [
            g.weaken()
            if isinstance(g, WatchedList) and not g.can_defer(self._step, is_counted)
            else g
            for g in guesses
        ]
        return all(old is new for old, new in zip(guesses, self._carried))

    def _find_count(self) -> Int | None:
        flags = {
            guess.params[0]: (guess.initial, following)
            for guess, following in zip(self._carried, self._following)
            if isinstance(guess, Changing)
        }
        counter = TripCounter(self._bb, self._number, [self._test, self._step], flags)
        limits: list[Int] | None = []
        if self._condition:
            limits = None if self._test.has_checks else counter.limits(self._goes_on)
        if limits is None or not limits + self._limits:
            return None
        smallest = functools.reduce(self._smaller, limits + self._limits)
        count = self._bb.size(
            smallest if self._bb.proves(smallest >= 0) else scalars.maximum(smallest, 0)
        )
        counter.require_exact(count)
        return count

    def _smaller(self, a: Int, b: Int) -> Int:
        # Exporters write "no limit" as the largest integer of its type.
        for one, other in ((a, b), (b, a)):
            if self._bb.proves(one <= other) or (scalars.is_static(other) and other >= UNBOUNDED):
                return one
            if isinstance(other, tirx.Select) and scalars.same(other.true_value, UNBOUNDED):
                return scalars.select(other.condition, one, scalars.minimum(one, other.false_value))
        return scalars.minimum(a, b)

    def emit(self, reverse: bool) -> tuple[list[Value], list[relax.Expr]]:
        """Emit the loop, and return its final state and its outputs."""
        bb = self._bb
        initial = [leaf for guess in self._carried for leaf in guess.initial_leaves()]
        with self._step.open():
            pairs = zip(self._carried, self._following)
            leaves = [leaf for guess, value in pairs for leaf in guess.next_leaves(value)]
        step = Step(self._step, leaves)

        def carry(first: relax.Expr, following: Callable[[ir.Var], relax.Expr], ty: ir.Type) -> int:
            param = relax.Var("state", ty)
            self._test.add_param(param)
            self._step.add_param(param)
            with self._step.open():
                step.state.append(following(param))
            initial.append(first)
            return len(initial) - 1

        def output(row: relax.Expr, backward: bool) -> int:
            step.rows.append(row)
            step.backward.append(backward)
            return len(step.rows) - 1

        places = [self._place_write(guess, carry, output) for guess in self._carried]
        if not (initial or step.rows or self._rows):
            # The VM has no value for an empty tuple.
            carry(const(False), lambda flag: flag, const(False).ty)
        if self._count is not None:
            first_output = len(step.rows)
            for row in self._rows:
                output(row, reverse)
            final, stacked = emit_loop(bb, self._count, initial, step)
            steps, outputs = self._count, stacked[first_output:]
        else:
            final, stacked, steps, outputs = self._emit_uncounted(initial, step, carry)

        values, remaining = [], iter(final)
        for guess, place in zip(self._carried, places):
            own = [next(remaining) for _ in guess.params]
            if place is not None:
                own = [(stacked if place[0] else final)[place[1]]]
            values.append(guess.final(steps, own))
        for position, start in self._widened.items():
            values[position] = loop_batch.restore(bb, values[position], start, steps)
        return values, outputs

    def _place_write(
        self, guess: Carried, carry: Callable[..., int], output: Callable[..., int]
    ) -> tuple[bool, int] | None:
        """Make a list's write an output or a state. Return which, and its position."""
        if not isinstance(guess, WatchedList) or guess.write is None:
            return None
        value = guess.write.value
        if guess.stride:
            return True, output(value, guess.stride < 0)
        zeros = self._bb.emit(relax.op.zeros(dims(self._bb, value), dtype_of(value)))
        return False, carry(zeros, lambda _: value, value.ty)

    def _emit_uncounted(
        self, initial: list[relax.Expr], step: Step, carry: Callable[..., int]
    ) -> tuple[list[relax.Expr], list[relax.Expr], Int, list[relax.Expr]]:
        """Emit a loop that its condition ends. It counts its steps, and keeps rows in lists."""
        bb, number = self._bb, self._number
        taken = relax.ShapeExpr([number + 1])
        counter = carry(relax.ShapeExpr([0]), lambda _: taken, relax.ShapeType(ndim=1))
        lists = []
        for row in self._rows:
            shape = outer_shape(self._step, dims(bb, row))
            position = carry(slots.empty(bb), functools.partial(self._keep, row), relax.AnyType())
            lists.append((dtype_of(row), shape, position))
        test = (self._test, relax.utils.convert_to_expr(self._decision))
        count = scalars.minimum(self._limits[0], UNBOUNDED) if self._limits else UNBOUNDED
        final, _ = emit_loop(bb, count, initial, step, test)
        (steps,) = final[counter].ty.values
        outputs = [
            tensor_list.stack(bb, TensorList(dtype, None, shape, Slots(final[position]), steps))
            for dtype, shape, position in lists
        ]
        return final, [], steps, outputs

    def _keep(self, row: relax.Expr, array: relax.Expr) -> relax.Expr:
        tensor_list.require_room(self._bb, self._number + 1)
        return slots.put(self._bb, array, self._number, slots.filled_slot(row))


def _check_types(state: list[Value], following: list[Value]) -> None:
    if len(state) != len(following):
        raise ValueError(f"a loop's body turns {len(state)} values of state into {len(following)}")
    for pair in zip(state, following):
        before, after = (
            f"a list of {x.dtype}" if isinstance(x, TensorList) else dtype_of(x) for x in pair
        )
        if before != after:
            raise ValueError(f"a loop changes its state from {before} to {after}")
