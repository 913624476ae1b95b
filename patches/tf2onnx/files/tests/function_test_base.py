# SPDX-License-Identifier: Apache-2.0

"""Base for tests that convert a function once and run it on several inputs."""

import numpy as np
import onnx
import onnxruntime
import tensorflow as tf
from backend_test_base import Tf2OnnxBackendTestBase

from tf2onnx import convert, utils


def random(*shape, dtype=np.float32):
    scale = 1 if np.issubdtype(dtype, np.floating) else 40
    return np.asarray(np.random.standard_normal(shape) * scale).astype(dtype)


def op_types(model):
    """The operators of a model, including those of its subgraphs."""
    return [node.op_type for graph in utils.get_subgraphs_from_onnx(model) for node in graph.node]


class FunctionTestBase(Tf2OnnxBackendTestBase):
    def check_function(self, function, shapes, *feeds, opset=None):
        """Convert `function` for inputs of `shapes`, and compare it with TensorFlow on each list of inputs."""
        signature = [tf.TensorSpec(shape, np.asarray(x).dtype) for shape, x in zip(shapes, feeds[0])]
        traced = tf.function(lambda *inputs: function(*inputs), input_signature=signature)
        model, _ = convert.from_function(traced, signature, opset=opset or self.config.opset)
        self.check_model(model, traced, *feeds)
        return model

    def check_model(self, model, reference, *feeds):
        if all(info.type.tensor_type.HasField("shape") for info in [*model.graph.input, *model.graph.output]):
            onnx.checker.check_model(model, full_check=True)
        runtime = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
        for feed in feeds:
            self.assertEqual(len(runtime.get_inputs()), len(feed))
            expected = [np.asarray(y) for y in tf.nest.flatten(reference(*feed))]
            actual = runtime.run(None, {info.name: np.asarray(x) for info, x in zip(runtime.get_inputs(), feed)})
            self.assertEqual(len(expected), len(actual))
            tolerance = 2e-2 if expected[0].dtype == np.float16 else 1e-4
            self.assert_results_equal(expected, actual, rtol=tolerance, atol=tolerance)
