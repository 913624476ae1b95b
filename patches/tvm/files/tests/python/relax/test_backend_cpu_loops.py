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
"""Compiled loops, against the same loops on the VM."""

import logging
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm import relax
from tvm.relax import op
from tvm.relax.backend.cpu_generic.loops.testing import scan, weights
from tvm.relax.backend.cpu_generic.pipeline import kernel_passes
from tvm.relax.backend.cpu_generic.testing import build, noise, operators
from tvm.relax.frontend.lowering import recurrent, slicing
from tvm.relax.frontend.lowering.loop import loop
from tvm.relax.frontend.lowering.loop_form import LOOP_ATTR
from tvm.relax.frontend.lowering.testing import trace
from tvm.relax.frontend.lowering.values import conform, const, dims, from_scalars

HOST = tvm.target.Target.from_device("cpu")


def is_compiled(body, *signatures):
    mod = tvm.transform.Sequential(kernel_passes(HOST))(trace(body, *signatures))
    return not any(LOOP_ATTR in function.attrs for function in mod.functions.values())


def assert_close(actual, expected, tolerance=2e-5):
    pairs = zip(actual, expected, strict=True) if isinstance(actual, list) else [(actual, expected)]
    for got, wanted in pairs:
        np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance, strict=True)


def check(body, signatures, *feeds, target=None, tolerance=2e-5):
    assert is_compiled(body, *signatures)
    run = build(body, *signatures, target=target)
    reference = build(body, *signatures, target="llvm", pipeline="default_build")
    for feed in feeds:
        assert_close(run(*feed), reference(*feed), tolerance)


def layer(bb, kind, x, units, seed=0, **options):
    count = {recurrent.LSTM: 4, recurrent.GRU: 3}[kind]
    shapes = [(dims(bb, x)[2], units), (units, units), (units,), (units,)]
    gates = [
        recurrent.Gate(*(weights(*shape, seed=seed + 4 * g + i) for i, shape in enumerate(shapes)))
        for g in range(count)
    ]
    return recurrent.run_cell(bb, kind(*gates), x, **options)


def one_matrix_lstm(bb, _, x, h, c):
    gates = op.matmul(op.concat([x, h], 1), weights(24, 76)) + weights(76)
    i, f, g, o = slicing.split_evenly(bb, gates, 1, 4)
    c = bb.emit(op.sigmoid(f) * c + op.sigmoid(i) * op.tanh(g))
    return op.sigmoid(o) * op.tanh(c), c


def two_layers(bb, _, x, top, bottom):
    bottom = bb.emit(op.tanh(op.matmul(x, weights(5, 33)) + op.matmul(bottom, weights(33, 33))))
    return op.tanh(op.matmul(bottom, weights(33, 7)) + op.matmul(top, weights(7, 7))), bottom


def deep_input(bb, _, x, h):
    features = op.nn.relu(op.matmul(op.nn.softmax(x), weights(5, 20)))
    return [op.tanh(op.matmul(features, weights(20, 9)) + h)]


def normalized(bb, _, x, h):
    total = op.matmul(x, weights(5, 21)) + op.matmul(h, op.permute_dims(weights(21, 21)))
    return [op.nn.layer_norm(total, weights(21), weights(21, seed=1), [-1])]


def scalar_gate(bb, number, x, h):
    gate = op.sigmoid(op.matmul(h, weights(5, 1)) - op.max(x, 1, keepdims=True))
    return [gate * h + x / (from_scalars(bb, number, "float32") + const(1, "float32"))]


def shift_register(bb, _, x, window):
    newest = op.tanh(op.matmul(window, weights(23, 5)) + x)
    return [op.concat([slicing.narrow(bb, window, 1, 5, 18), newest], 1)]


def gates_on_an_axis(bb, _, x, h):
    both = op.reshape(op.matmul(op.concat([h, x], 1), weights(11, 12)), [dims(bb, x)[0], 2, 6])
    return [op.sigmoid(slicing.select(bb, both, 1, 0)) * slicing.select(bb, both, 1, 1)]


CELLS = {
    one_matrix_lstm: (19, 19),
    two_layers: (7, 33),
    deep_input: (9,),
    normalized: (21,),
    scalar_gate: (5,),
    shift_register: (23,),
    gates_on_an_axis: (6,),
}


@pytest.mark.parametrize("cell", CELLS)
def test_cells(cell):
    feeds = ([noise(time, batch, 5)] for time, batch in [(0, 2), (3, 0), (1, 1), (6, 11)])
    check(scan(cell, *CELLS[cell]), [["time", "batch", 5]], *feeds)


@pytest.mark.parametrize("target", [None, "llvm"])
def test_lengths_in_reverse(target):
    def body(bb, x, lengths):
        y, final = layer(bb, recurrent.GRU, x, 37, lengths=lengths, reverse=True)
        return [y, *final]

    signatures = ["time", "batch", 3], (["batch"], "int32")
    check(body, signatures, [noise(7, 3, 3), np.int32([7, 0, 4])], target=target)


def test_weights_that_are_inputs():
    def cell(bb, _, x, h, w):
        return [op.tanh(x + op.matmul(h, op.permute_dims(w * const(0.2, "float32"))))]

    check(scan(cell, 18), [["time", "batch", 18], [18, 18]], [noise(4, 3, 18), noise(18, 18)])


def test_infinite_weights_reach_the_first_step():
    matrix = const([[np.inf, 0], [1, 2]], "float32")
    body = scan(lambda bb, _, x, h: [x + op.matmul(h, matrix)], 2)
    check(body, [["time", "batch", 2]], [noise(1, 1, 2)])


