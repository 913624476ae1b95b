# SPDX-License-Identifier: Apache-2.0

"""Unit tests for Select and SelectV2."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase


class SelectTests(FunctionTestBase):
    def test_nan_that_is_not_selected(self):
        self.check_function(lambda x: tf.where(x > 0, tf.math.log(x), x), [[None]], [np.float32([2, 0, -1])])

    def test_condition_for_each_row(self):
        def func(x):
            return tf.compat.v1.where(x[:, 0] > 0, tf.sqrt(x), x)

        self.check_function(func, [[None, 2]], [np.float32([[4, 9], [-1, -2], [1, 0]])])


if __name__ == "__main__":
    unittest_main()
