# SPDX-License-Identifier: Apache-2.0

"""Unit tests for CudnnRNNV3."""

from unittest import mock

import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random
from parameterized import parameterized

from tf2onnx import convert


class CudnnRnnV3Tests(FunctionTestBase):
    @parameterized.expand([("LSTM", False), ("LSTM", True), ("GRU", False), ("GRU", True)])
    def test_layer_traced_for_a_gpu(self, kind, backwards):
        if not hasattr(tf.keras, "ops") or not tf.sysconfig.get_build_info()["is_cuda_build"]:
            self.skipTest("needs Keras 3, and a build for which it orders the gates as cuDNN does")
        layer = getattr(tf.keras.layers, kind)(
            4, return_sequences=True, return_state=True, go_backwards=backwards, bias_initializer="normal"
        )
        layer(random(1, 1, 3))
        signature = [tf.TensorSpec([None, None, 3])]
        function = tf.function(lambda x: layer(x), input_signature=signature)
        with mock.patch("keras.src.backend.tensorflow.rnn._is_gpu_available", return_value=True):
            self.assertIn("CudnnRNNV3", [op.type for op in function.get_concrete_function().graph.get_operations()])
        self.check_model(convert.from_function(function, signature)[0], layer, [random(2, 5, 3)], [random(3, 1, 3)])


if __name__ == "__main__":
    unittest_main()
