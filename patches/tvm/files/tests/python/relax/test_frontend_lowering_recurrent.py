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
"""Recurrent cells and reverse_sequence of the shared lowering, against onnxruntime."""

import numpy as np
import pytest

import tvm.testing
from tvm.relax.frontend.lowering import const
from tvm.relax.frontend.lowering.recurrent import (
    GRU,
    LSTM,
    RNN,
    Gate,
    run_cell,
    run_layers,
    split_gates,
)
from tvm.relax.frontend.lowering.reverse_sequence import reverse_sequence
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp

INPUTS, UNITS = 3, 5


def onnxruntime_result(name, inputs, outputs, **attributes):
    helper = pytest.importorskip("onnx").helper
    runtime = pytest.importorskip("onnxruntime")
    names = [f"in{i}" for i in range(len(inputs))]
    results = [f"out{i}" for i in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(name, names, results, **attributes)],
        name,
        [
            helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for n, x in zip(names, inputs)
        ],
        [helper.make_empty_tensor_value_info(n) for n in results],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8)
    return runtime.InferenceSession(model.SerializeToString()).run(None, dict(zip(names, inputs)))


@pytest.mark.parametrize(
    "name, attributes",
    [
        ("RNN", {"clip": 0.5}),
        ("GRU", {"linear_before_reset": 0}),
        ("GRU", {"linear_before_reset": 1, "direction": "reverse"}),
        ("LSTM", {"clip": 0.7, "direction": "reverse"}),
        ("LSTM", {"input_forget": 1}),
    ],
)
def test_cells(name, attributes):
    rng = np.random.default_rng(0)
    random = lambda *shape: rng.uniform(-1, 1, shape).astype("float32")  # noqa: E731
    count, states = {"RNN": (1, 1), "GRU": (3, 1), "LSTM": (4, 2)}[name]
    w, r = random(count * UNITS, INPUTS), random(count * UNITS, UNITS)
    biases, peepholes = random(2, count * UNITS), random(3, UNITS)

    def model(bb, x, lengths, *state):
        gates = split_gates(bb, *map(const, (w, r, *biases)), count)
        clip = attributes.get("clip")
        if name == "LSTM":
            i, o, f = (Gate(**{**vars(g), "peephole": const(p)}) for g, p in zip(gates, peepholes))
            cell = LSTM(i, f, gates[3], o, clip=clip, couple_gates="input_forget" in attributes)
        elif name == "GRU":
            cell = GRU(*gates, linear_before_reset=attributes["linear_before_reset"])
        else:
            cell = RNN(*gates, clip=clip)
        y, final = run_cell(bb, cell, x, state, lengths=lengths, reverse="direction" in attributes)
        return y, *final

    run = build(model, ["t", "b", INPUTS], (["c"], "int32"), *[["d", UNITS]] * states)
    for lengths in ([4, 1, 3], [2]):
        lengths = np.int32(lengths)
        x, state = random(4, len(lengths), INPUTS), random(states, len(lengths), UNITS)
        inputs = [x, w[None], r[None], biases.reshape(1, -1), lengths, *state[:, None]]
        inputs += [peepholes.reshape(1, -1)] if name == "LSTM" else []
        expected = onnxruntime_result(name, inputs, 1 + states, hidden_size=UNITS, **attributes)
        for actual, desired in zip(run(x, lengths, *state), expected, strict=True):
            np.testing.assert_allclose(actual, desired.reshape(actual.shape), atol=1e-5)
    with pytest.raises(ValueError, match="length of a sequence"):
        run(x, np.int32([5]), *state)


def test_two_bidirectional_layers():
    rng = np.random.default_rng(0)
    weights = [np.float32(rng.normal(size=(2, width + 2, 2))) for width in (3, 4)]
    x, h = np.float32(rng.normal(size=(5, 1, 3))), np.float32(rng.normal(size=(4, 1, 2)))

    def model(bb, x, h):
        cells = [RNN(Gate(const(w[:-2]), const(w[-2:]))) for layer in weights for w in layer]
        y, (final,) = run_layers(bb, cells, x, [h], bidirectional=True)
        return y, final

    y, final = build(model, ["t", "b", 3], [4, "b", 2])(x, h)
    for layer, initial in zip(weights, (h[:2], h[2:])):
        w, r = np.split(layer.transpose(0, 2, 1), [-2], 2)
        inputs = [x, w.copy(), r.copy(), np.zeros((2, 4), "float32"), np.int32([5]), initial]
        x, last = onnxruntime_result("RNN", inputs, 2, hidden_size=2, direction="bidirectional")
        x = x.transpose(0, 2, 1, 3).reshape(5, 1, 4)
    np.testing.assert_allclose(y, x, atol=1e-5)
    np.testing.assert_allclose(final[2:], last, atol=1e-5)


def test_reverse_sequence():
    run = build(
        lambda bb, x, lengths: reverse_sequence(bb, x, lengths, 1, 0),
        ["b", "t", 2],
        (["n"], "int64"),
    )
    x, lengths = ramp(3, 4, 2), np.int64([4, 1, 3])
    (expected,) = onnxruntime_result("ReverseSequence", [x, lengths], 1, batch_axis=0, time_axis=1)
    assert_same(run(x, lengths), expected)
    with pytest.raises(ValueError, match="length of a sequence"):
        run(x, np.int64([4, -1, 3]))


if __name__ == "__main__":
    tvm.testing.main()
