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


class GateReader(CellMatcher):
    def match(self, new_h):
        return iter([])


class RnnCellTests(Tf2OnnxBackendTestBase):
    def test_gate_is_an_affine_function_of_the_input_and_the_state(self):
        layer = tf.keras.layers.SimpleRNN(4, bias_initializer="normal")
        layer(tf.zeros([1, 1, 3]))
        loop = only_loop(layer)
        (gate,) = filter(None, (GateReader(loop).gate(loop.result(variable)) for variable in loop.variables))
        self.assertEqual("Tanh", gate.activation)
        terms = {key and loop.producer(key).type: value for key, value in gate.argument.items()}
        for key, weight in zip(["TensorListGetItem", "Placeholder", None], layer.get_weights(), strict=True):
            np.testing.assert_array_equal(weight, terms[key])
        self.assertEqual({5}, set(map(loop.key, loop.limits())))


if __name__ == "__main__":
    unittest_main()
