# SPDX-License-Identifier: Apache-2.0

"""Unit tests for StridedSlice."""

import itertools

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random
from parameterized import parameterized


class StridedSliceTests(FunctionTestBase):
    @parameterized.expand(
        [
            (np.s_[-2:0,],),
            (np.s_[-5::-1,],),
            (np.s_[-5:-9:-2, 2147483647:2147483647:-1],),
            (np.s_[1:2147483647:-1,],),
            (np.s_[:, ..., ::2],),
            (np.s_[None, -1, ..., None, 1:, None],),
        ]
    )
    def test_constant_index(self, index):
        self.check_function(lambda x: x[index], [[3, 4]], [random(3, 4)])
        self.check_function(lambda x: x[index], [[None, None]], [random(3, 4)], [random(6, 1)], [random(1, 0)])

    @parameterized.expand([({"begin_mask": 1},), ({"new_axis_mask": 1, "shrink_axis_mask": 1},)])
    def test_masks_override_the_bounds(self, masks):
        self.check_function(lambda x: tf.strided_slice(x, [3], [6], [2], **masks), [[None]], [random(7)])

    @parameterized.expand([(0, 0), (1, 0), (0, 1), (1, 1)])
    def test_run_time_bounds(self, begin_mask, end_mask):
        def func(x, begin, end, strides):
            return tf.strided_slice(x, begin, end, strides, begin_mask, end_mask)

        bounds = itertools.product([-5, -2, 0, 4], [-5, -1, 0, 2, 2**31 - 1], [-2, -1, 1])
        self.check_function(func, [[None], [1], [1], [1]], *([random(3), *np.int32(row)[:, None]] for row in bounds))

    def test_run_time_end_that_float32_would_round(self):
        feed = [np.zeros((1, 2**24 + 4), np.int8), np.int32(2**24 + 1)]
        self.check_function(lambda x, end: x[:, 2**24 : end], [[1, None], []], feed)


if __name__ == "__main__":
    unittest_main()
