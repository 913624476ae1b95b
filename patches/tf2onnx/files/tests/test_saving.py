# SPDX-License-Identifier: Apache-2.0

"""Unit tests for writing a model to a file."""

import pathlib
import tempfile
import unittest
from unittest import mock

from common import unittest_main

from tf2onnx import utils
from tf2onnx.graph import ExternalTensorStorage


class SavingTests(unittest.TestCase):
    def test_failure_leaves_the_old_file(self):
        too_large = mock.Mock(**{"SerializeToString.side_effect": ValueError("exceeds 2GB")})
        with tempfile.TemporaryDirectory() as folder:
            path = pathlib.Path(folder, "model.onnx")
            path.write_text("old")
            self.assertRaises(ValueError, utils.save_protobuf, path, too_large)
            self.assertRaises(ValueError, utils.save_onnx_zip, path, too_large, ExternalTensorStorage())
            self.assertEqual(["old"], [file.read_text() for file in path.parent.iterdir()])


if __name__ == "__main__":
    unittest_main()
