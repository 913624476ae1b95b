# SPDX-License-Identifier: Apache-2.0

"""Unit tests for SparseSoftmaxCrossEntropyWithLogits."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random


class CrossEntropyTests(FunctionTestBase):
    def test_large_logits(self):
        feed = [np.int32([0, 3, 1]), random(3, 4) * 100]
        self.check_function(tf.nn.sparse_softmax_cross_entropy_with_logits, [[None], [None, 4]], feed)


if __name__ == "__main__":
    unittest_main()
