# SPDX-License-Identifier: Apache-2.0

"""Unit tests for external tensor storage."""

import numpy as np
import tensorflow as tf
from backend_test_base import Tf2OnnxBackendTestBase
from common import unittest_main

from tf2onnx import convert


class LargeModelTests(Tf2OnnxBackendTestBase):
    def test_large_constant_is_stored_externally(self):
        weights = np.random.random(2000).astype(np.float32)
        _, storage = convert.from_function(
            tf.function(lambda x: x * weights), [tf.TensorSpec([2000])], large_model=True
        )
        self.assertEqual([weights.tobytes()], list(storage.name_to_tensor_data.values()))


if __name__ == "__main__":
    unittest_main()
