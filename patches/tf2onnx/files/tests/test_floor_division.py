# SPDX-License-Identifier: Apache-2.0

"""Unit tests for FloorDiv and FloorMod."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, op_types, random
from parameterized import parameterized


class FloorDivisionTests(FunctionTestBase):
    @parameterized.expand([(9, np.int32), (15, np.int64), (15, np.float32)])
    def test_every_sign(self, opset, dtype):
        feed = [np.array([[-7], [-6], [0], [7], [-(2**20) - 1]], dtype), np.array([-3, -1, 2, 7], dtype)]
        self.check_function(lambda x, y: (x // y, x % y), [[None, 1], [None]], feed, opset=opset)

    def test_float_remainder_is_exact(self):
        self.check_function(lambda x, y: x % y, [[2], [2]], [np.float32([1, 1e9]), np.float32([0.1, 7])])

    def test_size_needs_no_correction(self):
        model = self.check_function(lambda x: (tf.shape(x)[0] + 1) // 2, [[None]], [random(5)])
        self.assertNotIn("Mod", op_types(model))


if __name__ == "__main__":
    unittest_main()
