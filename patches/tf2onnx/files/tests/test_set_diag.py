# SPDX-License-Identifier: Apache-2.0

"""Unit tests for MatrixSetDiagV3."""

import tensorflow as tf
from common import unittest_main
from function_test_base import FunctionTestBase, random


class SetDiagTests(FunctionTestBase):
    def test_model_has_only_standard_operators(self):
        self.check_function(tf.linalg.set_diag, [[None, 3, 3], [None, 3]], [random(2, 3, 3), random(2, 3)])


if __name__ == "__main__":
    unittest_main()
