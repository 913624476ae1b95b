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
"""Loops, conditionals and lists of tensors, in the forms of TensorFlow 1 and 2."""

import numpy as np
import pytest

tf = pytest.importorskip("tensorflow")

from tvm.relax.frontend.tensorflow import from_tensorflow
from tvm.relax.frontend.tensorflow.testing import Random, build, check, check_v1, trace

ROWS = Random(["m", "n"])
both_versions = pytest.mark.parametrize("compare", [check_v1, check], ids=["tf1", "tf2"])


@both_versions
def test_scan_and_map(compare):
    def function(x):
        running = tf.scan(lambda total, row: tf.tanh(total + row), x, reverse=True)
        return running, tf.map_fn(lambda row: row[::-1] * 2, x)

    compare(function, ROWS)


@both_versions
def test_a_conditional_in_nested_loops(compare):
    def function(x):
        def cell(total, value):
            return tf.cond(value > 0, lambda: total + value, lambda: total * value)

        return tf.foldl(lambda total, row: tf.foldl(cell, row, total), x, tf.constant(1.0))

    compare(function, ROWS)


@both_versions
def test_state_that_changes_shape(compare):
    def function(x):
        return tf.while_loop(
            lambda y: tf.reduce_sum(tf.abs(y)) < 99,
            lambda y: [tf.concat([y, y * 2], 0)],
            [x],
            [tf.TensorShape([None, None])],
        )

    compare(function, ROWS)


@both_versions
def test_an_array_that_grows_out_of_order(compare):
    def function(x):
        def step(i, array):
            return i + 1, array.write(2 * i + 1, x[i]).write(2 * i, -x[i])

        empty = tf.TensorArray(x.dtype, 0, dynamic_size=True, clear_after_read=False)
        _, array = tf.while_loop(lambda i, _: i < tf.shape(x)[0], step, [0, empty])
        return array.stack(), array.size(), array.gather([3, 0]), array.concat()

    compare(function, ROWS)


@both_versions
def test_scatter_and_split(compare):
    def function(x):
        count = tf.shape(x)[0]
        backward = tf.TensorArray(x.dtype, count).scatter(tf.range(count)[::-1], x)
        pieces = tf.TensorArray(x.dtype, 3, infer_shape=False, clear_after_read=False)
        pieces = pieces.split(x, [2, 0, count - 2])
        return backward.stack(), pieces.read(2), pieces.concat()

    compare(function, ROWS)


def test_push_and_pop():
    def function(x):
        ops, shape = tf.raw_ops, tf.shape(x)[1:]
        items = ops.TensorListFromTensor(tensor=x, element_shape=shape)
        items = ops.TensorListPushBack(input_handle=items, tensor=x[0] * 2)
        given = {"element_shape": shape, "element_dtype": x.dtype}
        items, last = ops.TensorListPopBack(input_handle=items, **given)
        items = ops.TensorListResize(input_handle=items, size=9)
        joined = ops.TensorListConcatV2(input_handle=items, leading_dims=[], **given)
        return last, ops.TensorListStack(input_handle=items, **given), list(joined)

    check(function, Random(["m", 3]))


def test_case_takes_its_last_branch_by_default():
    def function(index, x):
        return tf.switch_case(index, [lambda: x, lambda: x[1:], lambda: -x])

    concrete = trace(function, np.int32(0), Random(["n"]))
    run, x = build(from_tensorflow(concrete)), np.arange(3, dtype="float32")
    for index in np.arange(-1, 4, dtype="int32"):
        np.testing.assert_array_equal(run(index, x)[0], concrete(index, x))


def test_an_assertion_in_a_loop_stays():
    def step(row):
        with tf.control_dependencies([tf.Assert(row > 0, ["not positive"])]):
            return tf.sqrt(row)

    run = build(from_tensorflow(trace(lambda x: tf.map_fn(step, x), Random(["n"]))))
    np.testing.assert_array_equal(run(np.float32([4, 9]))[0], [2, 3])
    with pytest.raises(ValueError, match="not positive"):
        run(np.float32([4, -9]))


def test_a_write_that_bypasses_the_flow_is_refused():
    def function(x):
        array = tf.TensorArray(x.dtype, 1, element_shape=[])
        with tf.control_dependencies([array.write(0, x).flow]):
            return array.read(0)

    with pytest.raises(ValueError, match="only a control dependency"):
        check_v1(function, Random([]))
