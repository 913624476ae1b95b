# SPDX-License-Identifier: Apache-2.0

"""Unit tests for tf_nodes."""

import numpy as np
import tensorflow as tf
from backend_test_base import Tf2OnnxBackendTestBase
from common import unittest_main

from tf2onnx import tf_nodes
from tf2onnx.tfonnx import graphs_from_tf


def read(function):
    with tf.Graph().as_default() as graph:
        outputs = [y.name for y in function(tf.compat.v1.placeholder(tf.float32, [None, None, 3], "x"))]
    return graphs_from_tf(graph, ["x:0"], outputs)[0], outputs


class TfNodesTests(Tf2OnnxBackendTestBase):
    def test_numpy_index(self):
        graph, (y,) = read(lambda x: [tf.identity(x[..., None, 1::-2, -1])])
        self.assertEqual(np.s_[..., None, 1::-2, -1], tf_nodes.numpy_index(tf_nodes.producer(graph, y)))

    def test_size_is_followed_through_a_transpose(self):
        graph, (size,) = read(lambda x: [tf.shape(tf.transpose(x, [1, 0, 2]))[0]])
        self.assertEqual(tf_nodes.size_of(graph, "x:0", 1), tf_nodes.scalar(graph, size))
        self.assertNotEqual(tf_nodes.size_of(graph, "x:0", 0), tf_nodes.scalar(graph, size))


if __name__ == "__main__":
    unittest_main()
