# SPDX-License-Identifier: Apache-2.0

"""Unit tests for folding SpaceToBatchND, a convolution and BatchToSpaceND."""

import itertools

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, op_types, random
from parameterized import parameterized

ZERO = [[0, 0], [0, 0]]


def between_blocks(x, paddings, crops, strides=1):
    kernel = np.arange(4, dtype=np.float32).reshape(2, 2, 1, 1)
    y = tf.nn.conv2d(tf.space_to_batch_nd(x, [2, 2], paddings), kernel, strides, "VALID")
    return tf.batch_to_space(y, [2, 2], crops)


class ConvDilationsTests(FunctionTestBase):
    def check_folded(self, func, rank, opset=None, dtype=np.float32):
        feeds = [[random(n, *[size] * rank, 2, dtype=dtype)] for n, size in [(1, 9), (2, 10)]]
        model = self.check_function(func, [[None] * (rank + 1) + [2]], *feeds, opset=opset)
        self.assertEqual(["Conv"], [op for op in op_types(model) if op not in ["Transpose", "Squeeze", "Unsqueeze"]])

    @parameterized.expand(itertools.product([1, 2, 3], ["SAME", "VALID"]))
    def test_unknown_dims(self, rank, padding):
        kernel = random(*[2, 3, 2][:rank], 2, 3)
        self.check_folded(lambda x: tf.nn.convolution(x, kernel, padding=padding, dilations=[3, 2, 1][:rank]), rank)

    @parameterized.expand([(9,), (18,)])
    def test_causal_float16(self, opset):
        kernel = random(3, 2, 4, dtype=np.float16)
        causal = [[0, 0], [4, 0], [0, 0]]
        self.check_folded(lambda x: tf.nn.convolution(tf.pad(x, causal), kernel, dilations=2), 1, opset, np.float16)

    def test_depthwise(self):
        kernel = random(3, 2, 2, 2)

        def convolve(x, _, padding):
            return tf.nn.depthwise_conv2d(x, kernel, [1] * 4, padding)

        self.check_folded(lambda x: tf.nn.with_space_to_batch(x, [2, 3], "SAME", convolve, kernel.shape), 2)

    def test_strided_convolution_is_not_folded(self):
        self.check_function(lambda x: between_blocks(x, ZERO, ZERO, 2), [[None, None, None, 1]], [random(1, 8, 8, 1)])

    def test_crops_beyond_the_paddings_are_not_folded(self):
        self.check_function(lambda x: between_blocks(x, ZERO, [[0, 1], [0, 0]]), [[1, 8, 8, 1]], [random(1, 8, 8, 1)])

    def test_crops_unrelated_to_the_paddings_are_not_folded(self):
        def func(x, crops):
            return between_blocks(x, [[0, tf.shape(x)[1] % 2], [0, tf.shape(x)[2] % 2]], crops)

        self.check_function(func, [[1, None, None, 1], [2, 2]], [random(1, 8, 7, 1), np.int32([[1, 1], [1, 1]])])


if __name__ == "__main__":
    unittest_main()
