"""The three routes from a TensorFlow graph to a running model."""

import onnx
import pytest
import tensorflow as tf
import tf2onnx

from .arrays import flatten
from .runtimes import onnxruntime_runner, tvm_runner

every_route = pytest.mark.parametrize("route", ["native", "tf2onnx", "tf2onnx+tvm"])


def onnx_runner(route, model):
    """Run tf2onnx's output, which must be valid, in the route's runtime."""
    onnx.checker.check_model(model, full_check=True)
    if route == "tf2onnx":
        return onnxruntime_runner(model)
    from tvm.relax.frontend.onnx import from_onnx

    return tvm_runner(from_onnx(model))


def native_runner(model, *arguments, target=None):
    # The stock release has no such module, and its other routes must still be tried.
    from tvm.relax.frontend.tensorflow import from_tensorflow

    return tvm_runner(from_tensorflow(model, *arguments), target)


def convert_graph(graph_def, inputs, outputs, opset=15):
    """Convert with tf2onnx. The names are those of nodes."""
    tensors = [[f"{name}:0" for name in names] for names in (inputs, outputs)]
    return tf2onnx.convert.from_graph_def(
        graph_def, input_names=tensors[0], output_names=tensors[1], opset=opset
    )[0]


def session_runner(graph_def, inputs, outputs):
    """Run a frozen graph in TensorFlow."""
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
    run = tf.compat.v1.Session(graph=graph).make_callable(
        [f"{name}:0" for name in outputs], [f"{name}:0" for name in inputs]
    )
    return lambda *arrays: flatten(run(*arrays))


def freeze(graph, outputs):
    """Initialize a TF1 graph's variables, and turn them into constants."""
    v1 = tf.compat.v1
    with graph.as_default(), v1.Session() as session:
        session.run(v1.global_variables_initializer())
        return v1.graph_util.convert_variables_to_constants(session, graph.as_graph_def(), outputs)
