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
"""The standard recurrent cells, written as plain loop bodies.

Nothing downstream knows these cells: they get their speed from how any loop is compiled.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from tvm import relax

from . import broadcasting, clipping, reshaping, slicing
from .builder import Builder
from .loop import loop
from .reverse_sequence import checked_lengths
from .scalars import Int
from .values import as_tensor, conform, const, dims, dtype_of, fold, from_scalars

Activation: TypeAlias = Callable[[relax.Expr], relax.Expr]


@dataclass(frozen=True, eq=False)
class Gate:
    """The weights of one gate: [inputs, units] and [outputs, units], and vectors of [units]."""

    input_weight: relax.Expr
    state_weight: relax.Expr
    input_bias: relax.Expr | None = None
    state_bias: relax.Expr | None = None
    peephole: relax.Expr | None = None


def split_gates(
    bb: Builder,
    input_weights: relax.Expr,
    state_weights: relax.Expr,
    input_biases: relax.Expr | None,
    state_biases: relax.Expr | None,
    count: int,
) -> list[Gate]:
    """Cut weights of the shape [count * units, inputs], and their biases, into gates."""

    def parts(stacked: relax.Expr | None) -> list[relax.Expr | None]:
        if stacked is None:
            return [None] * count
        pieces = slicing.split_evenly(bb, stacked, 0, count)
        return [fold(bb, relax.op.permute_dims(piece)) for piece in pieces]

    columns = map(parts, (input_weights, state_weights, input_biases, state_biases))
    return [Gate(*weights) for weights in zip(*columns)]


class _Step:
    """The arithmetic that the cells share, for one row of input."""

    def __init__(self, bb: Builder, x: relax.Expr, units: Int, clip: float | None) -> None:
        self._bb, self._x, self._units, self._clip = bb, x, units, clip

    def _fit(self, x: relax.Expr) -> relax.Expr:
        shape = [*dims(self._bb, x)[:-1], self._units]
        return conform(self._bb, x, shape, "the weights of a cell differ in their number of units")

    def _affine(self, x: relax.Expr, weight: relax.Expr, bias: relax.Expr | None) -> relax.Expr:
        product = self._fit(broadcasting.matmul(self._bb, x, weight))
        return product if bias is None else relax.op.add(product, self._fit(bias))

    def from_input(self, gate: Gate) -> relax.Expr:
        return self._affine(self._x, gate.input_weight, gate.input_bias)

    def from_state(self, gate: Gate, h: relax.Expr) -> relax.Expr:
        return self._affine(h, gate.state_weight, gate.state_bias)

    def activate(self, activation: Activation, x: relax.Expr) -> relax.Expr:
        x = as_tensor(self._bb, x)
        if self._clip is not None:
            x = clipping.clip(self._bb, x, -self._clip, self._clip)
        return as_tensor(self._bb, activation(x))

    def gate(
        self, activation: Activation, gate: Gate, h: relax.Expr, c: relax.Expr | None = None
    ) -> relax.Expr:
        total = self._bb.emit(relax.op.add(self.from_input(gate), self.from_state(gate, h)))
        if c is not None and gate.peephole is not None:
            total = relax.op.add(total, relax.op.multiply(self._fit(gate.peephole), c))
        return self.activate(activation, total)


def _complement(x: relax.Expr) -> relax.Expr:
    return relax.op.subtract(const(1, dtype_of(x)), x)


@dataclass(frozen=True, eq=False)
class RNN:
    """The simple cell. Its state is ``[h]``."""

    gate: Gate
    activation: Activation = relax.op.tanh
    clip: float | None = None

    def widths(self, bb: Builder) -> list[Int]:
        """The width of each state."""
        return [dims(bb, self.gate.state_weight)[1]]

    def step(self, bb: Builder, x: relax.Expr, state: list[relax.Expr]) -> list[relax.Expr]:
        """The next state."""
        step = _Step(bb, x, self.widths(bb)[0], self.clip)
        return [step.gate(self.activation, self.gate, state[0])]


@dataclass(frozen=True, eq=False)
class GRU:
    """The gated recurrent unit. Its state is ``[h]``.

    The activations are those of the gates and of the candidate. With ``linear_before_reset``,
    the reset gate scales the product of the state, and not the state itself.
    """

    update: Gate
    reset: Gate
    candidate: Gate
    activations: Sequence[Activation] = (relax.op.sigmoid, relax.op.tanh)
    clip: float | None = None
    linear_before_reset: bool = False

    def widths(self, bb: Builder) -> list[Int]:
        """The width of each state."""
        return [dims(bb, self.update.state_weight)[1]]

    def step(self, bb: Builder, x: relax.Expr, state: list[relax.Expr]) -> list[relax.Expr]:
        """The next state."""
        step, (h,) = _Step(bb, x, self.widths(bb)[0], self.clip), state
        for_gates, for_candidate = self.activations
        update, reset = (step.gate(for_gates, gate, h) for gate in (self.update, self.reset))
        if self.linear_before_reset:
            recalled = relax.op.multiply(reset, step.from_state(self.candidate, h))
        else:
            recalled = step.from_state(self.candidate, bb.emit(relax.op.multiply(reset, h)))
        total = relax.op.add(step.from_input(self.candidate), recalled)
        news = relax.op.multiply(_complement(update), step.activate(for_candidate, total))
        return [bb.emit(relax.op.add(news, relax.op.multiply(update, h)))]


@dataclass(frozen=True, eq=False)
class LSTM:
    """The long short-term memory. Its state is ``[h, c]``.

    The activations are those of the gates, of the cell's input and of its output. With
    ``couple_gates``, the forget gate is the complement of the input gate. ``projection`` is
    [units, outputs].
    """

    input: Gate
    forget: Gate
    cell: Gate
    output: Gate
    activations: Sequence[Activation] = (relax.op.sigmoid, relax.op.tanh, relax.op.tanh)
    clip: float | None = None
    couple_gates: bool = False
    projection: relax.Expr | None = None

    def widths(self, bb: Builder) -> list[Int]:
        """The width of each state."""
        units = dims(bb, self.input.state_weight)[1]
        return [units if self.projection is None else dims(bb, self.projection)[1], units]

    def step(self, bb: Builder, x: relax.Expr, state: list[relax.Expr]) -> list[relax.Expr]:
        """The next state."""
        step, (h, c) = _Step(bb, x, self.widths(bb)[1], self.clip), state
        for_gates, for_input, for_output = self.activations
        admit = step.gate(for_gates, self.input, h, c)
        keep = _complement(admit) if self.couple_gates else step.gate(for_gates, self.forget, h, c)
        news = relax.op.multiply(admit, step.gate(for_input, self.cell, h))
        c = bb.emit(relax.op.add(relax.op.multiply(keep, c), news))
        h = bb.emit(relax.op.multiply(step.gate(for_gates, self.output, h, c), for_output(c)))
        return [h if self.projection is None else broadcasting.matmul(bb, h, self.projection), c]


def run_cell(
    bb: Builder,
    cell: RNN | GRU | LSTM,
    x: relax.Expr,
    state: Sequence[relax.Expr | None] | None = None,
    *,
    lengths: relax.Expr | None = None,
    reverse: bool = False,
) -> tuple[relax.Expr, list[relax.Expr]]:
    """Run a cell over a batch of sequences, in one direction.

    Parameters
    ----------
    bb : Builder
        The builder.

    cell : Union[RNN, GRU, LSTM]
        The cell.

    x : Expr
        The input, of the shape [time, batch, inputs].

    state : Optional[Sequence[Optional[Expr]]]
        The initial state, each of the shape [batch, width]. What is missing is zero.

    lengths : Optional[Expr]
        The length of each sequence. Past it the output is zero, and the state stays as it is.

    reverse : bool
        Whether each sequence runs from its last step to its first.

    Returns
    -------
    y, state : Expr, List[Expr]
        The first state after each step, as [time, batch, width], and the final state.
    """
    x = as_tensor(bb, x)
    if len(dims(bb, x)) != 3:
        raise ValueError(f"a recurrent cell needs an input of rank 3, not the shape {dims(bb, x)}")
    time, batch, _ = dims(bb, x)
    widths, dtype = cell.widths(bb), dtype_of(x)
    initial = [
        bb.emit(relax.op.zeros([batch, width], dtype))
        if value is None
        else conform(bb, value, [batch, width], "the initial state does not fit the cell")
        for value, width in zip(state or [None] * len(widths), widths, strict=True)
    ]
    if lengths is not None:
        lengths = bb.emit(relax.op.expand_dims(checked_lengths(bb, lengths, batch, time), 1))

    def body(
        step: Int, state: list[relax.Expr], rows: list[relax.Expr]
    ) -> tuple[list[relax.Expr], list[relax.Expr]]:
        following = cell.step(bb, rows[0], state)
        if lengths is None:
            return following, following[:1]
        live = bb.emit(relax.op.less(from_scalars(bb, step), lengths))
        kept = [relax.op.where(live, new, old) for new, old in zip(following, state)]
        return kept, [relax.op.where(live, following[0], const(0, dtype))]

    final, (y,) = loop(bb, body, initial, scanned=[x], reverse=reverse)
    return y, final


def run_layers(
    bb: Builder,
    cells: Sequence[RNN | GRU | LSTM],
    x: relax.Expr,
    states: Sequence[relax.Expr],
    *,
    bidirectional: bool = False,
    lengths: relax.Expr | None = None,
) -> tuple[relax.Expr, list[relax.Expr]]:
    """:func:`run_cell` for layers that each take the output of the one before.

    A bidirectional layer has a forward and a backward cell, whose outputs are joined. The initial
    and the final states have the shape [cells, batch, width].
    """
    message = "the initial state does not fit the layers"
    states = [conform(bb, state, [len(cells), *dims(bb, state)[1:]], message) for state in states]
    finals: list[list[relax.Expr]] = []
    while len(finals) < len(cells):
        outputs = []
        for reverse in (False, True) if bidirectional else (False,):
            initial = [slicing.select(bb, state, 0, len(finals)) for state in states]
            y, final = run_cell(
                bb, cells[len(finals)], x, initial, lengths=lengths, reverse=reverse
            )
            outputs.append(y)
            finals.append(final)
        x = reshaping.concat(bb, outputs, 2) if bidirectional else outputs[0]
    return x, [reshaping.stack(bb, kind) for kind in zip(*finals)]
