# Licensed to the Apache Software Foundation (ASF) under one
# or more contributor license agreements.  See the NOTICE file
# distributed with this work for additional information
# regarding copyright ownership.  The ASF licenses this file
# to you under the Apache License, Version 2.0 (the
# "License"); you may not use this file except in compliance
# with the License.  You may obtain a copy of the License at
#
#   http://www.apache.org/licenses/LICENSE-2.0
#
# Unless required by applicable law or agreed to in writing,
# software distributed under the License is distributed on an
# "AS IS" BASIS, WITHOUT WARRANTIES OR CONDITIONS OF ANY
# KIND, either express or implied.  See the License for the
# specific language governing permissions and limitations
# under the License.
# ruff: noqa: E402
"""Operators on images, against TensorFlow."""

import numpy as np
import pytest

tf = pytest.importorskip("tensorflow")

from tvm.relax.frontend.tensorflow.testing import Random, check

IMAGE = Random(["n", "m", "k", 3], low=0, high=1)


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
def test_patches(padding):
    def function(x, weight):
        window = {"strides": [1, 2, 3, 1], "padding": padding}
        return (
            tf.image.extract_patches(x, [1, 3, 2, 1], rates=[1, 1, 2, 1], **window),
            tf.extract_volume_patches(x[None], [1, 1, 2, 3, 1], [1, 1, 2, 1, 1], padding),
            tf.nn.dilation2d(x, weight, data_format="NHWC", dilations=[1, 2, 1, 1], **window),
            list(tf.nn.max_pool_with_argmax(tf.round(x * 3), 3, **window)),
        )

    check(function, IMAGE, Random([2, 3, 3]))


def test_colors():
    def function(x):
        return (
            tf.image.rgb_to_hsv(tf.round(x * 3) / 3),
            tf.image.hsv_to_rgb(x),
            tf.image.adjust_hue(x, -0.3),
            tf.image.adjust_saturation(x, 1.7),
            tf.image.adjust_contrast(x, 0.4),
        )

    check(function, IMAGE)


@pytest.mark.parametrize("method", ["bilinear", "nearest"])
def test_crop_and_resize(method):
    def function(x, corners, owners):
        # Half of the boxes end on the edge, where rounding decides what is outside.
        boxes = tf.concat([corners, tf.concat([corners[:, :2], tf.ones([40, 2])], 1)], 0)
        sizes = [7, 4], [1, tf.shape(x)[2]]
        return [tf.image.crop_and_resize(x, boxes, owners, size, method, -1) for size in sizes]

    check(function, IMAGE, Random([40, 4], low=-0.1, high=1.1), Random([80], "int32", 0, 1))


@pytest.mark.parametrize("option", [None, "align_corners", "half_pixel_centers"])
def test_resizing(option):
    def function(x, size):
        given = {"images": x, "size": size, **({option: True} if option else {})}
        names = ["Bilinear", "Bicubic", "NearestNeighbor"] + ["Area"] * (
            option != "half_pixel_centers"
        )
        return [getattr(tf.raw_ops, f"Resize{name}")(**given) for name in names]

    check(function, IMAGE, np.int32([4, 13]))


@pytest.mark.parametrize("kernel", "box gaussian keyscubic lanczos3 mitchellcubic triangle".split())
def test_scale_and_translate(kernel):
    def function(x):
        given = {"size": [5, 9], "scale": [0.43, 1.7], "translation": [0.3, -1.1]}
        options = {"kernel_type": kernel, "antialias": kernel != "gaussian"}
        return tf.raw_ops.ScaleAndTranslate(images=x, **given, **options)

    check(function, IMAGE)


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
def test_transposed_convolutions(padding):
    def function(x, weight):
        n, m, k, _ = tf.unstack(tf.shape(x))
        small = tf.nn.conv2d(x, weight, [2, 3], padding)
        each = tf.nn.depthwise_conv2d(x, weight, [1, 2, 2, 1], padding)
        return (
            tf.nn.conv2d_transpose(small, weight, [n, m, k, 3], [2, 3], padding),
            tf.nn.depthwise_conv2d_backprop_input(tf.shape(x), weight, each, [1, 2, 2, 1], padding),
        )

    check(function, IMAGE, Random([3, 2, 3, 2]))
