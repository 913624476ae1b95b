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
"""``nn.LSTM``, ``nn.GRU`` and ``nn.RNN``, as loops over a length that may be unknown."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from tvm import relax

from ...lowering import conform, dims, fold, recurrent
from ...lowering.reshaping import concat, stack
from ...lowering.slicing import select
from ..builder import Builder
from ..handles import leaves
from ..operands import Tensor, is_tensor
from ..registry import converts

_Gates = list[recurrent.Gate]


def _lstm(gates: _Gates, projection: Tensor | None) -> recurrent.LSTM:
    admit, forget, cell, output = gates
    return recurrent.LSTM(admit, forget, cell, output, projection=projection)


def _gru(gates: _Gates, _: None) -> recurrent.GRU:
    reset, update, candidate = gates
    return recurrent.GRU(update, reset, candidate, linear_before_reset=True)


def _simple(activation: recurrent.Activation) -> Callable[..., recurrent.RNN]:
    return lambda gates, _: recurrent.RNN(gates[0], activation)


def _layers(
    make_cell: Callable[..., Any],
    gate_count: int,
    bb: Builder,
    input: Tensor,
    hx: Tensor | Sequence[Tensor],
    params: Sequence[Tensor],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
    batch_first: bool,
) -> tuple[Tensor, ...]:
    """The output, and then each kind of state after the last step of each layer and direction."""
    if not isinstance(has_biases, bool):
        raise ValueError("packed sequences are not supported")
    directions = (False, True) if bidirectional else (False,)
    runs = num_layers * len(directions)
    states = [
        conform(
            bb, state, [runs, *dims(bb, state)[1:]], "the initial state does not fit the layers"
        )
        for state in leaves(hx)
    ]

    def cell(run: int) -> Any:
        each = len(params) // runs
        weights = list(params[run * each : (run + 1) * each])
        projection = fold(bb, relax.op.permute_dims(weights.pop())) if each % 2 else None
        input_bias, state_bias = weights[2:] if has_biases else [None, None]
        gates = recurrent.split_gates(
            bb, weights[0], weights[1], input_bias, state_bias, gate_count
        )
        return make_cell(gates, projection)

    x = relax.op.permute_dims(input, [1, 0, 2]) if batch_first else input
    finals: list[list[Tensor]] = []
    for _ in range(num_layers):
        outputs = []
        for reverse in directions:
            initial = [select(bb, state, 0, len(finals)) for state in states]
            y, final = recurrent.run_cell(bb, cell(len(finals)), x, initial, reverse=reverse)
            outputs.append(y)
            finals.append(final)
        x = concat(bb, outputs, 2) if bidirectional else outputs[0]
    output = relax.op.permute_dims(x, [1, 0, 2]) if batch_first else x
    return output, *(stack(bb, kind) for kind in zip(*finals))


def _one_step(
    make_cell: Callable[..., Any],
    gate_count: int,
    bb: Builder,
    input: Tensor,
    hx: Tensor | Sequence[Tensor],
    w_ih: Tensor,
    w_hh: Tensor,
    b_ih: Tensor | None = None,
    b_hh: Tensor | None = None,
) -> Any:
    cell = make_cell(recurrent.split_gates(bb, w_ih, w_hh, b_ih, b_hh, gate_count), None)
    shape = [dims(bb, input)[0], cell.widths(bb)[0]]
    state = [conform(bb, x, shape, "the state does not fit the cell") for x in leaves(hx)]
    following = cell.step(bb, input, state)
    return following[0] if is_tensor(hx) else tuple(following)


_KINDS: dict[str, tuple[Callable[..., Any], int]] = {
    "lstm": (_lstm, 4),
    "gru": (_gru, 3),
    "rnn_tanh": (_simple(relax.op.tanh), 1),
    "rnn_relu": (_simple(relax.op.nn.relu), 1),
}
for _name, (_make_cell, _gate_count) in _KINDS.items():
    converts(_name)(functools.partial(_layers, _make_cell, _gate_count))
    converts(f"{_name}_cell")(functools.partial(_one_step, _make_cell, _gate_count))
