# SPDX-License-Identifier: Apache-2.0

"""Unit tests for replacing a While by a GRU node."""

import itertools

from common import unittest_main
from parameterized import parameterized
from test_rnn_loops import RnnLoopTestBase


class GruLoopTests(RnnLoopTestBase):
    @parameterized.expand(
        [
            ({},),
            ({"dropout": 0.5, "recurrent_dropout": 0.5},),
            ({"reset_after": False, "use_bias": False, "go_backwards": True},),
            ({"recurrent_activation": "hard_sigmoid", "return_sequences": True},),
        ]
    )
    def test_keras_layer(self, options):
        self.check_layer("GRU", **options)

    @parameterized.expand(itertools.product([False, True], repeat=2))
    def test_mask_with_holes(self, sequences, zeros):
        self.check_masked_layer("GRU", sequences, zeros)


if __name__ == "__main__":
    unittest_main()
