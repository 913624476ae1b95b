# SPDX-License-Identifier: Apache-2.0

"""Unit tests for from_keras and --keras with Keras 3."""

import os
import unittest

import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random

from tf2onnx import convert, tf_loader

keras = tf.keras


def two_inputs():
    inputs = {"b": keras.Input((2,), name="b"), "a": keras.Input((3,), name="a")}
    total = keras.layers.Concatenate(name="joined")([inputs["a"], inputs["b"]])
    return keras.Model(inputs, [keras.layers.Dense(2, name="scores")(total), total])


@unittest.skipUnless(hasattr(keras, "ops"), "needs Keras 3")
class Keras3ModelTests(FunctionTestBase):
    def save(self, model):
        os.makedirs(self.test_data_directory)
        path = os.path.join(self.test_data_directory, "model.keras")
        model.save(path)
        return path

    def test_sequential(self):
        model = keras.Sequential([keras.Input((5,), name="x"), keras.layers.Dense(3, name="scores")])
        for signature, name in [(None, "x"), ([tf.TensorSpec((None, 5), name="features")], "features")]:
            onnx_model, _ = convert.from_keras(model, signature)
            self.check_model(onnx_model, model, [random(1, 5)], [random(4, 5)])
            self.assertEqual([name, "scores"], [onnx_model.graph.input[0].name, onnx_model.graph.output[0].name])

    def test_reloaded_sequential(self):
        model = keras.Sequential([keras.layers.Dense(3), keras.layers.Dropout(0.5)])
        model.build((None, 5))
        self.check_model(convert.from_keras(keras.models.load_model(self.save(model)))[0], model, [random(4, 5)])

    def test_several_inputs_and_outputs(self):
        model = two_inputs()
        onnx_model, _ = convert.from_keras(model)
        self.check_model(onnx_model, lambda a, b: model({"a": a, "b": b}), [random(4, 3), random(4, 2)])
        self.assertEqual(["scores", "joined"], [output.name for output in onnx_model.graph.output])

    def test_file_with_several_inputs(self):
        model = two_inputs()
        graph_def, inputs, outputs = tf_loader.from_keras(self.save(model), None, None)
        onnx_model, _ = convert.from_graph_def(graph_def, input_names=inputs, output_names=outputs)
        self.check_model(onnx_model, lambda a, b: model({"a": a, "b": b}), [random(4, 3), random(4, 2)])


if __name__ == "__main__":
    unittest_main()
