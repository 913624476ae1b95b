# SPDX-License-Identifier: Apache-2.0

"""Unit tests for sizes of 0 in Reshape."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random
from parameterized import parameterized


class ReshapeZeroTests(FunctionTestBase):
    @parameterized.expand([(13,), (14,)])
    def test_constant_size_of_zero(self, opset):
        self.check_function(lambda x: tf.reshape(x, [0, 0]), [[None, None]], [random(2, 0)], opset=opset)

    def test_reshape_that_copies_the_sizes_of_another(self):
        def func(x, shape):
            y = tf.reshape(x, shape)
            return tf.reshape(y, [tf.shape(y)[0], tf.shape(y)[1], 2, 2])

        self.check_function(func, [[None, None, None], [3]], [random(6, 2, 2), np.int32([2, 3, 4])])

    def test_sizes_that_swap_places(self):
        self.check_function(lambda x: tf.reshape(x, [tf.shape(x)[1], tf.shape(x)[0]]), [[None, None]], [random(2, 3)])


if __name__ == "__main__":
    unittest_main()
