# SPDX-License-Identifier: Apache-2.0

"""Unit tests for the padding of convolutions."""

import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random
from parameterized import parameterized


class ConvPaddingTests(FunctionTestBase):
    def test_pad_before_explicit_padding(self):
        pads, kernel = [[0, 0], [1, 2], [0, 1], [0, 0]], random(3, 3, 2, 2)
        self.check_function(
            lambda x: tf.nn.conv2d(tf.pad(x, pads), kernel, 1, pads), [[None, None, None, 2]], [random(1, 8, 7, 2)]
        )

    @parameterized.expand([(1,), (3,)])
    def test_dilated_same_on_unknown_dims(self, strides):
        kernel = random(3, 2, 1, 2)

        def func(x):
            return tf.nn.conv2d(x, kernel, strides, "SAME", dilations=[2, 3])

        self.check_function(func, [[None, None, None, 1]], [random(1, 8, 7, 1)], [random(2, 9, 5, 1)])

    def test_window_of_one_with_a_stride(self):
        self.check_function(lambda x: tf.nn.max_pool2d(x, 1, 3, "SAME"), [[None, None, None, 1]], [random(1, 9, 7, 1)])


if __name__ == "__main__":
    unittest_main()
