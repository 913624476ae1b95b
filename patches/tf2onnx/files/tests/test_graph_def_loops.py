# SPDX-License-Identifier: Apache-2.0

"""Unit tests for v2 loops in a graph that is built in a session."""

import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random

from tf2onnx import convert


def running_sum(x):
    return tf.scan(tf.add, x, tf.zeros([3]))


class GraphDefLoopTests(FunctionTestBase):
    def test_while_with_tensor_lists(self):
        with tf.Graph().as_default() as graph:
            tf.identity(running_sum(tf.compat.v1.placeholder(tf.float32, [None, 3], "x")), "y")
        model, _ = convert.from_graph_def(graph.as_graph_def(), input_names=["x:0"], output_names=["y:0"])
        self.check_model(model, running_sum, [random(4, 3)], [random(1, 3)])


if __name__ == "__main__":
    unittest_main()
