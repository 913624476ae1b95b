# SPDX-License-Identifier: Apache-2.0

"""Unit tests for ScatterNd."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random
from parameterized import parameterized


class ScatterNdTests(FunctionTestBase):
    @parameterized.expand([(11, np.float32), (15, np.int32), (16, np.float32)])
    def test_repeated_indices_add_up(self, opset, dtype):
        indices = np.int32([[0, 1], [2, 0], [0, 1], [1, 0], [0, 1]])
        feeds = [[indices[:count], random(count, 3, dtype=dtype)] for count in (5, 1, 0)]
        self.check_function(lambda i, x: tf.scatter_nd(i, x, [3, 2, 3]), [[None, 2], [None, 3]], *feeds, opset=opset)


if __name__ == "__main__":
    unittest_main()
