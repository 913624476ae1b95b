# SPDX-License-Identifier: Apache-2.0

"""Unit tests for consecutive casts."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, op_types

from tf2onnx import convert


class CastChainTests(FunctionTestBase):
    def test_cast_to_a_narrower_float_is_kept(self):
        x = np.float32([0.5, 2049.0, 1.0004])
        self.check_function(lambda x: tf.cast(tf.cast(x, tf.float16), tf.float32), [[3]], [x])

    def test_cast_to_an_integer_is_kept(self):
        # The model is not run, because onnxruntime 1.20 drops this Cast too.
        function = tf.function(lambda x: tf.cast(tf.cast(x, tf.int32), tf.bool))
        self.assertEqual(["Cast", "Cast"], op_types(convert.from_function(function, [tf.TensorSpec([3])])[0]))


if __name__ == "__main__":
    unittest_main()
