# SPDX-License-Identifier: Apache-2.0

"""Unit tests for sequence lengths that onnxruntime and TensorFlow read differently."""

from common import unittest_main
from parameterized import parameterized
from test_dynamic_rnn_cells import DynamicRnnTestBase, gru, lstm


class RnnLengthsTests(DynamicRnnTestBase):
    @parameterized.expand([("LSTM", lstm), ("GRU", gru)])
    def test_row_without_steps_keeps_its_initial_state(self, op_type, make_cell):
        self.assertEqual([op_type], self.check_cell(make_cell, [0, 3]))

    def test_length_beyond_the_end(self):
        self.assertEqual(["LSTM"], self.check_cell(lstm, [7, 3]))


if __name__ == "__main__":
    unittest_main()
