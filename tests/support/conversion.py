"""Convert with tf2onnx, and compare the result with TensorFlow."""

import onnx
import tensorflow as tf
import tf2onnx

from .arrays import check
from .runtimes import onnxruntime_runner, tvm_runner


def _tvm_runner(model):
    from tvm.relax.frontend.onnx import from_onnx

    return tvm_runner(from_onnx(model))


RUNTIMES = {"onnxruntime": onnxruntime_runner, "tvm": _tvm_runner}


def operators(model):
    """The operators of a model's main graph."""
    return [node.op_type for node in model.graph.node]


def check_converted(model, runtime, reference, *feeds):
    """Assert that a model is valid ONNX, and that it computes `reference` on each feed."""
    onnx.checker.check_model(model, full_check=True)
    check(RUNTIMES[runtime](model), reference, *feeds)


def check_function(function, shapes, runtime, *feeds, opset=None):
    """Convert a function once, for inputs of `shapes`, check the model and return it."""
    signature = [tf.TensorSpec(shape, x.dtype) for shape, x in zip(shapes, feeds[0], strict=True)]
    traced = tf.function(lambda *xs: function(*xs), input_signature=signature, autograph=False)
    model, _ = tf2onnx.convert.from_function(traced, signature, opset=opset)
    check_converted(model, runtime, traced, *feeds)
    return model
