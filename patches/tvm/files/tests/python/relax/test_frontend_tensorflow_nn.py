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
"""Activations, normalizations, convolutions and pooling, against TensorFlow."""

import numpy as np
import pytest

tf = pytest.importorskip("tensorflow")

from tvm.relax.frontend.tensorflow import from_tensorflow
from tvm.relax.frontend.tensorflow.testing import Random, check, trace

IMAGE = Random(["n", "m", "k", 4])


def weights(*shape):
    return np.random.default_rng(1).uniform(0.1, 1, shape).astype("float32") / shape[0]


def test_activations():
    names = "relu relu6 leaky_relu elu selu softplus softsign softmax log_softmax l2_loss".split()
    check(lambda x: [getattr(tf.nn, name)(x) for name in names], Random(["n", "m"], low=-9, high=9))


def test_losses():
    def function(logits, labels, classes):
        dense = tf.raw_ops.SoftmaxCrossEntropyWithLogits(features=logits, labels=labels)
        return list(dense), tf.nn.sparse_softmax_cross_entropy_with_logits(classes, logits)

    check(function, Random(["n", 5]), Random(["n", 5]), Random(["n"], "int32", 0, 5))


@pytest.mark.parametrize("is_training", [False, True])
def test_normalizations(is_training):
    def function(x):
        normalized = tf.compat.v1.nn.fused_batch_norm(
            x, *weights(4, 4), is_training=is_training, exponential_avg_factor=0.25
        )
        kept = list(normalized)[: 3 if is_training else 1]
        return kept, tf.nn.bias_add(x, weights(4)), tf.nn.lrn(x, 2, 1.5, 0.3, 0.7)

    check(function, IMAGE)


@pytest.mark.parametrize("padding", ["SAME", "VALID", [[0, 0], [1, 2], [0, 1], [0, 0]]], ids=str)
def test_windows_over_an_image_of_unknown_size(padding):
    def function(x):
        results = [
            tf.nn.conv2d(x, weights(3, 2, 4, 5), [2, 3], padding),
            tf.nn.conv2d(x, weights(3, 3, 2, 6), 1, padding, dilations=2),
            tf.nn.depthwise_conv2d(x, weights(3, 3, 4, 2), [1, 2, 2, 1], padding),
            tf.nn.max_pool2d(x, [3, 2], 2, padding),
        ]
        return (
            [*results, tf.nn.avg_pool2d(x, 3, 2, padding)] if isinstance(padding, str) else results
        )

    check(function, IMAGE)


def test_windows_over_a_volume():
    def function(x):
        convolved = tf.nn.conv3d(x, weights(2, 3, 2, 2, 3), [1, 1, 2, 2, 1], "SAME")
        return convolved, tf.nn.max_pool3d(x, 2, 2, "SAME"), tf.nn.avg_pool3d(x, 2, 1, "VALID")

    check(function, Random(["n", "m", "k", 3, 2]))


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
@pytest.mark.parametrize("kernel", [(3,), (2, 3)], ids=str)
def test_a_dilated_convolution_is_one_operator(kernel, padding):
    def function(x):
        def convolve(y, *_):
            return tf.nn.convolution(y, weights(*kernel, 4, 3))

        return tf.nn.with_space_to_batch(x, [2] * len(kernel), padding, convolve, kernel)

    x = Random(["n", *"mk"[: len(kernel)], 4])
    check(function, x)
    concrete = trace(function, x)
    assert any(node.type == "SpaceToBatchND" for node in concrete.graph.get_operations())
    script = from_tensorflow(concrete)["main"].script()
    assert "dilation=[2" in script and "permute_dims" not in script and "pad(" not in script
