# SPDX-License-Identifier: Apache-2.0

"""Unit tests for TensorArrays and TensorLists."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, op_types, random
from parameterized import parameterized


def written_outside_a_loop(x):
    return tf.TensorArray(tf.float32, 3).write(2, x + 1).write(0, x * 2).stack()


def concatenated(x):
    return tf.TensorArray(tf.float32, 2, infer_shape=False).write(0, x[1:]).write(1, x).concat()


def scan_backwards(x):
    return tf.scan(lambda total, row: total * 0.5 + row, x, tf.zeros_like(x[0]), reverse=True)


def scan_from_first_row(x):
    return tf.scan(lambda total, row: total * 0.5 + row, x)


def indexed_by_two_counters(x):
    count = tf.shape(x)[0]
    gaps = tf.TensorArray(tf.float32, 0, dynamic_size=True)
    for row in tf.range(count):
        for other in tf.range(count):
            gaps = gaps.write(row * count + other, x[row] - x[other])
    return gaps.stack(), gaps.size()


def stops_early(x):
    rows = tf.TensorArray(tf.float32, tf.shape(x)[0] + 2)
    for i in tf.range(tf.shape(x)[0]):
        rows = rows.write(i, x[i])
    return rows.stack()


def reads_what_it_wrote(x):
    sums = tf.TensorArray(tf.float32, 0, dynamic_size=True, clear_after_read=False).unstack(x)
    for i in tf.range(1, tf.shape(x)[0]):
        sums = sums.write(i, sums.read(i - 1) + sums.read(i))
    return sums.stack(), sums.gather([1, 0])


def written_in_a_branch(x):
    kept = tf.TensorArray(tf.float32, 0, dynamic_size=True).write(0, x[0])
    for row in x:
        if row[0] > 0:
            kept = kept.write(kept.size(), row)
    return kept.stack()


def elements_of_different_sizes(x):
    prefixes = tf.TensorArray(tf.float32, tf.shape(x)[0], infer_shape=False, clear_after_read=False)
    for i in tf.range(tf.shape(x)[0]):
        prefixes = prefixes.write(i, x[i:])
    return prefixes.concat(), prefixes.read(1)


def pushed_and_popped(x):
    stack = tf.raw_ops.EmptyTensorList(element_shape=-1, max_num_elements=-1, element_dtype=tf.float32)
    for item in (x[:1], x, x[1:]):
        stack = tf.raw_ops.TensorListPushBack(input_handle=stack, tensor=item)
    stack, last = tf.raw_ops.TensorListPopBack(input_handle=stack, element_shape=-1, element_dtype=tf.float32)
    return last, tf.raw_ops.TensorListPopBack(input_handle=stack, element_shape=-1, element_dtype=tf.float32)[1]


CASES = [
    written_outside_a_loop,
    concatenated,
    scan_backwards,
    scan_from_first_row,
    indexed_by_two_counters,
    stops_early,
    reads_what_it_wrote,
    written_in_a_branch,
    elements_of_different_sizes,
    pushed_and_popped,
]


class TensorListTests(FunctionTestBase):
    @parameterized.expand([(case.__name__, case, width) for case in CASES for width in (3, None)])
    def test_list(self, _, func, width):
        self.check_function(func, [[None, width]], [random(2, 3)], [random(5, 3)])

    def test_list_that_is_filled_in_order_is_a_scan_output(self):
        model = self.check_function(lambda x: tf.map_fn(tf.sin, x), [[None, 3]], [random(4, 3)], opset=9)
        self.assertFalse({"Pad", "Expand"} & set(op_types(model)))

    def test_elements_of_unknown_rank(self):
        self.check_function(lambda x: tf.map_fn(lambda row: tf.squeeze(row), x), [[None] * 3], [random(4, 3, 2)])

    @parameterized.expand([(9,), (15,)])
    def test_one_element_that_is_overwritten(self, opset):
        layer = tf.keras.layers.SimpleRNN(4)
        layer(random(1, 1, 3))
        self.check_function(layer, [[None, None, 3]], [random(2, 5, 3)], [random(3, 1, 3)], opset=opset)

    def test_loop_without_steps(self):
        def func(x, n):
            rows = tf.TensorArray(tf.float32, 2).write(0, x)
            return tf.while_loop(lambda i, _: i < n, lambda i, ta: (i + 1, ta.write(i, -x)), (1, rows))[1].stack()

        self.check_function(func, [[None], []], [random(3), np.int32(1)], [random(3), np.int32(2)])


if __name__ == "__main__":
    unittest_main()
