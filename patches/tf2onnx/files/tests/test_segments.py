# SPDX-License-Identifier: Apache-2.0

"""Unit tests for empty segments and negative ids."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random
from parameterized import parameterized


class SegmentTests(FunctionTestBase):
    @parameterized.expand([("mean", np.float32), ("max", np.float32), ("min", np.int32)])
    def test_sorted(self, name, dtype):
        feed = [random(4, 2, dtype=dtype), np.int32([0, 0, 2, 2])]
        self.check_function(getattr(tf.math, f"segment_{name}"), [[None, 2], [None]], feed)

    @parameterized.expand([("sum",), ("prod",), ("max",)])
    def test_unsorted(self, name):
        reduce = getattr(tf.math, f"unsorted_segment_{name}")
        self.check_function(
            lambda x, ids: reduce(x, ids, 4), [[None, 2], [None]], [random(4, 2), np.int32([2, 0, -1, 2])]
        )


if __name__ == "__main__":
    unittest_main()
