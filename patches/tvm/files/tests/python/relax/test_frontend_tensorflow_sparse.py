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
"""Segments, histograms and sparse tensors, against TensorFlow."""

import numpy as np
import pytest

tf = pytest.importorskip("tensorflow")

from tvm.relax.frontend.tensorflow import from_tensorflow
from tvm.relax.frontend.tensorflow.testing import Random, build, check, trace

MATRIX = Random(["m", "k"])


def test_segments():
    def function(x, ids):
        ordered, kinds = tf.sort(ids + 1) * 2, ["sum", "prod", "min", "max"]
        return (
            [getattr(tf.math, f"unsorted_segment_{kind}")(x, ids, 5) for kind in kinds],
            [getattr(tf.math, f"segment_{kind}")(x, ordered) for kind in [*kinds, "mean"]],
            tf.sparse.segment_sqrt_n(x, ids + 1, ordered),
            tf.sparse.segment_mean(x, ids + 1, ordered, num_segments=9),
        )

    check(function, MATRIX, Random(["m"], "int32", -1, 3))


def test_segments_must_be_sorted():
    run = build(from_tensorflow(trace(tf.math.segment_sum, Random([2]), np.int32([0, 0]))))
    with pytest.raises(ValueError, match="not sorted"):
        run(np.float32([1, 2]), np.int32([1, 0]))


def test_histograms():
    def function(values, weights):
        return (
            tf.math.bincount(values),
            tf.math.bincount(values, weights, maxlength=3, axis=-1),
            tf.math.bincount(values, minlength=9, axis=-1, binary_output=True),
        )

    check(function, Random(["m", "k"], "int32", 0, 6), MATRIX)


def test_sparse_tensors():
    def function(x):
        sparse = tf.sparse.from_dense(tf.maximum(x - 1.4, 0))
        filled, was_empty = tf.sparse.fill_empty_rows(sparse, 7.0)
        return (
            tf.sparse.to_dense(tf.sparse.reshape(sparse, [-1, tf.shape(x)[0]]), -1.0),
            tf.sparse.to_dense(tf.sparse.transpose(sparse)),
            tf.sparse.add(sparse, x),
            tf.sparse.sparse_dense_matmul(sparse, x, adjoint_a=True),
            [filled.indices, filled.values, was_empty],
        )

    check(function, MATRIX)


@pytest.mark.parametrize("merge", [False, True])
def test_greedy_decoding(merge):
    def function(logits, lengths):
        (decoded,), score = tf.nn.ctc_greedy_decoder(logits, lengths, merge)
        return decoded.indices, decoded.values, decoded.dense_shape, score

    check(function, Random(["m", "k", 3]), Random(["k"], "int32", 0, 8))


@pytest.mark.parametrize("operation", ["a-b", "b-a", "intersection", "union"])
def test_sets(operation):
    def function(a, b):
        return tf.raw_ops.DenseToDenseSetOperation(set1=a, set2=b, set_operation=operation)

    check(function, Random(["n", 2, "m"], "int32", -4, 4), Random(["n", 2, "k"], "int32", -4, 4))


def test_ragged_tensors():
    def function(x, lengths):
        ranges = tf.ragged.range(lengths, -2, -2)
        rows = tf.RaggedTensor.from_row_splits(tf.gather(x, ranges.values + 1), ranges.row_splits)
        by_ids = tf.RaggedTensor.from_value_rowids(x, tf.sort(lengths + 2), validate=False)
        sparse = tf.gather(rows, [[2, 0], [1, 2]]).to_sparse()
        dense = rows.to_tensor(-1.0, shape=[9, 2, None]), by_ids.to_tensor()
        return ranges.values, dense, sparse.indices, sparse.values, sparse.dense_shape

    check(function, Random(["m", 2]), Random(["m"], "int32", -2, 5))
