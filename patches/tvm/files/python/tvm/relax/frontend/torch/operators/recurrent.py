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

from ...lowering import fold, recurrent
from ...lowering.reshaping import permuted
from ..builder import Builder
from ..handles import leaves
from ..operands import Tensor
from ..registry import converts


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
    cells, each = [], len(params) // (num_layers * (1 + bidirectional))
    for start in range(0, len(params), each):
        w_ih, w_hh, *rest = params[start : start + each]
        extras = {"projection": fold(bb, relax.op.permute_dims(rest.pop()))} if each % 2 else {}
        b_ih, b_hh = rest or (None, None)
        gates = recurrent.split_gates(bb, w_ih, w_hh, b_ih, b_hh, gate_count)
        cells.append(make_cell(*gates, **extras))
    order = [1, 0, 2] if batch_first else [0, 1, 2]
    output, finals = recurrent.run_layers(
        bb, cells, permuted(bb, input, order), leaves(hx), bidirectional=bidirectional
    )
    return permuted(bb, output, order), *finals


def _gru(reset: recurrent.Gate, update: recurrent.Gate, new: recurrent.Gate) -> recurrent.GRU:
    return recurrent.GRU(update, reset, new, linear_before_reset=True)


# How to make each kind of cell from its gates, and how many those are.
CELLS: dict[str, tuple[Callable[..., Any], int]] = {
    "lstm": (recurrent.LSTM, 4),
    "gru": (_gru, 3),
    "rnn_tanh": (lambda gate: recurrent.RNN(gate, relax.op.tanh), 1),
    "rnn_relu": (lambda gate: recurrent.RNN(gate, relax.op.nn.relu), 1),
}
for _name, _kind in CELLS.items():
    converts(_name)(functools.partial(_layers, *_kind))
