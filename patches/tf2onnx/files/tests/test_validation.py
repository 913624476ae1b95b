# SPDX-License-Identifier: Apache-2.0

"""Unit tests for conversions that must fail."""

import pathlib
import subprocess
import sys

import tensorflow as tf
from backend_test_base import Tf2OnnxBackendTestBase
from common import unittest_main

from tf2onnx import constants, convert


def to_onnx(function, **options):
    return convert.from_function(tf.function(function), [tf.TensorSpec([3])], **options)[0]


def in_branch(x):
    return tf.cond(x[0] > 0, lambda: tf.math.digamma(x), lambda: x)


class ValidationTests(Tf2OnnxBackendTestBase):
    def test_every_unsupported_node_is_named(self):
        with self.assertRaisesRegex(ValueError, r"'first' \(Digamma\).*\n.*'second' \(Lgamma\)"):
            to_onnx(lambda x: tf.math.lgamma(tf.math.digamma(x, name="first"), name="second") + 1)

    def test_unsupported_node_in_a_branch(self):
        with self.assertRaisesRegex(ValueError, "Digamma"):
            to_onnx(in_branch)

    def test_failure_of_a_handler_names_the_node(self):
        def refuse(ctx, node, name, args):
            raise NotImplementedError("not today")

        with self.assertRaisesRegex(ValueError, r"'sine' \(Sin\): not today"):
            to_onnx(lambda x: tf.sin(x, name="sine") + 1, custom_op_handlers={"Sin": (refuse, [])})

    def test_type_that_the_operator_does_not_take(self):
        with self.assertRaisesRegex(ValueError, "total.*int8"):
            to_onnx(lambda x: tf.reduce_sum(tf.cast(x, tf.int8), name="total") + 1)

    def test_continue_on_error_keeps_the_node(self):
        model = to_onnx(lambda x: tf.math.digamma(x), continue_on_error=True)
        self.assertEqual(["Digamma"], [node.op_type for node in model.graph.node])

    def test_custom_operator_in_a_branch_keeps_its_domain(self):
        opset = constants.TENSORFLOW_OPSET
        model = to_onnx(in_branch, custom_ops={"Digamma": opset.domain}, extra_opset=[opset])
        nodes = [inner for node in model.graph.node for attr in node.attribute for inner in attr.g.node]
        self.assertIn(("Digamma", opset.domain), [(node.op_type, node.domain) for node in nodes])

    def test_command_line_fails_and_keeps_the_old_output(self):
        folder = pathlib.Path(self.test_data_directory)
        folder.mkdir(parents=True)
        with tf.Graph().as_default() as graph:
            tf.math.digamma(tf.compat.v1.placeholder(tf.float32, [3], "x"), name="y")
        (folder / "m.pb").write_bytes(graph.as_graph_def().SerializeToString())
        (folder / "m.onnx").write_text("old")
        options = "--graphdef m.pb --inputs x:0 --outputs y:0 --output m.onnx".split()
        command = subprocess.run([sys.executable, "-m", "tf2onnx.convert", *options], cwd=folder, capture_output=True)
        self.assertEqual(1, command.returncode)
        self.assertIn(b"node 'y' (Digamma)", command.stderr)
        self.assertEqual("old", (folder / "m.onnx").read_text())


if __name__ == "__main__":
    unittest_main()
