# SPDX-License-Identifier: Apache-2.0

"""Unit tests for ExtractImagePatches."""

import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random
from parameterized import parameterized


class ImagePatchesTests(FunctionTestBase):
    @parameterized.expand([("SAME",), ("VALID",)])
    def test_unknown_dims(self, padding):
        def func(x):
            return tf.image.extract_patches(x, [1, 2, 3, 1], [1, 2, 1, 1], [1, 1, 2, 1], padding)

        self.check_function(func, [[None, None, None, 3]], [random(1, 7, 8, 3)], [random(2, 4, 5, 3)])


if __name__ == "__main__":
    unittest_main()
