# SPDX-License-Identifier: Apache-2.0

"""Unit tests for the functions that loops and branches call."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random


class ProgramTests(FunctionTestBase):
    def test_two_loops_share_their_functions(self):
        @tf.function
        def power(x, n):
            return tf.while_loop(lambda i, y: i < n, lambda i, y: (i + 1, y * x), (0, x))[1]

        self.check_function(lambda x, n: power(power(x, n), n), [[3], []], [random(3), np.int32(2)])

    def test_invariant_is_not_carried_from_step_to_step(self):
        def func(x, n):
            return tf.while_loop(lambda i, y, z: i < n, lambda i, y, z: (i + 1, y * z, z), (0, x, x + 1))[1:]

        model = self.check_function(func, [[3], []], [random(3), np.int32(2)], [random(3), np.int32(0)])
        self.assertEqual([2], [len(node.output) for node in model.graph.node if node.op_type == "Loop"])

    def test_state_that_grows(self):
        def func(x, n):
            def step(i, y):
                return i + 1, tf.concat([y, [tf.cast(tf.shape(y)[0], tf.float32)]], 0)

            shapes = (tf.TensorShape([]), tf.TensorShape([None]))
            return tf.while_loop(lambda i, y: i < n, step, (0, x), shapes)[1]

        self.check_function(func, [[2], []], [random(2), np.int32(3)])


if __name__ == "__main__":
    unittest_main()
