"""TF1's dynamic_rnn, with both kinds of control flow."""

import numpy as np
import pytest
import tensorflow as tf
import tf2onnx
from tf_keras.src.layers.rnn import legacy_cells as cells

from support import noise
from support.conversion import check_converted, operators

v1 = tf.compat.v1
CELLS = {
    "lstm": ("LSTM", lambda: cells.LSTMCell(4, forget_bias=0.5)),
    "relu lstm": ("LSTM", lambda: cells.LSTMCell(4, activation=tf.nn.relu)),
    "lstm with one state": ("LSTM", lambda: cells.BasicLSTMCell(4, state_is_tuple=False)),
    "gru": ("GRU", lambda: cells.GRUCell(4)),
    "peepholes": (None, lambda: cells.LSTMCell(4, use_peepholes=True)),
    "stack": (None, lambda: cells.MultiRNNCell([cells.LSTMCell(4), cells.LSTMCell(4)])),
}


@pytest.fixture(params=["v1", "v2"])
def control_flow(request):
    if request.param == "v1":
        v1.disable_control_flow_v2()
    yield request.param
    v1.enable_control_flow_v2()


def check_rnn(build, runtime, dtype="float32"):
    with tf.Graph().as_default() as graph, v1.Session() as running:
        v1.set_random_seed(0)
        inputs = v1.placeholder(dtype, [None, None, 4], "x"), v1.placeholder("int32", [None], "n")
        outputs = [tf.identity(y) for y in tf.nest.flatten(build(*inputs))]
        running.run(v1.global_variables_initializer())
        names = [y.op.name for y in outputs]
        frozen = v1.graph_util.convert_variables_to_constants(running, graph.as_graph_def(), names)
        model, _ = tf2onnx.convert.from_graph_def(
            frozen, input_names=["x:0", "n:0"], output_names=[y.name for y in outputs]
        )
        check_converted(
            model,
            runtime,
            lambda *feed: running.run(outputs, dict(zip(inputs, feed, strict=True))),
            [noise(3, 5, 4, dtype=dtype), np.int32([2, 0, 5])],
            [noise(2, 6, 4, dtype=dtype), np.int32([3, 1])],
        )
    return model


def unroll(cell, x, lengths):
    """Start from a state that is not zero, and use that state again afterwards."""
    state = cell.zero_state(tf.shape(x)[0], x.dtype)
    state = tf.nest.map_structure(lambda zeros: zeros + tf.cumsum(zeros + x[:, 0, :1], 1), state)
    return v1.nn.dynamic_rnn(cell, x, lengths, initial_state=state), state


@pytest.mark.parametrize("name", CELLS)
def test_cell(name, control_flow, runtime):
    fused, make_cell = CELLS[name]
    model = check_rnn(lambda x, lengths: unroll(make_cell(), x, lengths), runtime)
    if fused and control_flow == "v2":
        assert fused in operators(model)


@pytest.mark.usefixtures("control_flow")
@pytest.mark.parametrize("name", ["lstm", "gru"])
def test_float64(name, runtime):
    check_rnn(lambda x, lengths: unroll(CELLS[name][1](), x, lengths), runtime, "float64")


@pytest.mark.parametrize("name", ["lstm", "gru"])
def test_both_directions_are_one_node(name, control_flow, runtime):
    fused, make_cell = CELLS[name]

    def build(x, lengths):
        return v1.nn.bidirectional_dynamic_rnn(make_cell(), make_cell(), x, lengths, dtype=x.dtype)

    model = check_rnn(build, runtime)
    assert control_flow == "v1" or operators(model).count(fused) == 1
