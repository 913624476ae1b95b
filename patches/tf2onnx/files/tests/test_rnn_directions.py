# SPDX-License-Identifier: Apache-2.0

"""Unit tests for merging two recurrent nodes into a bidirectional one."""

import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, op_types, random
from parameterized import parameterized


class RnnDirectionsTests(FunctionTestBase):
    def check_pair(self, combine, count):
        forward, backward = (tf.keras.layers.LSTM(3, return_sequences=True) for _ in range(2))
        for layer in (forward, backward):
            layer(random(1, 1, 3))
        model = self.check_function(lambda x: combine(x, forward, backward), [[None, None, 3]], [random(2, 5, 3)])
        self.assertEqual(count, op_types(model).count("LSTM"))

    @parameterized.expand([(1, 1, 1), (2, 1, 2), (1, 0, 2)])
    def test_only_reversals_in_time_are_merged(self, before, after, count):
        self.check_pair(lambda x, f, b: f(x) + tf.reverse(b(tf.reverse(x, [before])), [after]), count)

    def test_reversed_input_keeps_its_other_users(self):
        def combine(x, forward, backward):
            reversed_x = tf.reverse(x, [1])
            return forward(x) + tf.reverse(backward(reversed_x), [1]) + reversed_x

        self.check_pair(combine, 1)


if __name__ == "__main__":
    unittest_main()
