# SPDX-License-Identifier: Apache-2.0

"""Unit tests for a size of -1 in SplitV."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random


class SplitRestTests(FunctionTestBase):
    def test_unknown_dim(self):
        self.check_function(
            lambda x: tf.split(x, [1, -1, 2], -1), [[2, None]], [random(2, 6)], [random(2, 3)], opset=13
        )

    def test_run_time_sizes(self):
        feeds = [[random(6), np.int32(sizes)] for sizes in ([-1, 2], [1, 5])]
        self.check_function(lambda x, sizes: tf.split(x, sizes), [[6], [2]], *feeds, opset=13)


if __name__ == "__main__":
    unittest_main()
