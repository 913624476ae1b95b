# SPDX-License-Identifier: Apache-2.0

"""Unit tests for consecutive casts."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase
from parameterized import parameterized


class CastChainTests(FunctionTestBase):
    @parameterized.expand([(tf.float16, tf.float32), (tf.int32, tf.bool)])
    def test_cast_that_rounds_is_kept(self, middle, last):
        x = np.float32([0.5, 2049.0, 1.0004])
        self.check_function(lambda x: tf.cast(tf.cast(x, middle), last), [[3]], [x])


if __name__ == "__main__":
    unittest_main()
