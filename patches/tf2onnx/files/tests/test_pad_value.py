# SPDX-License-Identifier: Apache-2.0

"""Unit tests for the value of PadV2."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random
from parameterized import parameterized


class PadValueTests(FunctionTestBase):
    @parameterized.expand([(np.float16,), (np.int8,), (np.bool_,)])
    def test_type_that_is_padded_as_float(self, dtype):
        self.check_function(lambda x: tf.pad(x, [[1, 2]], constant_values=dtype(3)), [[None]], [random(4, dtype=dtype)])


if __name__ == "__main__":
    unittest_main()
