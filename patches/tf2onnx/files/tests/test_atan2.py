# SPDX-License-Identifier: Apache-2.0

"""Unit tests for Atan2."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase
from parameterized import parameterized


class Atan2Tests(FunctionTestBase):
    @parameterized.expand([(9, np.float32), (15, np.float16)])
    def test_every_pair(self, opset, dtype):
        values = np.array([0.0, -0.0, 0.5, -3, np.inf, -np.inf, np.nan], dtype)
        self.check_function(tf.math.atan2, [[None, 1], [None]], [values[:, None], values], opset=opset)

    def test_scalars(self):
        self.check_function(tf.math.atan2, [[], []], [np.float32(1), np.float32(-2)])


if __name__ == "__main__":
    unittest_main()
