"""StridedSlice on `[None, None, None, 3]`, the input of TensorFlow's object detectors."""

import pytest
import tensorflow as tf
import tf2onnx

from support import check, ramp
from support.routes import every_route, native_runner, onnx_runner

SLICES = {
    "every other pixel": lambda x: x[:, ::2, ::2, :],
    "last row": lambda x: x[:, -1],
    "mirrored": lambda x: x[..., ::-1, :],
    "centre": lambda x: x[:, 1:-1, tf.newaxis, 1 : tf.shape(x)[2] // 2],
}


def runner(route, function):
    signature = [tf.TensorSpec([None, None, None, 3])]
    traced = tf.function(function, input_signature=signature, autograph=False)
    if route == "native":
        return native_runner(traced.get_concrete_function().graph.as_graph_def())
    return onnx_runner(route, tf2onnx.convert.from_function(traced, signature)[0])


@every_route
def test_as_reported(route):
    function = SLICES["every other pixel"]
    check(runner(route, function), function, [ramp(8, 20, 20, 3)])


@every_route
@pytest.mark.parametrize("name", SLICES)
def test_unknown_dims(route, name):
    sizes = (8, 20, 20), (1, 1, 1), (3, 7, 5), (2, 33, 130), (0, 3, 3)
    feeds = [[ramp(*size, 3)] for size in sizes]
    check(runner(route, SLICES[name]), lambda x: SLICES[name](tf.constant(x)), *feeds)
