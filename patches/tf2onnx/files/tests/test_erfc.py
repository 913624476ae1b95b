# SPDX-License-Identifier: Apache-2.0

"""Unit tests for Erfc."""

import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random


class ErfcTests(FunctionTestBase):
    def test_erfc(self):
        self.check_function(lambda x: tf.math.erfc(x * 3), [[None]], [random(50)])

    def test_exact_gelu(self):
        self.check_function(tf.nn.gelu, [[None, 4]], [random(5, 4)])


if __name__ == "__main__":
    unittest_main()
