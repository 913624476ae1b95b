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
"""Gathering and scattering, against TensorFlow."""

import numpy as np
import pytest

tf = pytest.importorskip("tensorflow")

from tvm.relax.frontend.tensorflow import from_tensorflow
from tvm.relax.frontend.tensorflow.testing import Random, build, check, trace


def test_gather():
    def function(x, indices):
        return (
            tf.gather(x, indices, axis=-1),
            tf.gather(x, indices, batch_dims=1, axis=2),
            tf.gather_nd(x[0], indices),
            tf.reverse_sequence(x, indices[:, 0], seq_axis=1),
        )

    check(function, Random(["n", "m", "k"]), Random(["n", 2], "int32", 0, 5))


def test_constant_lengths_for_a_batch_of_unknown_size():
    check(lambda x: tf.reverse_sequence(x, [2, 0, 3], 1), Random(["n", 4]), sizes=[{"n": 3}])


@pytest.mark.parametrize("index", [-1, 3])
def test_an_index_out_of_range_is_an_error(index):
    run = build(from_tensorflow(trace(tf.gather, Random(["n"]), np.int32([0, 0]))))
    with pytest.raises(ValueError, match="GatherV2.*out of range"):
        run(np.zeros(3, "float32"), np.int32([0, index]))


def test_scatter():
    def function(x, indices, rows):
        names = "update add sub min max".split()
        return (
            [getattr(tf, f"tensor_scatter_nd_{name}")(x, indices, rows) for name in names],
            tf.one_hot(indices - 1, tf.shape(x)[0], 2, 7, axis=1),
            tf.scatter_nd(indices, rows, tf.shape(x)),
            tf.dynamic_stitch([tf.range(tf.shape(x)[0]), indices[:, 0]], [x, rows]),
            tf.raw_ops.TensorStridedSliceUpdate(
                input=x, begin=[-1], end=[0], strides=[-2], value=rows[0]
            ),
        )

    check(function, Random(["m", 2]), np.int32([[4], [0], [4]]), Random([3, 2]))


def test_sizes_that_depend_on_the_data():
    def function(x, classes):
        return (
            tf.where(x > 0),
            tf.boolean_mask(x, classes > 0),
            list(tf.unique_with_counts(classes)),
            tf.dynamic_partition(x, classes, 3),
            list(tf.compat.v1.setdiff1d(tf.range(5), classes)),
            list(tf.math.top_k(x, classes[0] + 1)),
        )

    check(function, Random(["m", "k"]), Random(["m"], "int32", 0, 3))


def test_orders():
    def function(x, targets):
        order = tf.argsort(x[0])
        return (
            tf.math.invert_permutation(order),
            tf.unravel_index(order, tf.shape(x)),
            tf.math.in_top_k(targets, x, 2),
            tf.raw_ops.NthElement(input=x, n=1, reverse=True),
            [tf.searchsorted(tf.sort(x), x[:, :3], side) for side in ("left", "right")],
            tf.raw_ops.Bucketize(input=tf.round(x), boundaries=[-1, 0, 0.5]),
            tf.cumsum(x, 1, exclusive=True, reverse=True),
            tf.math.cumprod(x),
        )

    check(function, Random(["m", "k"]), Random(["m"], "int32", -1, 7))
