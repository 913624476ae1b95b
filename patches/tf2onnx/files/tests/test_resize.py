# SPDX-License-Identifier: Apache-2.0

"""Unit tests for the Resize operators."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random
from parameterized import parameterized


class ResizeTests(FunctionTestBase):
    @parameterized.expand([(False,), (True,)])
    def test_area(self, align_corners):
        def func(x, size):
            return tf.compat.v1.image.resize_area(x, size, align_corners)

        feeds = [[random(2, 3, 10, 2), np.int32(size)] for size in ([5, 7], [1, 2])]
        self.check_function(func, [[None, None, None, 2], [2]], *feeds)

    def test_bicubic_without_half_pixel_centers(self):
        self.check_function(
            lambda x: tf.compat.v1.image.resize_bicubic(x, [8, 6]), [[1, 4, 3, 1]], [random(1, 4, 3, 1)]
        )

    @parameterized.expand([("bilinear",), ("nearest",)])
    def test_integer_image(self, method):
        self.check_function(
            lambda x: tf.image.resize(x, [7, 6], method), [[1, 4, 9, 1]], [random(1, 4, 9, 1, dtype=np.uint8)]
        )

    def test_scale_that_float32_rounds_down(self):
        self.check_function(lambda x: tf.image.resize(x, [1, 2]), [[1, 41, 47, 1]], [random(1, 41, 47, 1)])


if __name__ == "__main__":
    unittest_main()
