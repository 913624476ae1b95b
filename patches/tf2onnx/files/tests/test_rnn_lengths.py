# SPDX-License-Identifier: Apache-2.0

"""Unit tests for rows of a recurrent layer that take no step."""

import numpy as np
import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, op_types, random


class RnnLengthsTests(FunctionTestBase):
    def test_row_without_steps_keeps_its_initial_state(self):
        layer = tf.keras.layers.LSTM(4, return_state=True)
        layer(random(1, 1, 3))
        feed = [random(2, 2, 3), np.array([[True, False], [False, False]]), random(2, 4)]
        shapes = [[None, None, 3], [None, None], [None, 4]]
        model = self.check_function(lambda x, mask, h: layer(x, mask=mask, initial_state=[h, -h]), shapes, feed)
        self.assertIn("LSTM", op_types(model))


if __name__ == "__main__":
    unittest_main()
