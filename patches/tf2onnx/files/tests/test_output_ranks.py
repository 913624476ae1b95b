# SPDX-License-Identifier: Apache-2.0

"""Unit tests for outputs whose rank TensorFlow does not know."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random


class OutputRankTests(FunctionTestBase):
    def test_slice_with_run_time_strides(self):
        feed = [random(5, 2), np.int32([2])]
        model = self.check_function(
            lambda x, strides: tf.strided_slice(x, [0], [4], strides) + 1, [[None, 2], [1]], feed
        )
        self.assertEqual(2, len(model.graph.output[0].type.tensor_type.shape.dim))


if __name__ == "__main__":
    unittest_main()
