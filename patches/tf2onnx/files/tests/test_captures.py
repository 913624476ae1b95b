# SPDX-License-Identifier: Apache-2.0

"""Unit tests for what a function captures."""

import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random


class CaptureTests(FunctionTestBase):
    def test_eager_tensor_becomes_a_constant(self):
        weights = tf.constant(random(300, 2))
        self.check_function(lambda x: x @ weights, [[None, 300]], [random(2, 300)])


if __name__ == "__main__":
    unittest_main()
