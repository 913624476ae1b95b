# SPDX-License-Identifier: Apache-2.0

"""Unit tests for SpaceToBatchND and BatchToSpaceND."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random
from parameterized import parameterized


class SpaceToBatchTests(FunctionTestBase):
    @parameterized.expand([([2], np.float16), ([2, 2], np.int32), ([1, 2, 3], np.uint8), ([3, 2, 2], np.int64)])
    def test_run_time_paddings_and_crops(self, block, dtype):
        def func(x, amounts):
            y = tf.space_to_batch_nd(x, block, amounts)
            return y, tf.batch_to_space(y, block, amounts[:, ::-1])

        rank = len(block)
        first = [random(2, *[3] * rank, 2, dtype=dtype), np.int32([[1, 2]] * rank)]
        second = [random(1, *[6] * rank, 3, dtype=dtype), np.int32([[0, 0]] * rank)]
        self.check_function(func, [[None] * (rank + 2), [rank, 2]], first, second, opset=11)

    def test_channels_first_at_opset_9(self):
        def func(x):
            y = tf.space_to_batch_nd(x, [1, 2, 2], [[0, 0], [1, 1], [2, 0]])
            return y, tf.batch_to_space(y, [1, 2, 2], [[0, 0], [0, 1], [1, 0]])

        self.check_function(func, [[None, 3, None, 6]], [random(1, 3, 4, 6)], [random(2, 3, 2, 6)], opset=9)

    @parameterized.expand([(13,), (14,)])
    def test_empty_tensor_keeps_its_batch(self, opset):
        self.check_function(
            lambda x: tf.batch_to_space(x, [2], [[0, 0]]), [[None, None, 3]], [random(2, 0, 3)], opset=opset
        )

    def test_run_time_paddings_name_the_opset_that_they_need(self):
        with self.assertRaisesRegex(ValueError, "opset 11 or later is required for non-constant paddings"):
            feed = [random(1, 3, 2), np.int32([[1, 0]])]
            self.check_function(lambda x, p: tf.space_to_batch_nd(x, [2], p), [[1, 3, 2], [1, 2]], feed, opset=10)


if __name__ == "__main__":
    unittest_main()
