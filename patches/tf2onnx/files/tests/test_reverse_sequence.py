# SPDX-License-Identifier: Apache-2.0

"""Unit tests for ReverseSequence."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random
from parameterized import parameterized


class ReverseSequenceTests(FunctionTestBase):
    @parameterized.expand([(2, 1), (0, 2)])
    def test_axis_beyond_the_second(self, seq_axis, batch_axis):
        feed = [random(3, 3, 3, 2), np.int32([2, 1, 3])]
        self.check_function(lambda x, n: tf.reverse_sequence(x, n, seq_axis, batch_axis), [[None] * 4, [None]], feed)


if __name__ == "__main__":
    unittest_main()