@pytest.mark.parametrize("dtype", ["float64", "int32"])
@pytest.mark.parametrize("rank", [1, 2, 4])
def test_running_totals_of_unknown_shape(dtype, rank):
    def body(bb, x):
        start = bb.emit(op.ones(dims(bb, x)[1:], dtype))
        return loop(bb, lambda _, s, r: ([s[0] + r[0]], s), [start], scanned=[x])[1]

    signature = ["a", "b", "c", "d"][:rank], dtype
    check(body, [signature], [noise(*[5, 19, 2, 17][:rank], dtype=dtype)])


def test_a_matrix_on_the_left():
    def body(bb, x, start):
        def step(_, state, rows):
            return [op.tanh(op.matmul(weights(20, 20), state[0]) + rows[0])], state

        return loop(bb, step, [start], scanned=[x])[1]

    signatures = ["time", 20, "batch"], [20, "batch"]
    check(body, signatures, [noise(4, 20, 3), noise(20, 3)])


def test_an_index_out_of_range_is_an_error():
    def body(bb, x, y):
        def step(number, state, _):
            return [state[0] + slicing.select(bb, x, 0, number)], []

        return loop(bb, step, [weights(3)], count=dims(bb, y)[0])[0][0]

    assert is_compiled(body, ["m", 3], ["n"])
    with pytest.raises(ValueError, match="out of range"):
        build(body, ["m", 3], ["n"])(noise(2, 3), noise(3))


def test_rows_that_meet_stay_on_the_vm(caplog):
    body = scan(lambda bb, _, x, h: [x + op.mean(h, 0) + op.matmul(h, weights(4, 4))], 4)
    with caplog.at_level(logging.INFO):
        assert not is_compiled(body, ["time", "batch", 4])
    assert "stays on the VM" in caplog.text


def test_a_size_that_depends_on_the_step_stays_on_the_vm():
    def cell(bb, number, x, h):
        return [h + op.sum(slicing.narrow(bb, x, 1, 0, number + 1), 1, keepdims=True)]

    x = noise(3, 2, 4)
    expected = sum(x[step, :, : step + 1].sum(1, keepdims=True) for step in range(3))
    assert_close(build(scan(cell, 1), ["time", "batch", 4])(x)[0], expected)


def test_two_names_for_the_batch():
    def body(bb, x, scales):
        def step(_, state, rows):
            h = bb.emit(op.tanh(op.matmul(state[0], weights(4, 4)) + rows[0]))
            return [h], [conform(bb, h, dims(bb, scales), "the batches differ") * scales]

        return loop(bb, step, [op.zeros(dims(bb, x)[1:], "float32")], scanned=[x])[1]

    check(body, [["time", "batch", 4], ["other", 4]], [noise(3, 2, 4), noise(2, 4)])


def test_float16_and_a_counter_without_the_batch():
    def body(bb, x):
        def step(_, state, rows):
            product = op.matmul(state[0], op.astype(weights(4, 4), "float16"))
            return [op.tanh(product + rows[0] * state[1]), state[1] * const(0.5, "float16")], []

        start = [op.zeros(dims(bb, x)[1:], "float16"), const(1, "float16")]
        return loop(bb, step, start, scanned=[x])[0][0]

    signature = ["time", "batch", 4], "float16"
    check(body, [signature], [noise(5, 3, 4, dtype="float16")], tolerance=1e-2)


def test_transpositions_and_both_directions_join_one_kernel():
    def body(bb, x):
        x = bb.emit(op.permute_dims(x, [1, 0, 2]))
        ys = (layer(bb, recurrent.LSTM, x, 8, 16 * back, reverse=back)[0] for back in (False, True))
        return [bb.emit(op.permute_dims(y, [1, 0, 2])) for y in ys]

    assert operators(body, ["batch", "time", 3]) == ["call_tir"]
    check(body, [["batch", "time", 3]], [noise(2, 5, 3)])


@pytest.mark.parametrize("kind, units", [(recurrent.LSTM, 200), (recurrent.GRU, 40)])
def test_any_number_of_threads(kind, units, monkeypatch):
    """The sizes reach each way to share the work: columns, a relay, rows, and rows in turns."""

    def body(bb, x):
        y, final = layer(bb, kind, x, units)
        return [y, *final]

    run = build(body, ["time", "batch", 30])
    reference = build(body, ["time", "batch", 30], target="llvm", pipeline="default_build")
    feeds = [noise(time, batch, 30) for time, batch in [(1, 1), (301, 1), (19, 5), (2, 401)]]
    expected = [reference(x) for x in feeds]
    for threads in (1, 2, 5):
        monkeypatch.setenv("TVM_NUM_THREADS", str(threads))
        # Each Python thread gets a pool of its own.
        with ThreadPoolExecutor(1) as executor:
            for actual, wanted in zip(executor.map(run, feeds), expected):
                assert_close(actual, wanted)


@pytest.mark.parametrize(
    "options",
    [
        {"mtriple": "aarch64-linux-gnu"},
        {"mtriple": "x86_64-linux-gnu", "mcpu": "haswell"},
        {"mtriple": "x86_64-pc-windows-msvc", "mcpu": "skylake-avx512"},
    ],
)
def test_other_targets_compile(options):
    mod = trace(scan(one_matrix_lstm, 19, 19), ["time", "batch", 5])
    executable = relax.build(mod, tvm.target.Target({"kind": "llvm", **options}))
    assert "load atomic" in executable.mod.imports[0].inspect_source("ll")


if __name__ == "__main__":
    tvm.testing.main()
