# SPDX-License-Identifier: Apache-2.0

"""Unit tests for the TensorArrays of TF1 control flow."""

import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random
from parameterized import parameterized
from test_tensor_lists import CASES, reads_what_it_wrote, stops_early

from tf2onnx import convert

# A TF1 array must have each of its elements written exactly once.
TF2_ONLY = [reads_what_it_wrote, stops_early]


class TensorArrayTests(FunctionTestBase):
    @parameterized.expand([(case.__name__, case) for case in CASES if case not in TF2_ONLY])
    def test_array(self, _, func):
        tf.compat.v1.disable_control_flow_v2()
        self.addCleanup(tf.compat.v1.enable_control_flow_v2)
        with tf.Graph().as_default() as graph:
            x = tf.compat.v1.placeholder(tf.float32, [None, 3], "x")
            outputs = [tf.identity(y).name for y in tf.nest.flatten(tf.autograph.to_graph(func)(x))]
        model, _ = convert.from_graph_def(graph.as_graph_def(), input_names=["x:0"], output_names=outputs)
        with tf.compat.v1.Session(graph=graph) as runtime:
            self.check_model(model, lambda value: runtime.run(outputs, {x: value}), [random(2, 3)], [random(5, 3)])


if __name__ == "__main__":
    unittest_main()
