"""Whole Keras 2 and Keras 3 models, through each of tf2onnx's entry points and in both runtimes."""

import sys

import numpy as np
import onnx
import pytest
import tensorflow as tf
import tf2onnx

from support import noise
from support.conversion import RUNTIMES, check_converted
from support.keras_models import PACKAGES, disturb, fresh_keras, reference

SEQUENCES = [noise(2, 5, 3)], [noise(3, 12, 3)]
# Padded after, padded before, and with holes.
TOKENS = [np.int32([[3, 1, 4, 0, 0], [0, 0, 2, 6, 5], [1, 0, 7, 0, 2]])], [np.int32([[0, 5, 1]])]
IMAGES = [noise(1, 32, 32, 3)], [noise(2, 45, 37, 3)]


def recurrent(keras, x):
    for cell in (keras.layers.LSTM, keras.layers.GRU, keras.layers.SimpleRNN):
        x = keras.layers.Bidirectional(cell(4, return_sequences=True))(x)
        x, *states = cell(3, return_sequences=True, return_state=True, go_backwards=True)(x)
    return keras.layers.Concatenate()([keras.layers.LSTM(2)(x), *states])


def masked(keras, tokens):
    return recurrent(keras, keras.layers.Embedding(8, 3, mask_zero=True)(tokens))


def conv_lstm(keras, x):
    return keras.layers.ConvLSTM1D(4, 2, padding="same")(keras.layers.Reshape([-1, 3, 1])(x))


def dilated(keras, x):
    for rate, padding in [(2, "causal"), (4, "same"), (3, "valid")]:
        x = keras.layers.Conv1D(4, 2, dilation_rate=rate, padding=padding, activation="relu")(x)
    return x


def crnn(keras, x):
    x = keras.layers.BatchNormalization()(keras.layers.Conv2D(4, 3, padding="same")(x))
    x = keras.layers.Reshape([-1, 4])(keras.layers.MaxPooling2D(8)(x))
    return keras.layers.Dense(7, "softmax")(keras.layers.Bidirectional(keras.layers.GRU(5))(x))


def transformer(keras, tokens):
    x = keras.layers.Embedding(8, 8)(tokens)
    x += keras.layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True)
    return keras.layers.Dense(16, "gelu")(keras.layers.LayerNormalization()(x))


def mobilenet(keras, x):
    return keras.applications.MobileNetV2([None, None, 3], include_top=False, weights=None)(x)


def resnet(keras, x):
    return keras.applications.ResNet50(include_top=False, weights=None)(x / 10)


FEEDS = {
    recurrent: SEQUENCES,
    masked: TOKENS,
    conv_lstm: SEQUENCES,
    dilated: SEQUENCES,
    crnn: IMAGES,
    transformer: TOKENS,
    mobilenet: IMAGES,
    resnet: IMAGES,
}


def from_command_line(source, folder, monkeypatch):
    output = str(folder / "model.onnx")
    monkeypatch.setattr(sys, "argv", ["convert", *map(str, source), "--output", output])
    tf2onnx.convert.main()
    return onnx.load(output)


@pytest.mark.slow
@pytest.mark.parametrize("route", ["from_keras", "from_function", "command line"])
@pytest.mark.parametrize("package", PACKAGES)
@pytest.mark.parametrize("body", FEEDS)
def test_model(body, package, route, tmp_path, monkeypatch):
    keras, ((sample,), _) = fresh_keras(package), FEEDS[body]
    shape = [None] if sample.ndim == 2 else [None] * (sample.ndim - 2) + [3]
    x = keras.Input(shape, dtype=sample.dtype.name)
    model = keras.Model(x, body(keras, x))
    disturb(model)
    if route == "from_keras":
        converted, _ = tf2onnx.convert.from_keras(model)
    elif route == "from_function":
        signature = [tf.TensorSpec([None, *shape], sample.dtype)]
        converted, _ = tf2onnx.convert.from_function(tf.function(lambda x: model(x)), signature)
    else:
        model.export(str(tmp_path / "saved"))
        converted = from_command_line(["--saved-model", tmp_path / "saved"], tmp_path, monkeypatch)
    for runtime in RUNTIMES:
        check_converted(converted, runtime, reference(model), *FEEDS[body])


def test_keras_file_on_the_command_line(tmp_path, monkeypatch):
    keras = fresh_keras("keras")
    model = keras.Sequential([keras.Input([None, 3]), keras.layers.GRU(4), keras.layers.Dense(2)])
    model.save(tmp_path / "my model.keras")
    converted = from_command_line(["--keras", tmp_path / "my model.keras"], tmp_path, monkeypatch)
    check_converted(converted, "onnxruntime", reference(model), *SEQUENCES)


def test_dilated_block_from_a_checkpoint(runtime, tmp_path, monkeypatch):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as running:
        x = v1.placeholder("float16", [2, None, 3], "x")
        kernel = v1.Variable(noise(5, 3, 4, dtype="float16") / 4)
        y = tf.identity(tf.nn.convolution(x, kernel, padding="SAME", dilations=2), "y")
        running.run(v1.global_variables_initializer())
        checkpoint = v1.train.Saver().save(running, str(tmp_path / "model"))
        expected = {n: running.run(y, {x: noise(2, n, 3, dtype="float16")}) for n in (7, 12)}
    source = ["--checkpoint", f"{checkpoint}.meta", "--inputs", "x:0", "--outputs", "y:0"]
    converted = from_command_line([*source, "--opset", 9], tmp_path, monkeypatch)
    assert not {"Pad", "Shape"} & {node.op_type for node in converted.graph.node}
    feeds = [[noise(2, n, 3, dtype="float16")] for n in expected]
    check_converted(converted, runtime, lambda x: expected[x.shape[1]], *feeds)
