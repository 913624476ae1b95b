# SPDX-License-Identifier: Apache-2.0

"""Unit tests for the rewriter of a Reshape to Flatten."""

import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, op_types, random


class FlattenTests(FunctionTestBase):
    def test_first_size_of_another_tensor(self):
        def func(x, y):
            return tf.reshape(x, [tf.shape(y + 1)[0], -1])

        self.check_function(func, [[None, 3, 2], [None]], [random(4, 3, 2), random(2)])

    def test_first_size_of_the_input(self):
        model = self.check_function(lambda x: tf.reshape(x, [tf.shape(x)[0], -1]), [[None] * 3], [random(4, 3, 2)])
        self.assertEqual(["Flatten"], op_types(model))


if __name__ == "__main__":
    unittest_main()
