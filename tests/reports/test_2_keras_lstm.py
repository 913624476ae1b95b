"""A Keras LSTM in a SavedModel, which takes its last step with `x[-1]` on unknown dims."""

import pytest
import tensorflow as tf
import tf2onnx
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from support import check, noise
from support.routes import convert_graph, every_route, native_runner, onnx_runner

every_keras = pytest.mark.parametrize("keras", [pytest.param(2, marks=pytest.mark.keras2), 3])


def lstm(steps):
    tf.keras.backend.clear_session()
    tf.keras.utils.set_random_seed(0)
    layers = tf.keras.layers
    return tf.keras.Sequential([layers.InputLayer((steps, 512)), layers.LSTM(512)])


@every_route
@every_keras
def test_as_reported(route, keras, tmp_path):
    model = lstm(1)
    tf.saved_model.save(model, tmp_path)
    loaded = tf.saved_model.load(tmp_path)
    signature = loaded.signatures["serving_default"]
    frozen = convert_variables_to_constants_v2(signature, lower_control_flow=False)
    graph_def, name = frozen.graph.as_graph_def(), {2: "input_1", 3: "inputs"}[keras]
    if route == "native":
        run = native_runner(graph_def, {name: (1, 1, 512)})
    else:
        run = onnx_runner(route, convert_graph(graph_def, [name], [frozen.outputs[0].op.name]))
    check(run, model, [noise(1, 1, 512)])


@every_route
@every_keras
def test_unknown_dims(route, keras, tmp_path):
    model = lstm(None)
    if route == "native":
        tf.saved_model.save(model, tmp_path)
        run = native_runner(tmp_path)
    else:
        run = onnx_runner(route, tf2onnx.convert.from_keras(model)[0])
    sizes = (1, 1), (3, 7), (17, 2), (1, 5000)
    reference = tf.function(model, input_signature=[tf.TensorSpec((None, None, 512))])
    check(run, reference, *([noise(*size, 512)] for size in sizes))
