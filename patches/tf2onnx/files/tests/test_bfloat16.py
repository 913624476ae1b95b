# SPDX-License-Identifier: Apache-2.0

"""Unit tests for bfloat16."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random

from tf2onnx import convert


def narrow(x):
    return tf.cast(x, tf.bfloat16)


class Bfloat16Tests(FunctionTestBase):
    def test_cast_rounds_and_keeps_the_range(self):
        x = np.float32([1e30, -70000, 1e-20, 257, 259, 1.004, np.inf])
        self.check_function(lambda x: tf.cast(narrow(x), tf.float32) * 1e20 / x, [[None]], [x], opset=13)

    def test_constants(self):
        def func(x):
            weights = tf.constant([[1e10, 2], [3, 4]], tf.bfloat16)
            return tf.cast(narrow(x) @ weights + tf.ones([2], tf.bfloat16) * 256, tf.float32)

        self.check_function(func, [[None, 2]], [np.float32([[1, 0], [0, 0.25]])], opset=13)

    def test_input_and_output_are_float32(self):
        model, _ = convert.from_function(tf.function(lambda x: x * 2), [tf.TensorSpec([2], tf.bfloat16)])
        self.check_model(model, lambda x: tf.cast(narrow(x) * 2, tf.float32), [np.float32([2**100, -3])])

    def test_cast_names_the_opset_that_it_needs(self):
        with self.assertRaisesRegex(ValueError, "Cast.*opset 13 or later is required for rounding to bfloat16"):
            self.check_function(narrow, [[2]], [random(2)], opset=12)


if __name__ == "__main__":
    unittest_main()
