"""A frozen TF1 `dynamic_rnn` LSTM, whose loop is made of frames and TensorArrays."""

import functools
import platform

import numpy as np
import pytest
import tensorflow as tf

from support import check, noise
from support.routes import (
    convert_graph,
    every_route,
    freeze,
    native_runner,
    onnx_runner,
    session_runner,
)
from tvm.target import Target

pytestmark = pytest.mark.keras2

INPUTS = ["Placeholder", "Placeholder_1"]
OUTPUTS = ["Add", "Add_1", "Add_2"]
FORMS = ["frames", "frames without asserts", "v2 control flow"]


def strip_asserts(graph_def):
    controls = {f"^{node.name}" for node in graph_def.node if node.op == "Assert"}
    assert controls
    stripped = tf.compat.v1.GraphDef(versions=graph_def.versions)
    stripped.node.extend(node for node in graph_def.node if node.op != "Assert")
    for node in stripped.node:
        node.input[:] = [name for name in node.input if name not in controls]
    return stripped


@functools.cache
def lstm(form, batch, steps):
    v1 = tf.compat.v1
    if form != "v2 control flow":
        v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            v1.set_random_seed(0)
            x = v1.placeholder(tf.float32, (batch, steps, 4))
            lengths = v1.placeholder(tf.int32, (batch,))
            cell = v1.nn.rnn_cell.LSTMCell(4)
            sequence, state = v1.nn.dynamic_rnn(cell, x, lengths, dtype=tf.float32)
            for tensor in (sequence, *state):
                tf.add(tensor, tensor)
        graph_def = freeze(graph, OUTPUTS)
    finally:
        v1.enable_control_flow_v2()
    return strip_asserts(graph_def) if form == "frames without asserts" else graph_def


def feed(steps, *lengths):
    return noise(len(lengths), steps, 4), np.array(lengths, "int32")


@every_route
@pytest.mark.parametrize("form", FORMS)
def test_as_reported(route, form, tmp_path):
    graph_def = lstm(form, 1, 4)
    if route == "native":
        path = tf.io.write_graph(graph_def, str(tmp_path), "lstm.pb", as_text=False)
        is_x86 = platform.machine() == "x86_64"
        target = Target({"kind": "llvm", "mcpu": "core-avx2"}) if is_x86 else None
        run = native_runner(path, dict(zip(INPUTS, [(1, 4, 4), (1,)])), OUTPUTS, target=target)
    else:
        run = onnx_runner(route, convert_graph(graph_def, INPUTS, OUTPUTS))
    check(run, session_runner(graph_def, INPUTS, OUTPUTS), feed(4, 4), feed(4, 2), feed(4, 0))


@every_route
@pytest.mark.parametrize("form", FORMS)
def test_unknown_dims(route, form):
    graph_def = lstm(form, None, None)
    if route == "native":
        run = native_runner(graph_def, None, OUTPUTS)
    else:
        run = onnx_runner(route, convert_graph(graph_def, INPUTS, OUTPUTS))
    feeds = feed(1, 1), feed(7, 7, 0, 3), feed(6, 2, 4), feed(5000, 5000, 4321)
    check(run, session_runner(graph_def, INPUTS, OUTPUTS), *feeds)
