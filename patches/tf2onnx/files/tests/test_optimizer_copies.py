# SPDX-License-Identifier: Apache-2.0

"""Unit tests for recovering from the failure of an optimizer."""

import copy
from unittest import mock

from common import unittest_main
from function_test_base import FunctionTestBase
from onnx import TensorProto

from tf2onnx.graph import Graph
from tf2onnx.optimizer import IdentityOptimizer, optimize_graph


class OptimizerCopyTests(FunctionTestBase):
    def optimize(self, **optimizers):
        graph = Graph([], output_shapes={}, dtypes={}, opset=self.config.opset)
        graph.add_graph_input("x", TensorProto.FLOAT, [2])
        graph.outputs = graph.make_node("Neg", graph.make_node("Identity", ["x"]).output).output
        return optimize_graph(graph, optimizers={**optimizers, "identity": IdentityOptimizer}).dump_node_statistics()

    def test_graph_is_copied_once(self):
        with mock.patch("tf2onnx.optimizer.copy", wraps=copy) as watched:
            self.optimize()
        self.assertEqual(1, sum(isinstance(call.args[0], Graph) for call in watched.deepcopy.call_args_list))

    def test_optimizer_that_fails_leaves_no_trace(self):
        def spoil(graph, iteration):
            graph.get_node_by_output(graph.outputs[0]).type = "Abs"
            raise RuntimeError

        self.assertEqual({"Placeholder": 1, "Neg": 1}, self.optimize(spoiler=lambda: mock.Mock(optimize=spoil)))


if __name__ == "__main__":
    unittest_main()
