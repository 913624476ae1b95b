"""Whole vision and audio models, from a SavedModel: compiled once, and right at two sizes."""

import numpy as np
import pytest
import tensorflow as tf

from support import check, noise, tvm_runner
from support.keras_models import check_saved_model, save
from tests.published import from_wheel
from tvm.relax.frontend.tensorflow import from_tensorflow

pytestmark = pytest.mark.slow

FAMILIES = """ConvNeXtTiny DenseNet121 EfficientNetB0 EfficientNetV2B0
MobileNet MobileNetV2 MobileNetV3Small RegNetY002 ResNet50 ResNet50V2 ResNetRS50 VGG16
Xception""".split()


def calibrate(keras, model):
    """Give the untrained model statistics and offsets with which a comparison means something.

    With the initial ones its activations vanish, or it amplifies rounding errors a hundredfold.
    """
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
            layer.beta.assign(layer.beta + 1.5)
    model(noise(4, 128, 128, 3), training=True)


def application(keras, family, side=None):
    if not hasattr(keras.applications, family):
        pytest.skip(f"{keras.__name__} has no {family}")
    options = {"input_shape": (side, side, 3), "include_top": False, "pooling": "avg"}
    model = getattr(keras.applications, family)(weights=None, **options)
    calibrate(keras, model)
    assert np.ptp(model(noise(2, 128, 128, 3)), 0).max() > 0
    return model


@pytest.mark.parametrize("family", FAMILIES)
def test_application_with_unknown_image_size(keras, family, tmp_path):
    feeds = [noise(2, 96, 96, 3)], [noise(1, 107, 130, 3)]
    check_saved_model(application(keras, family), tmp_path, *feeds)


@pytest.mark.parametrize("family", ["InceptionResNetV2", "InceptionV3"])
def test_inception_against_float64(keras, family, tmp_path):
    """TensorFlow's own rounding errors in float32 would use up the tolerance."""

    def widen(layer):
        return type(layer).from_config(layer.get_config() | {"dtype": "float64"})

    model = application(keras, family)
    exact = keras.models.clone_model(model, keras.Input((None, None, 3), dtype="float64"), widen)
    exact.set_weights(model.get_weights())
    run = tvm_runner(from_tensorflow(save(model, tmp_path)))
    feeds = [noise(2, 139, 139, 3)], [noise(1, 150, 173, 3)]
    check(run, lambda x: np.float32(exact(np.float64(x))), *feeds)


def test_nasnet_whose_layers_depend_on_the_image_size(keras, tmp_path):
    feeds = [noise(2, 128, 128, 3)], [noise(1, 128, 128, 3)]
    check_saved_model(application(keras, "NASNetMobile", 128), tmp_path, *feeds)


def test_basic_pitch():
    folder = "basic_pitch/saved_models/icassp_2022/nmp"
    parts = "variables/variables.index", "variables/variables.data-00000-of-00001", "saved_model.pb"
    path = [from_wheel("basic-pitch==0.4.0", f"{folder}/{part}") for part in parts][-1].parent
    loaded = tf.saved_model.load(path)
    feeds = [[noise(batch, 43844, 1) / 4] for batch in (1, 2)]
    serve = loaded.signatures["serving_default"]
    check(tvm_runner(from_tensorflow(path)), lambda x: serve(tf.constant(x)), *feeds)
