"""The TensorFlow models. They use Keras 2, whose layers tf2onnx turns into fused operators."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import tensorflow as tf
import tf2onnx
import tf_keras as keras
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from anyshape.files import replacing

from ..store import Store
from ..workloads import Model, Workload

layers = keras.layers
LEAK = 0.3


def lstm_last(features: int, width: int) -> Callable:
    return layers.LSTM(width)


def lstm(features: int, width: int) -> Callable:
    return layers.LSTM(width, return_sequences=True)


def bidirectional(features: int, width: int) -> Callable:
    return keras.Sequential([layers.Bidirectional(lstm(features, width)) for _ in range(2)])


def gru(features: int, width: int) -> Callable:
    return layers.GRU(width, return_sequences=True, bias_initializer="random_normal")


def leaky_cell(width: int) -> Callable:
    weight = np.random.normal(0, 0.8 * width**-0.5, (width, width)).astype("float32")

    def step(state: tf.Tensor, row: tf.Tensor) -> tf.Tensor:
        return (1 - LEAK) * state + LEAK * tf.tanh(row + state @ weight)

    return lambda x: tf.scan(step, x, tf.zeros([tf.shape(x)[1], width]))


def subsample() -> Callable:
    return lambda x: x[:, ::2, ::2, :]


def clamp() -> Callable:
    return lambda x: tf.clip_by_value(x, 0.0, tf.cast(tf.shape(x)[1], tf.float32) / 10)


def conv1d(features: int, width: int, taps: int, dilation: int) -> Callable:
    options = {"padding": "same", "activation": "relu", "bias_initializer": "random_normal"}
    return layers.Conv1D(width, taps, dilation_rate=dilation, **options)


def _untrained(application: Callable) -> Callable:
    model = application(weights=None, input_shape=(None, None, 3), include_top=False, pooling="avg")
    # With the initial statistics, activations vanish or explode and any result would pass.
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
            layer.gamma.assign(layer.gamma / 2)
    model(tf.random.normal((4, 224, 224, 3)), training=True)
    return keras.Sequential([model, layers.Dense(1000)])


def mobilenet_v2() -> Callable:
    return _untrained(keras.applications.MobileNetV2)


def resnet50() -> Callable:
    return _untrained(keras.applications.ResNet50)


@cache
def _function(model: Model) -> Any:
    keras.utils.set_random_seed(0)
    call = globals()[model.kind](*model.sizes)
    call(tf.zeros([size or 32 for size in model.signature]))
    return tf.function(
        lambda x: call(x), input_signature=[tf.TensorSpec(model.signature, name="x")]
    )


def save_model(store: Store, model: Model, route: str) -> None:
    function = _function(model)
    if route == "native":
        concrete = function.get_concrete_function()
        frozen = convert_variables_to_constants_v2(concrete, lower_control_flow=False)
        proto = frozen.graph.as_graph_def()
    else:
        proto = tf2onnx.convert.from_function(function, function.input_signature, opset=17)[0]
    with replacing(store.model(model, route)) as draft:
        draft.write_bytes(proto.SerializeToString())


def expected(store: Store, workload: Workload) -> list[np.ndarray]:
    return [_function(workload.model)(*workload.inputs()).numpy()]
