# SPDX-License-Identifier: Apache-2.0

"""Unit tests for ClipByValue, Minimum and Maximum."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random
from parameterized import parameterized


class ClipTests(FunctionTestBase):
    @parameterized.expand([(11,), (15,)])
    def test_tensor_bounds(self, opset):
        def func(x, low, high):
            return tf.raw_ops.ClipByValue(t=x, clip_value_min=low, clip_value_max=high)

        self.check_function(func, [[None]] * 3, [random(20), random(20), random(20)], opset=opset)

    @parameterized.expand([(np.int32,), (np.int64,)])
    def test_large_integers_before_opset_12(self, dtype):
        x = np.array([2**24 + 1, -5, 2**30 + 7], dtype)
        self.check_function(lambda x: tf.clip_by_value(x, 0, 2**30 + 1) - 2**24, [[3]], [x], opset=11)


if __name__ == "__main__":
    unittest_main()
