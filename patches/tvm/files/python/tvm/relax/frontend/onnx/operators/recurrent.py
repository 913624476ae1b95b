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
"""The recurrent layers RNN, GRU and LSTM."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from tvm.relax import Expr, op

from ...lowering import Builder, as_tensor, cast, conform, const, dims, fold, recurrent, slicing
from ...lowering.numeric import like
from ...lowering.recurrent import Activation, Gate
from ...lowering.reshaping import stack
from ..operands import choice, shape_of_rank
from ..registry import operator

_Cell = recurrent.RNN | recurrent.GRU | recurrent.LSTM

_DIRECTIONS = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}

# Each function of x, and the defaults of the alpha and the beta that it takes.
_ACTIVATIONS: dict[str, tuple[Callable[..., Expr], tuple[float, ...]]] = {
    "relu": (op.nn.relu, ()),
    "tanh": (op.tanh, ()),
    "sigmoid": (op.sigmoid, ()),
    "affine": (lambda x, a, b: a * x + b, (1.0, 0.0)),
    "leakyrelu": (lambda x, a: op.where(x < like(x, 0), a * x, x), (0.01,)),
    "thresholdedrelu": (lambda x, a: op.where(x > a, x, like(x, 0)), (1.0,)),
    "scaledtanh": (lambda x, a, b: a * op.tanh(b * x), (1.0, 1.0)),
    "hardsigmoid": (lambda x, a, b: op.clip(a * x + b, 0, 1), (0.2, 0.5)),
    "elu": (lambda x, a: op.where(x < like(x, 0), a * (op.exp(x) - like(x, 1)), x), (1.0,)),
    "softsign": (lambda x: x / (like(x, 1) + op.abs(x)), ()),
    "softplus": (op.nn.softplus, ()),
}


def _activations(
    names: Sequence[str], alphas: Sequence[float], betas: Sequence[float]
) -> list[Activation]:
    """Each activation takes the next alpha and the next beta, if it needs one."""

    def apply(function: Callable[..., Expr], numbers: list[float], x: Expr) -> Expr:
        return function(x, *(like(x, number) for number in numbers))

    supplies = iter(alphas), iter(betas)
    found: list[Activation] = []
    for name in names:
        function, defaults = choice(_ACTIVATIONS, name.lower(), "activation")
        numbers = [next(supply, default) for supply, default in zip(supplies, defaults)]
        found.append(functools.partial(apply, function, numbers))
    return found


def _layer(
    bb: Builder,
    make_cell: Callable[[int, list[Gate], list[Activation], float | None], _Cell],
    gate_count: int,
    default_activations: list[str],
    operands: Sequence[Expr | None],
    initial: Sequence[Expr | None],
    *,
    activations: Sequence[str] = (),
    activation_alpha: Sequence[float] = (),
    activation_beta: Sequence[float] = (),
    clip: float | None = None,
    direction: str = "forward",
    hidden_size: int | None = None,
    layout: int = 0,
    output_sequence: int = 0,
) -> list[Expr]:
    x, w, r, b, lengths = operands
    ways = choice(_DIRECTIONS, direction, "direction")
    shape_of_rank(bb, x, 3, "input X")
    width = shape_of_rank(bb, w, 3, "input W")[2]
    units = hidden_size or shape_of_rank(bb, r, 3, "input R")[2]
    rows = gate_count * units
    w = conform(bb, w, [len(ways), rows, width], "W does not fit the layer")
    r = conform(bb, r, [len(ways), rows, units], "R does not fit the layer")
    if b is not None:
        b = conform(bb, b, [len(ways), 2 * rows], "B does not fit the layer")
    each = len(default_activations)
    functions = _activations(
        activations or default_activations * len(ways), activation_alpha, activation_beta
    )
    if len(functions) < each * len(ways):
        raise ValueError(f"it needs {each * len(ways)} activations, but has {len(functions)}")
    if layout:
        x = bb.emit(op.permute_dims(x, [1, 0, 2]))
    state_shape = [len(ways), dims(bb, x)[1], units]
    state_axis = int(bool(layout))
    state_shape.insert(state_axis, state_shape.pop(0))
    initial = [
        None if value is None else conform(bb, value, state_shape, "an initial state does not fit")
        for value in initial
    ]

    results = []
    for index, reverse in enumerate(ways):
        wb, rb = (None, None) if b is None else slicing.split_evenly(bb, _part(bb, b, index), 0, 2)
        gates = recurrent.split_gates(
            bb, _part(bb, w, index), _part(bb, r, index), wb, rb, gate_count
        )
        cell = make_cell(index, gates, functions[index * each :][:each], clip)
        state = [None if s is None else slicing.select(bb, s, state_axis, index) for s in initial]
        y, final = recurrent.run_cell(bb, cell, x, state, lengths=lengths, reverse=reverse)
        if lengths is not None and any(value is not None for value in initial):
            # onnxruntime gives zeros for an empty sequence, and not the initial state.
            is_empty = op.expand_dims(op.equal(cast(bb, lengths, "int64"), const(0, "int64")), 1)
            is_empty = conform(bb, is_empty, [dims(bb, x)[1], 1], "one length a sequence")
            final = [op.where(is_empty, like(x, 0), value) for value in final]
        results.append([y, *final])
    y, *states = zip(*results)
    sequence = _join(bb, y, 1)
    sequence = op.permute_dims(sequence, [2, 0, 1, 3]) if layout else sequence
    return [sequence, *(_join(bb, state, state_axis) for state in states)]


def _part(bb: Builder, weights: Expr, direction: int) -> Expr:
    return fold(bb, slicing.select(bb, weights, 0, direction))


def _join(bb: Builder, directions: Sequence[Expr], axis: int) -> Expr:
    if len(directions) == 1:
        return as_tensor(bb, op.expand_dims(directions[0], axis))
    return stack(bb, directions, axis)


@operator("RNN")
def _rnn(
    bb: Builder,
    x: Expr,
    w: Expr,
    r: Expr,
    b: Expr | None = None,
    lengths: Expr | None = None,
    h: Expr | None = None,
    **attributes: Any,
) -> list[Expr]:
    def cell(_: int, gates: list[Gate], functions: list[Activation], clip: float | None) -> _Cell:
        return recurrent.RNN(gates[0], functions[0], clip)

    return _layer(bb, cell, 1, ["tanh"], [x, w, r, b, lengths], [h], **attributes)


@operator("GRU")
def _gru(
    bb: Builder,
    x: Expr,
    w: Expr,
    r: Expr,
    b: Expr | None = None,
    lengths: Expr | None = None,
    h: Expr | None = None,
    *,
    linear_before_reset: int = 0,
    **attributes: Any,
) -> list[Expr]:
    def cell(_: int, gates: list[Gate], functions: list[Activation], clip: float | None) -> _Cell:
        update, reset, candidate = gates
        return recurrent.GRU(update, reset, candidate, functions, clip, bool(linear_before_reset))

    return _layer(bb, cell, 3, ["sigmoid", "tanh"], [x, w, r, b, lengths], [h], **attributes)


@operator("LSTM")
def _lstm(
    bb: Builder,
    x: Expr,
    w: Expr,
    r: Expr,
    b: Expr | None = None,
    lengths: Expr | None = None,
    h: Expr | None = None,
    c: Expr | None = None,
    peepholes: Expr | None = None,
    *,
    input_forget: int = 0,
    **attributes: Any,
) -> list[Expr]:
    def cell(way: int, gates: list[Gate], functions: list[Activation], clip: float | None) -> _Cell:
        if peepholes is not None:
            parts = slicing.split_evenly(bb, _part(bb, peepholes, way), 0, 3)
            gates[:3] = [replace(gate, peephole=part) for gate, part in zip(gates, parts)]
        admit, output, forget, news = gates
        return recurrent.LSTM(admit, forget, news, output, functions, clip, bool(input_forget))

    defaults = ["sigmoid", "tanh", "tanh"]
    return _layer(bb, cell, 4, defaults, [x, w, r, b, lengths], [h, c], **attributes)
