"""Keras models over sequences, from a SavedModel: compiled once, and right at two sizes."""

import numpy as np
import pytest
import tensorflow as tf

from support import check, noise, tvm_runner
from support.keras_models import check_saved_model, disturb, fresh_keras, reference
from tvm.relax.frontend.tensorflow import from_tensorflow

SEQUENCES = [noise(2, 5, 3)], [noise(3, 12, 3)]
# Padded after, padded before, with holes, and all padding.
TOKENS = np.int32([[3, 1, 4, 0, 0], [0, 0, 2, 6, 5], [1, 0, 7, 0, 2], [0, 0, 0, 0, 0]])
MASKED = [TOKENS], [np.tile(TOKENS[1:3], 3)]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


cells = pytest.mark.parametrize("cell", ["LSTM", slow("GRU"), slow("SimpleRNN")])


def build(keras, shape, function, dtype="float32"):
    x = keras.Input(shape, dtype=dtype)
    model = keras.Model(x, function(x))
    disturb(model)
    return model


@pytest.mark.slow
@cells
def test_stacked_bidirectional_and_backwards(keras, cell, tmp_path):
    layer = getattr(keras.layers, cell)

    def function(x):
        y = keras.layers.Bidirectional(layer(4, return_sequences=True))(x)
        y = layer(5, return_sequences=True, go_backwards=True)(y)
        return [y, *layer(2, return_state=True)(y)]

    check_saved_model(build(keras, [None, 3], function), tmp_path, *SEQUENCES)


@cells
def test_masks(keras, cell, tmp_path):
    layer = getattr(keras.layers, cell)

    def function(x):
        embedded = keras.layers.Embedding(8, 3, mask_zero=True)(x)
        return layer(4, return_sequences=True, return_state=True)(embedded)

    check_saved_model(build(keras, [None], function, "int32"), tmp_path, *MASKED)


@pytest.mark.slow
@cells
def test_masks_in_both_directions(keras, cell, tmp_path):
    layer = getattr(keras.layers, cell)

    def function(x):
        y = keras.layers.Embedding(8, 3, mask_zero=True)(x)
        y = keras.layers.Bidirectional(layer(4, return_sequences=True))(y)
        return [y, layer(2, go_backwards=True)(y)]

    check_saved_model(build(keras, [None], function, "int32"), tmp_path, *MASKED)


@pytest.mark.parametrize("cell", ["LSTM", "GRU"])
@pytest.mark.parametrize("masked", [slow(False), True])
def test_a_model_saved_on_a_gpu_host(cell, masked, monkeypatch):
    keras = fresh_keras("keras")

    def function(x):
        embedded = keras.layers.Embedding(8, 3, mask_zero=masked)(x)
        layer = getattr(keras.layers, cell)(4, return_sequences=True, return_state=True)
        return keras.layers.Bidirectional(layer)(embedded)

    model = build(keras, [None], function, "int32")
    with monkeypatch.context() as gpu_host:
        gpu_host.setattr("keras.src.backend.tensorflow.rnn._is_gpu_available", lambda: True)
        cuda = {"is_cuda_build": True, "is_rocm_build": False}
        gpu_host.setattr(tf.sysconfig, "get_build_info", lambda: cuda)
        traced = tf.function(model).get_concrete_function(tf.TensorSpec([None, None], "int32"))
    assert "CudnnRNNV3" in {node.type for node in traced.graph.get_operations()}
    feeds = [np.int32([[3, 1, 4, 0, 0], [2, 6, 5, 3, 5]])], [np.int32([[7, 0]])]
    check(tvm_runner(from_tensorflow(traced)), reference(model), *feeds)


@pytest.mark.slow
def test_conv_lstm(keras, tmp_path):
    layer = keras.layers.ConvLSTM1D(4, 3, padding="same", return_sequences=True)
    model = build(keras, [None, 6, 2], layer)
    check_saved_model(model, tmp_path, [noise(2, 3, 6, 2)], [noise(1, 8, 6, 2)])


def test_dilated_convolutions(keras, tmp_path):
    def function(x):
        for rate, padding in [(1, "causal"), (2, "causal"), (4, "same"), (2, "valid")]:
            x = keras.layers.Conv1D(4, 2, dilation_rate=rate, padding=padding, activation="relu")(x)
        return x

    check_saved_model(build(keras, [None, 3], function), tmp_path, *SEQUENCES)


@pytest.mark.slow
def test_crnn(keras, tmp_path):
    def function(x):
        layers = keras.layers
        y = layers.Conv2D(4, 3, padding="same", activation="relu")(x)
        y = layers.MaxPooling2D()(layers.BatchNormalization()(y))
        y = layers.Dense(6)(layers.Reshape([-1, 16])(y))
        y = layers.Bidirectional(layers.LSTM(5, return_sequences=True))(y)
        return layers.Dense(7, "softmax")(y)

    model = build(keras, [None, 8, 1], function)
    check_saved_model(model, tmp_path, [noise(2, 10, 8, 1)], [noise(1, 23, 8, 1)])


def test_transformer_block_with_a_causal_mask(keras, tmp_path):
    def function(tokens):
        layers = keras.layers
        x = layers.Embedding(8, 8, mask_zero=True)(tokens)
        attended = layers.MultiHeadAttention(2, 4, dropout=0.1)(x, x, use_causal_mask=True)
        x = layers.LayerNormalization()(layers.Add()([x, attended]))
        y = layers.Dense(8)(layers.Dense(16, "gelu")(x))
        return layers.LayerNormalization()(layers.Add()([x, y]))

    model = build(keras, [None], function, "int32")
    check_saved_model(model, tmp_path, [TOKENS[::2]], [np.tile(TOKENS[:1], 3)])
