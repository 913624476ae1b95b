# SPDX-License-Identifier: Apache-2.0

"""Unit tests for recognising a recurrent cell."""

import numpy as np
import tensorflow as tf
from backend_test_base import Tf2OnnxBackendTestBase
from common import unittest_main

from tf2onnx import tf_loader
from tf2onnx.program import Program
from tf2onnx.rewriter.rnn_cells import CellMatcher
from tf2onnx.tfonnx import graphs_from_tf
from tf2onnx.while_loop import while_loops


def only_loop(function):
    traced = tf.function(lambda x: function(x)).get_concrete_function(tf.TensorSpec([2, 5, 3]))
    frozen = tf_loader.from_function(traced, ["x:0"], ["Identity:0"])
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(frozen, name="")
        (loop,) = while_loops(Program(*graphs_from_tf(graph, ["x:0"], ["Identity:0"])))
    return loop


class RnnCellTests(Tf2OnnxBackendTestBase):
    def test_gru_weights_are_in_the_order_of_onnx(self):
        layer = tf.keras.layers.GRU(4, bias_initializer="normal")
        layer(tf.zeros([1, 1, 3]))
        loop = only_loop(layer)
        (cell,) = filter(None, (CellMatcher(loop).match(loop.result(variable)) for variable in loop.variables))
        kernel, recurrent_kernel, biases = layer.get_weights()
        self.assertEqual({"activations": ["Sigmoid", "Tanh"], "linear_before_reset": 1, "hidden_size": 4}, cell.attr)
        np.testing.assert_array_equal(kernel.T, cell.weights[0])
        np.testing.assert_array_equal(recurrent_kernel.T, cell.weights[1])
        np.testing.assert_array_equal(biases[1, 8:], cell.weights[2][20:])
        self.assertEqual({5}, set(map(loop.key, loop.limits())))


if __name__ == "__main__":
    unittest_main()
