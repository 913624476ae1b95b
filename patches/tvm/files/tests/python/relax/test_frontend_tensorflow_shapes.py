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
"""Operators that reshape, slice, join and pad tensors, against TensorFlow."""

import numpy as np
import pytest

tf = pytest.importorskip("tensorflow")

from tvm.relax.frontend.tensorflow import from_tensorflow
from tvm.relax.frontend.tensorflow.operators.slices import Indexing, _transform_mask
from tvm.relax.frontend.tensorflow.testing import Random, build, check, trace

IMAGE = Random(["n", "m", "k", 4])


def test_transform_mask_needs_no_size():
    # x[-1, None, ..., 1::2]
    masks = dict(begin_mask=0, end_mask=8, ellipsis_mask=4, new_axis_mask=2, shrink_axis_mask=1)
    resolved = _transform_mask(4, [-1, 0, 0, 1], [0, 0, 0, 0], [1, 1, 1, 2], masks)
    assert resolved == Indexing({3: slice(1, None, 2)}, {0: -1}, [0])


def test_slices_of_unknown_dims():
    def function(x, i):
        fixed = x[:, ::2, ::2, :], x[-1], x[:, -1], x[..., ::-1, None], x[:, 5:2], x[:, -3:99, 0]
        run_time = x[:, i], x[:, i:], x[:, ::i], tf.slice(x, [0, 1, 0, 1], [-1, 2, -1, i])
        return fixed, run_time, tf.slice(x, [0, 1, 2, 0], [1, -1, 2, 4])

    check(function, IMAGE, Random([], "int32", 1, 4))


def test_reshaping_and_joining():
    def function(x):
        n, m, k, _ = tf.unstack(tf.shape(x))
        return [
            tf.reshape(x, [n, -1, 2]),
            tf.squeeze(tf.expand_dims(x, -2), -2),
            tf.transpose(x, [3, 0, 2, 1]),
            tf.concat([x, x[:, :2]], 1),
            tf.stack(tf.unstack(x, axis=-1)[::-1], 1),
            tf.split(x, 2, -1),
            tf.split(x, [2, -1, 1], 1),
            tf.tile(x, [2, 1, n, 1]),
            tf.broadcast_to(x[:, :1], [2, n, m, k, 4]),
            tf.reverse(x, [1, -1]),
            tf.roll(x, [k, -1], [1, 3]),
        ]

    check(function, IMAGE)


def test_padding():
    def function(x, amounts):
        modes = [tf.pad(x, amounts, mode) for mode in ("CONSTANT", "REFLECT", "SYMMETRIC")]
        return modes, tf.pad(x, [[0, 1], [2, 0]], constant_values=x[0, 0])

    check(function, Random(["m", "k"]), Random([2, 2], "int32", 0, 5))


def test_moving_blocks():
    def function(x, amounts):
        wide = tf.nn.depth_to_space(x, 2)
        batches = tf.space_to_batch(wide, [2, 1], amounts)
        return (
            wide,
            tf.nn.space_to_depth(wide, 2),
            batches,
            tf.batch_to_space(batches, [2, 1], amounts),
        )

    check(function, IMAGE, np.int32([[1, 3], [0, 2]]))


@pytest.mark.parametrize(
    "function, message",
    [
        (lambda x: x[3], "index is out of range"),
        (lambda x: tf.slice(x, [1], [3]), "outside axis 0"),
        (lambda x: tf.reshape(x, [2, -1]), "cannot reshape"),
        (lambda x: tf.split(x, 2), "do not split"),
        (lambda x: tf.pad(x, [[3, 0]], "REFLECT"), "larger than what there is to mirror"),
    ],
)
def test_what_tensorflow_refuses_at_run_time_is_an_error(function, message):
    concrete, x = trace(function, Random(["n"])), np.zeros(3, "float32")
    with pytest.raises(tf.errors.InvalidArgumentError):
        concrete(x)
    with pytest.raises(ValueError, match=f"node .*{message}"):
        build(from_tensorflow(concrete))(x)


def test_a_slice_is_updated_inside_the_tensor():
    xla = pytest.importorskip("tensorflow.compiler.tf2xla.python.xla")

    def function(x, begin):
        return xla.dynamic_update_slice(x, -x[:1, 2:5], begin)

    for begin in ([0, 1], [-1, 20]):
        check(function, Random(["n", "m"]), np.int32(begin))
