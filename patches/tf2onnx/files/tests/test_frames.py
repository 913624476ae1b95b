# SPDX-License-Identifier: Apache-2.0

"""Unit tests for loops that are made of Enter, Merge, Switch, NextIteration and Exit nodes."""

import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, op_types, random
from parameterized import parameterized
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from test_tensor_lists import CASES

from tf2onnx import convert


class FrameTests(FunctionTestBase):
    def check_lowered(self, func):
        traced = tf.function(lambda x: func(x), input_signature=[tf.TensorSpec([None, 3, 3], name="x")])
        frozen = convert_variables_to_constants_v2(traced.get_concrete_function(), lower_control_flow=True)
        outputs = [output.name for output in frozen.outputs]
        model, _ = convert.from_graph_def(frozen.graph.as_graph_def(), input_names=["x:0"], output_names=outputs)
        self.check_model(model, traced, [random(2, 3, 3)], [random(5, 3, 3)])
        return model

    @parameterized.expand([(case.__name__, case) for case in CASES])
    def test_lowered_loop_with_lists(self, _, func):
        self.check_lowered(lambda x: func(x[:, 0]))

    def test_lowered_keras_layer_is_fused(self):
        layer = tf.keras.layers.GRU(4, return_sequences=True)
        layer(random(1, 1, 3))
        self.assertIn("GRU", op_types(self.check_lowered(layer)))


if __name__ == "__main__":
    unittest_main()
