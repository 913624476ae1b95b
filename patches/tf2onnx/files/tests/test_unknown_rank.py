# SPDX-License-Identifier: Apache-2.0

"""Unit tests for arguments of a tf.function that have no shape."""

import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random


class UnknownRankTests(FunctionTestBase):
    def test_argument_is_not_taken_for_a_scalar(self):
        self.check_function(lambda x: x * tf.cast(tf.size(x), tf.float32), [None], [random(4, 5)], [random(3)])

    def test_slice(self):
        self.check_function(lambda x: x[1:, ..., None, -1], [None], [random(4, 5)], [random(3, 2, 2)])


if __name__ == "__main__":
    unittest_main()
