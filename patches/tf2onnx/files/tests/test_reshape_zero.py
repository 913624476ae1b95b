# SPDX-License-Identifier: Apache-2.0

"""Unit tests for sizes of 0 in Reshape."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, op_types, random
from parameterized import parameterized


class ReshapeZeroTests(FunctionTestBase):
    @parameterized.expand([(13,), (14,)])
    def test_constant_size_of_zero(self, opset):
        self.check_function(lambda x: tf.reshape(x, [0, 0]), [[None, None]], [random(2, 0)], opset=opset)

    def test_run_time_size_of_zero(self):
        feeds = [[random(2, 0), np.int32(shape)] for shape in ([0, 0], [0, 5], [3, 0])]
        self.check_function(tf.reshape, [[None, None], [2]], *feeds, opset=14)

    @parameterized.expand(
        [
            (lambda x, a, b, c: tf.reshape(x, [b, a, c]),),
            (lambda x, a, b, c: tf.reshape(x, [a, b * c]),),
            (lambda x, a, b, c: tf.reshape(x, [a, b, 1, c]),),
            (lambda x, a, b, c: tf.reshape(x, [a * b, c]),),
            (lambda x, a, b, c: tf.transpose(x[:, None], [1, 0, 2, 3]),),
        ]
    )
    def test_sizes_of_an_empty_input(self, func):
        feeds = [[random(*shape)] for shape in [(2, 3, 4), (0, 3, 4), (2, 0, 4), (2, 3, 0), (0, 0, 4)]]
        self.check_function(lambda x: func(x, *tf.unstack(tf.shape(x))), [[None] * 3], *feeds, opset=14)

    def test_sizes_of_the_input_are_still_folded(self):
        def func(x):
            return tf.reshape(x, [tf.shape(x)[0], tf.shape(x)[1], 2, 2]) + 1

        model = self.check_function(func, [[None, None, 4]], [random(2, 3, 4)], [random(0, 3, 4)], opset=14)
        self.assertEqual(["Reshape", "Add"], op_types(model))

    def test_reshape_that_copies_the_sizes_of_another(self):
        def func(x, shape):
            y = tf.reshape(x, shape)
            return tf.reshape(y, [tf.shape(y)[0], tf.shape(y)[1], 2, 2])

        self.check_function(func, [[None, None, None], [3]], [random(6, 2, 2), np.int32([2, 3, 4])])

    def test_sizes_that_swap_places(self):
        self.check_function(lambda x: tf.reshape(x, [tf.shape(x)[1], tf.shape(x)[0]]), [[None, None]], [random(2, 3)])


if __name__ == "__main__":
    unittest_main()
