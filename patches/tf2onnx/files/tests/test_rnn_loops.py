# SPDX-License-Identifier: Apache-2.0

"""Unit tests for replacing a While by an LSTM node."""

import itertools

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, op_types, random
from parameterized import parameterized

layers = tf.keras.layers
MASK = np.array([[1, 1, 0, 0, 0], [0, 1, 0, 1, 0], [0, 0, 0, 0, 0], [1, 1, 1, 1, 1]], bool)


def with_random_weights(layer, dtype=np.float32):
    layer(random(1, 1, 3, dtype=dtype))
    layer.set_weights([random(*weight.shape, dtype=dtype) / 2 for weight in layer.get_weights()])
    return layer


def lstm_loop(steps=5, position=lambda t: t, emit=lambda h, c: h):
    kernel = random(7, 16)

    def func(x):
        xs = tf.TensorArray(tf.float32, 5).unstack(x)

        def step(t, ys, h, c):
            i, f, g, o = tf.split(tf.concat([xs.read(position(t)), h], 1) @ kernel, 4, 1)
            c = tf.sigmoid(f + 1) * c + tf.sigmoid(i) * tf.tanh(g)
            h = tf.sigmoid(o) * tf.tanh(c)
            return t + 1, ys.write(t, emit(h, c)), h, c

        start = (0, tf.TensorArray(tf.float32, steps, element_shape=[2, 4]), tf.ones([2, 4]), tf.zeros([2, 4]))
        _, ys, h, c = tf.while_loop(lambda t, *_: t < steps, step, start)
        return ys.stack(), h, c

    return func


class RnnLoopTestBase(FunctionTestBase):
    def assert_ops(self, model, *expected):
        self.assertEqual(list(expected), [op for op in op_types(model) if op in ["LSTM", "GRU", "Loop"]])

    def check_layer(self, kind, **options):
        layer = with_random_weights(getattr(layers, kind)(4, return_state=True, **options))
        self.assert_ops(self.check_function(layer, [[None, None, 3]], [random(2, 5, 3)], [random(3, 1, 3)]), kind)

    def check_masked_layer(self, kind, sequences, zeros):
        layer = getattr(layers, kind)(4, return_state=True, return_sequences=sequences, zero_output_for_mask=zeros)
        with_random_weights(layer)
        model = self.check_function(
            lambda x, mask: layer(x, mask=mask), [[None, None, 3], [None, None]], [random(4, 5, 3), MASK], opset=11
        )
        self.assert_ops(model, kind)


class LstmLoopTests(RnnLoopTestBase):
    @parameterized.expand(
        [
            ({"recurrent_activation": "hard_sigmoid", "activation": "relu"},),
            ({"recurrent_activation": lambda z: tf.clip_by_value(z * 0.3 + 0.4, 0.0, 1.0)},),
            ({"dropout": 0.5, "recurrent_dropout": 0.5, "return_sequences": True},),
        ]
    )
    def test_keras_layer(self, options):
        self.check_layer("LSTM", **options)

    @parameterized.expand(itertools.product([False, True], repeat=2))
    def test_mask_with_holes(self, sequences, zeros):
        self.check_masked_layer("LSTM", sequences, zeros)

    def test_row_without_steps_keeps_its_initial_state(self):
        layer = tf.keras.layers.LSTM(4, return_state=True)
        layer(random(1, 1, 3))
        feed = [random(2, 2, 3), np.array([[True, False], [False, False]]), random(2, 4)]
        shapes = [[None, None, 3], [None, None], [None, 4]]
        model = self.check_function(lambda x, mask, h: layer(x, mask=mask, initial_state=[h, -h]), shapes, feed)
        self.assertIn("LSTM", op_types(model))

    def test_dropout_with_a_known_batch_size(self):
        layer = with_random_weights(layers.LSTM(4, recurrent_dropout=0.5))
        self.assert_ops(self.check_function(layer, [[2, 5, 3]], [random(2, 5, 3)]), "LSTM")

    def test_float64_stays_a_loop(self):
        layer = with_random_weights(layers.LSTM(4, dtype="float64", return_sequences=True), np.float64)
        self.assert_ops(self.check_function(layer, [[2, 5, 3]], [random(2, 5, 3, dtype=np.float64)]), "Loop")

    @parameterized.expand(
        [({}, "LSTM"), ({"steps": 3}, "Loop"), ({"position": lambda t: 4 - t}, "Loop"), ({"emit": tf.add}, "Loop")]
    )
    def test_hand_written_loop(self, options, expected):
        self.assert_ops(self.check_function(lstm_loop(**options), [[5, 2, 3]], [random(5, 2, 3)]), expected)


if __name__ == "__main__":
    unittest_main()
