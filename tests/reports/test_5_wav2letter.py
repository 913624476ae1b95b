"""wav2letter's dilated convolution, whose paddings and crops are computed from the length."""

import functools

import pytest
import tensorflow as tf

from support import check, noise
from support.routes import (
    convert_graph,
    every_route,
    freeze,
    native_runner,
    onnx_runner,
    session_runner,
)

INPUTS, OUTPUTS = ["features"], ["activations"]
TAPS, CHANNELS, FILTERS = 29, 6, 7


@functools.cache
def block(batch, dtype):
    v1 = tf.compat.v1
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(dtype, (batch, None, CHANNELS), "features")
        kernel = v1.Variable(noise(TAPS, CHANNELS, FILTERS, dtype=dtype) / TAPS)
        paddings, crops = tf.required_space_to_batch_paddings(
            tf.shape(x)[1:2], [2], base_paddings=[[TAPS - 1, TAPS - 1]]
        )
        phases = tf.space_to_batch(x, [2], tf.identity(paddings))
        filtered = tf.nn.conv1d(phases, kernel, 1, "VALID")
        tf.nn.relu(tf.batch_to_space(filtered, [2], tf.identity(crops)), "activations")
    return freeze(graph, OUTPUTS)


def check_block(route, batch, dtype, sizes, opset=15):
    graph_def = block(batch, dtype)
    if route == "native":
        run = native_runner(graph_def)
    else:
        model = convert_graph(graph_def, INPUTS, OUTPUTS, opset)
        operators = [node.op_type for node in model.graph.node]
        assert operators.count("Conv") == 1
        assert not {"Pad", "Shape"} & set(operators)
        run = onnx_runner(route, model)
    feeds = [[noise(*size, CHANNELS, dtype=dtype)] for size in sizes]
    check(run, session_runner(graph_def, INPUTS, OUTPUTS), *feeds)


@every_route
def test_as_reported(route):
    check_block(route, 64, "float16", [(64, 50), (64, 33)])


@every_route
def test_unknown_dims(route):
    check_block(route, None, "float32", [(1, 1), (2, 8), (3, 57), (1, 501)])


@pytest.mark.parametrize("route", ["tf2onnx", "tf2onnx+tvm"])
@pytest.mark.parametrize("opset", [9, 10, 11, 18])
def test_folds_at_every_opset(route, opset):
    check_block(route, None, "float32", [(2, 8), (3, 57)], opset)
