# SPDX-License-Identifier: Apache-2.0

"""Unit tests for MatrixBandPart."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random


class BandPartTests(FunctionTestBase):
    def test_infinity_outside_the_band(self):
        self.check_function(
            lambda x: tf.linalg.band_part(x, 0, -1), [[None, None]], [np.full((3, 3), -np.inf, np.float32)]
        )

    def test_negative_count_at_run_time(self):
        feeds = [[random(3, 4), np.int64(lower), np.int64(upper)] for lower, upper in [(-1, 0), (1, -1)]]
        self.check_function(tf.linalg.band_part, [[None, None], [], []], *feeds)


if __name__ == "__main__":
    unittest_main()
