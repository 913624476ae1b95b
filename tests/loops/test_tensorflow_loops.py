"""The loops that TensorFlow users write reach the loop compiler, natively and through ONNX."""

import numpy as np
import pytest
import tensorflow as tf
import tf2onnx

from support import check, noise
from support.keras_models import PACKAGES, disturb, fresh_keras
from support.loops import compiled_runner
from support.routes import convert_graph, freeze, session_runner
from tvm.relax.frontend.onnx import from_onnx
from tvm.relax.frontend.tensorflow import from_tensorflow

ROUTES = ["native", pytest.param("onnx", marks=pytest.mark.slow)]
SEQUENCE = tf.TensorSpec([None, None, 5])


def check_function(route, call, signature, *feeds):
    function = tf.function(call, input_signature=signature)
    if route == "native":
        module = from_tensorflow(function)
    else:
        module = from_onnx(tf2onnx.convert.from_function(function, signature, opset=17)[0])
    check(compiled_runner(module), function, *feeds)


def padded(batch, steps):
    x = noise(batch, steps, 5)
    x[0, steps // 2 :] = x[-1, :1] = 0
    return [x]


def own_cell(keras):
    class Cell(keras.layers.Layer):
        state_size = 9

        def __init__(self):
            super().__init__()
            self.mix, self.gate = keras.layers.Dense(9), keras.layers.Dense(9, "sigmoid")
            self.norm = keras.layers.LayerNormalization()

        def build(self, _):
            for layer, width in ((self.mix, 14), (self.gate, 9), (self.norm, 9)):
                layer.build((None, width))
            self.built = True

        def call(self, x, states):
            gate = self.gate(states[0])
            h = gate * states[0] + (1 - gate) * self.norm(self.mix(tf.concat([x, states[0]], 1)))
            return h, [h]

    return keras.layers.RNN(Cell(), return_sequences=True)


def stacked_cells(keras):
    cells = [keras.layers.LSTMCell(18), keras.layers.GRUCell(7, reset_after=False)]
    return keras.layers.RNN(cells, return_sequences=True)


LAYERS = {
    "lstm": lambda keras: keras.layers.LSTM(19),
    "backward gru": lambda keras: keras.layers.GRU(6, go_backwards=True, return_sequences=True),
    "relu rnn": lambda keras: keras.layers.SimpleRNN(7, "relu", return_sequences=True),
    "bidirectional": lambda keras: keras.layers.Bidirectional(
        keras.layers.LSTM(8, return_sequences=True)
    ),
    "stacked cells": stacked_cells,
    "own cell": own_cell,
}
QUICK = {("bidirectional", True), ("own cell", False)}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("package", PACKAGES)
@pytest.mark.parametrize(
    "name, is_masked",
    [
        pytest.param(*case, marks=[] if case in QUICK else pytest.mark.slow)
        for case in ((name, is_masked) for name in LAYERS for is_masked in (False, True))
    ],
)
def test_keras(name, is_masked, package, route):
    keras = fresh_keras(package)
    front = [keras.layers.Masking()] if is_masked else []
    model = keras.Sequential([keras.Input((None, 5)), *front, LAYERS[name](keras)])
    disturb(model)
    check_function(route, lambda x: model(x), [SEQUENCE], padded(3, 7), padded(1, 2))


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("package", PACKAGES)
def test_state_that_is_an_input(package, route):
    layer = fresh_keras(package).layers.GRU(6, return_state=True, return_sequences=True)
    layer.build((None, None, 5))
    signature = [SEQUENCE, tf.TensorSpec([None, 6])]
    feed = noise(3, 4, 5), noise(3, 6)
    check_function(route, lambda x, h: layer(x, initial_state=h), signature, feed)


@pytest.mark.parametrize("route", ROUTES)
def test_scan_from_a_state_that_broadcasts(route):
    weight = noise(5, 5) / 3

    def call(x, start):
        return tf.scan(lambda h, row: tf.tanh(row + h @ weight), x, start)

    feeds = [noise(4, 3, 5), noise(3, 5)], [noise(2, 1, 5), noise(1, 5)]
    check_function(route, call, [SEQUENCE, tf.TensorSpec([None, 5])], *feeds)


@pytest.mark.parametrize("route", ROUTES)
def test_python_loop(route):
    weight = noise(5, 5) / 3

    def call(x):
        h = tf.zeros_like(x[:, 0])
        for t in tf.range(tf.shape(x)[1]):
            h = 0.9 * h + tf.nn.elu(x[:, t] @ weight + h)
        return h

    check_function(route, call, [SEQUENCE], [noise(3, 4, 5)])


@pytest.mark.keras2
@pytest.mark.parametrize("route", ROUTES)
def test_bidirectional_dynamic_rnn(route):
    v1, inputs, outputs = tf.compat.v1, ["x", "lengths"], ["y", "h"]
    with tf.Graph().as_default() as graph:
        v1.set_random_seed(0)
        x = v1.placeholder(tf.float32, (None, None, 5), "x")
        lengths = v1.placeholder(tf.int32, [None], "lengths")
        forward = v1.nn.rnn_cell.LSTMCell(18, use_peepholes=True, cell_clip=0.5, num_proj=6)
        backward = v1.nn.rnn_cell.MultiRNNCell([v1.nn.rnn_cell.GRUCell(n) for n in (4, 6)])
        ys, states = v1.nn.bidirectional_dynamic_rnn(forward, backward, x, lengths, dtype="float32")
        tf.concat(ys, 2, name="y")
        tf.add(states[0].h, states[1][1], name="h")
    frozen = freeze(graph, outputs)
    if route == "native":
        module = from_tensorflow(frozen, outputs=outputs)
    else:
        module = from_onnx(convert_graph(frozen, inputs, outputs))
    feed = noise(3, 7, 5), np.int32([7, 0, 3])
    check(compiled_runner(module), session_runner(frozen, inputs, outputs), feed)
