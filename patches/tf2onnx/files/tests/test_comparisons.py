# SPDX-License-Identifier: Apache-2.0

"""Unit tests for comparisons."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase
from parameterized import parameterized


class ComparisonTests(FunctionTestBase):
    @parameterized.expand(
        [
            (9, [0.2, 0.5, np.nan, np.inf], np.float32),
            (11, [2**24, 2**24 + 1], np.int32),
            (15, [2**40, 2**40 + 1], np.int64),
        ]
    )
    def test_every_pair(self, opset, values, dtype):
        def func(x, y):
            return x < y, x <= y, x == y, x != y, x >= y, x > y

        x = np.array(values, dtype)
        self.check_function(func, [[None, 1], [None]], [x[:, None], x], opset=opset)

    def test_limit_of_a_loop(self):
        def func(x, limit):
            return tf.while_loop(lambda y: y < 99, lambda y: [y * 2], [x], maximum_iterations=limit)

        self.check_function(func, [[], []], [np.float32(1), np.int32(3)])


if __name__ == "__main__":
    unittest_main()
