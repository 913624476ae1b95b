"""Compare Keras 2 and Keras 3 models with what `from_tensorflow` makes of them."""

import importlib

import numpy as np
import tensorflow as tf

from tvm.relax.frontend.tensorflow import from_tensorflow

from .arrays import check
from .runtimes import tvm_runner

PACKAGES = ["keras", "tf_keras"]


def fresh_keras(package):
    """The package, with its names and its random numbers reset."""
    keras = importlib.import_module(package)
    keras.backend.clear_session()
    keras.utils.set_random_seed(0)
    return keras


def disturb(model):
    """Move the vectors off their initial zeros and ones, which would hide a mix-up."""
    rng = np.random.default_rng(0)
    for weight in model.weights:
        if len(weight.shape) == 1 and "float" in str(weight.dtype):
            weight.assign(weight + rng.uniform(0, 0.2, weight.shape).astype("float32"))


def reference(model):
    """The model as a function of arrays."""
    infer = tf.function(lambda *xs: model(list(xs) if xs[1:] else xs[0], training=False))
    return lambda *arrays: infer(*map(tf.constant, arrays))


def save(model, folder):
    """Write a SavedModel in the way that the model's version of Keras recommends."""
    if type(model).__module__.startswith("tf_keras"):
        model.save(str(folder))
    else:
        model.export(str(folder), verbose=False)
    return folder


def check_saved_model(model, folder, *feeds):
    """Save a model, compile that once, and compare it with the model on each feed."""
    check(tvm_runner(from_tensorflow(save(model, folder))), reference(model), *feeds)
