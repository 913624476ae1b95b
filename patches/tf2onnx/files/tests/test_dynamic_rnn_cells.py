# SPDX-License-Identifier: Apache-2.0

"""Unit tests for the cells of a dynamic_rnn that is built with v1 control flow."""

import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, op_types, random
from parameterized import parameterized

from tf2onnx.tfonnx import process_tf_graph

v1 = tf.compat.v1
SIZE = 3


class Cell:
    """What dynamic_rnn asks of a cell. Keras 3 has none of TF1's cells."""

    output_size = SIZE
    zero_state = None

    def __init__(self, step, state_size):
        self.step, self.state_size = step, state_size

    def __call__(self, x, state):
        return self.step(x, state)


def dense(width, name="kernel"):
    kernel, bias = tf.constant(random(2 * SIZE, width) / 2, name=name), tf.constant(random(width))
    return lambda x, h: tf.nn.bias_add(tf.concat([x, h], 1) @ kernel, bias)


def lstm(activation=tf.tanh, gate=tf.sigmoid, forget_gate=None, order="igfo", name="kernel"):
    affine = dense(4 * SIZE, name)

    def step(x, state):
        c, h = state
        part = dict(zip(order, tf.split(affine(x, h), 4, 1)))
        c = (forget_gate or gate)(part["f"] + 1) * c + gate(part["i"]) * activation(part["g"])
        h = gate(part["o"]) * activation(c)
        return h, (c, h)

    return Cell(step, (SIZE, SIZE))


def lstm_with_one_state():
    cell = lstm()

    def step(x, state):
        h, parts = cell(x, [tf.slice(state, [0, start], [-1, SIZE]) for start in (0, SIZE)])
        return h, tf.concat(parts, 1)

    return Cell(step, 2 * SIZE)


def gru(activation=tf.tanh, order="ru"):
    gates, candidate = dense(2 * SIZE), dense(SIZE)

    def step(x, h):
        part = dict(zip(order, tf.split(tf.sigmoid(gates(x, h)), 2, 1)))
        h = part["u"] * h + (1 - part["u"]) * activation(candidate(x, part["r"] * h))
        return h, h

    return Cell(step, SIZE)


def stack(*cells):
    def step(x, states):
        new_states = []
        for cell, state in zip(cells, states):
            x, state = cell(x, state)
            new_states.append(state)
        return x, tuple(new_states)

    return Cell(step, tuple(cell.state_size for cell in cells))


def wrapped(cell, before=lambda x: x, after=lambda x, y: y):
    def step(x, state):
        y, state = cell(before(x), state)
        return after(x, y), state

    return Cell(step, cell.state_size)


CASES = [
    ("lstm", lstm, ["LSTM"]),
    ("relu_lstm", lambda: lstm(tf.nn.relu), ["LSTM"]),
    ("lstm_with_tanh_gates", lambda: lstm(tf.sigmoid, tf.tanh), ["LSTM"]),
    ("lstm_with_one_state", lstm_with_one_state, ["LSTM"]),
    ("lstm_with_unequal_gates", lambda: lstm(forget_gate=tf.tanh), []),
    ("lstm_in_another_order", lambda: lstm(order="ifgo"), []),
    ("residual_lstm", lambda: wrapped(lstm(), after=tf.add), []),
    ("lstm_with_another_input", lambda: wrapped(lstm(), before=tf.sin), []),
    ("stack", lambda: stack(lstm(name="a"), lstm(tf.nn.relu, name="b")), ["LSTM", "LSTM"]),
    ("stack_out_of_alphabetical_order", lambda: stack(lstm(name="b"), lstm(name="a")), []),
    ("relu_gru", lambda: gru(tf.nn.relu), ["GRU"]),
    ("leaky_gru", lambda: gru(tf.nn.leaky_relu), []),
    ("gru_in_another_order", lambda: gru(order="ur"), []),
    ("residual_gru", lambda: wrapped(gru(), after=tf.add), []),
]


class DynamicRnnTestBase(FunctionTestBase):
    def check_cell(self, make_cell, lengths):
        """Compare with TensorFlow, and return the model's recurrent operators."""
        v1.disable_control_flow_v2()
        self.addCleanup(v1.enable_control_flow_v2)
        with tf.Graph().as_default() as graph:
            x, cell = v1.placeholder(tf.float32, [2, 5, SIZE], "x"), make_cell()
            state = tf.nest.map_structure(lambda size: x[:, 0, :1] * random(size), cell.state_size)
            results = v1.nn.dynamic_rnn(cell, x, lengths, state), state
            outputs = [tf.identity(y).name for y in tf.nest.flatten(results)]
        converted = process_tf_graph(graph, opset=self.config.opset, input_names=["x:0"], output_names=outputs)
        model = converted.make_model("test")
        with v1.Session(graph=graph) as runtime:
            self.check_model(model, lambda value: runtime.run(outputs, {x: value}), [random(2, 5, SIZE)])
        return [op for op in op_types(model) if op in ["LSTM", "GRU"]]


class DynamicRnnCellTests(DynamicRnnTestBase):
    @parameterized.expand([(*case, lengths) for case in CASES for lengths in (None, [5, 2])])
    def test_cell(self, _, make_cell, fused, lengths):
        self.assertEqual(fused, self.check_cell(make_cell, lengths))


if __name__ == "__main__":
    unittest_main()
