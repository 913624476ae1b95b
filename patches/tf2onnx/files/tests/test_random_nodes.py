# SPDX-License-Identifier: Apache-2.0

"""Unit tests for nodes that draw random numbers."""

import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, op_types

from tf2onnx import convert


class RandomNodeTests(FunctionTestBase):
    def test_two_draws_are_not_merged(self):
        function = tf.function(lambda x: x * tf.random.normal([3]) - tf.random.normal([3]))
        model, _ = convert.from_function(function, [tf.TensorSpec([3])])
        self.assertEqual(2, sum(op.startswith("RandomNormal") for op in op_types(model)))


if __name__ == "__main__":
    unittest_main()
