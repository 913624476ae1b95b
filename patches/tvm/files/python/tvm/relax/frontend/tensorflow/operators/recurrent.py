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
"""The fused recurrent operators: cuDNN's, which Keras saves on a GPU host, and the block cells."""

from __future__ import annotations

from collections.abc import Iterator

from tvm import relax
from tvm.relax import Expr, op

from ...lowering import Builder, Int, conform, dims, integer, known_scalars, scalars
from ...lowering.broadcasting import elementwise, matmul
from ...lowering.clipping import clip
from ...lowering.evaluation import operator_name
from ...lowering.loop import loop
from ...lowering.numeric import like
from ...lowering.padding import pad
from ...lowering.recurrent import GRU, LSTM, RNN, Gate, run_layers, split_gates
from ...lowering.reshaping import concat, reshape
from ...lowering.slicing import narrow, split, split_evenly
from ..graph import Node
from ..registry import operator

_GATE_COUNTS = {"lstm": 4, "gru": 3, "rnn_tanh": 1, "rnn_relu": 1}


def _cudnn_cell(mode: str, gates: list[Gate]) -> RNN | GRU | LSTM:
    if mode == "lstm":
        admit, forget, cell, output = gates
        return LSTM(admit, forget, cell, output)
    if mode == "gru":
        reset, update, candidate = gates
        return GRU(update, reset, candidate, linear_before_reset=True)
    return RNN(gates[0], op.tanh if mode == "rnn_tanh" else op.nn.relu)


def _cudnn_cells(
    bb: Builder, params: Expr, mode: str, widths: list[Int], units: Int
) -> Iterator[RNN | GRU | LSTM]:
    """A cell for each input width. The buffer holds all the cells' weights, then their biases."""
    count = _GATE_COUNTS[mode]
    shapes = [[count * units, width] for inputs in widths for width in (inputs, units)]
    shapes += [[count * units]] * len(shapes)
    pieces = split(bb, params, 0, [scalars.product(shape) for shape in shapes])
    parts = [reshape(bb, piece, shape) for piece, shape in zip(pieces, shapes)]
    weights, biases = iter(parts[: len(parts) // 2]), iter(parts[len(parts) // 2 :])
    for tensors in zip(weights, weights, biases, biases):
        yield _cudnn_cell(mode, split_gates(bb, *tensors, count))


def _are_all(bb: Builder, lengths: Expr, time: Int) -> bool:
    """Whether the lengths are a Fill with the whole time, as Keras writes "no mask"."""
    call = bb.lookup_binding(lengths) if isinstance(lengths, relax.Var) else None
    fill = call.args[1] if call is not None and operator_name(call) == "full" else lengths
    known = known_scalars(bb, fill)
    return known is not None and all(scalars.same(length, time) for length in known)


def _swap_batch(bb: Builder, x: Expr) -> Expr:
    return bb.emit(op.permute_dims(x, [1, 0, 2]))


@operator("CudnnRNN", "CudnnRNNV2", "CudnnRNNV3")
def _cudnn_rnn(
    bb: Builder,
    x: Expr,
    h: Expr,
    c: Expr,
    params: Expr,
    lengths: Expr | None = None,
    *,
    rnn_mode: str,
    input_mode: str,
    direction: str,
    dropout: float,
    is_training: bool,
    num_proj: int = 0,
    time_major: bool = True,
) -> list[Expr]:
    if input_mode != "linear_input" or num_proj:
        raise ValueError("a skipped input layer or a projection is not supported")
    states = [h, c] if rnn_mode == "lstm" else [h]
    if not time_major:
        x, *states = (_swap_batch(bb, tensor) for tensor in (x, *states))
    (time, _, features), (count, _, units) = dims(bb, x), dims(bb, states[0])
    sides = 2 if direction == "bidirectional" else 1
    if not scalars.is_static(count):
        raise ValueError("the number of its layers must be known")
    if dropout and is_training and count > sides:
        raise ValueError("dropout between its layers is random")
    if lengths is not None and _are_all(bb, lengths, time):
        lengths = None

    widths = [features] * sides + [sides * units] * (count - sides)
    cells = list(_cudnn_cells(bb, params, rnn_mode, widths, units))
    y, finals = run_layers(bb, cells, x, states, bidirectional=sides > 1, lengths=lengths)
    return [result if time_major else _swap_batch(bb, result) for result in (y, *finals)]


def _affine(bb: Builder, x: Expr, h: Expr, weight: Expr, bias: Expr) -> Expr:
    return elementwise(bb, op.add, matmul(bb, concat(bb, [x, h], 1), weight), bias)


@operator("LSTMBlockCell")
def _lstm_block_cell(
    bb: Builder, x: Expr, c: Expr, h: Expr, *weights: Expr, node: Node
) -> list[Expr]:
    weight, to_input, to_forget, to_output, bias = weights
    admit, news, keep, show = split_evenly(bb, _affine(bb, x, h, weight, bias), 1, 4)
    if node.op == "BlockLSTMV2":
        news, keep = keep, news
    c = conform(bb, c, dims(bb, admit), "the state does not fit the weights")

    def gate(total: Expr, peephole: Expr, state: Expr) -> Expr:
        if node.attrs["use_peephole"]:
            total = elementwise(bb, op.add, total, elementwise(bb, op.multiply, state, peephole))
        return bb.emit(op.sigmoid(total))

    keep = gate(op.add(keep, like(x, node.attrs.get("forget_bias", 0))), to_forget, c)
    admit, news = gate(admit, to_input, c), bb.emit(op.tanh(news))
    c = bb.emit(op.add(op.multiply(news, admit), op.multiply(c, keep)))
    if (limit := node.attrs["cell_clip"]) > 0:
        c = clip(bb, c, -limit, limit)
    show, squashed = gate(show, to_output, c), bb.emit(op.tanh(c))
    return [admit, c, keep, show, news, squashed, bb.emit(op.multiply(squashed, show))]


@operator("BlockLSTM", "BlockLSTMV2")
def _block_lstm(
    bb: Builder, length: Expr, x: Expr, c: Expr, h: Expr, *weights: Expr, node: Node
) -> list[Expr | None]:
    ports, steps = sorted(node.used_ports), integer(bb, length)

    def body(step: Int, state: list[Expr], rows: list[Expr]) -> tuple[list[Expr], list[Expr]]:
        results = _lstm_block_cell(bb, rows[0], *state, *weights, node=node)
        return [results[1], results[6]], [results[port] for port in ports]

    _, outputs = loop(bb, body, [c, h], scanned=[narrow(bb, x, 0, 0, steps)])
    rest = [(0, dims(bb, x)[0] - steps), (0, 0), (0, 0)]
    padded = {port: pad(bb, output, rest) for port, output in zip(ports, outputs)}
    return [padded.get(port) for port in range(7)]


@operator("GRUBlockCell")
def _gru_block_cell(
    bb: Builder, x: Expr, h: Expr, to_gates: Expr, to_news: Expr, gate_bias: Expr, news_bias: Expr
) -> list[Expr]:
    reset, update = split_evenly(bb, op.sigmoid(_affine(bb, x, h, to_gates, gate_bias)), 1, 2)
    h = conform(bb, h, dims(bb, reset), "the state does not fit the weights")
    news = op.tanh(_affine(bb, x, op.multiply(h, reset), to_news, news_bias))
    news = conform(bb, news, dims(bb, h), "the weights differ in their number of units")
    return [reset, update, news, op.add(op.multiply(update, op.subtract(h, news)), news)]
