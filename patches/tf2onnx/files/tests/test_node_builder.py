# SPDX-License-Identifier: Apache-2.0

"""Unit tests for NodeBuilder."""

import numpy as np
from common import unittest_main
from function_test_base import FunctionTestBase, random
from parameterized import parameterized

from tf2onnx import utils
from tf2onnx.graph import Graph
from tf2onnx.node_builder import NodeBuilder


def build(expression, x, opset):
    graph = Graph([], output_shapes={}, dtypes={}, opset=opset)
    graph.add_graph_input("x", utils.map_numpy_to_onnx_dtype(x.dtype), [-1] * x.ndim)
    graph.outputs = [expression(NodeBuilder(graph, "test"))]
    return graph.make_model("test")


class NodeBuilderTests(FunctionTestBase):
    @parameterized.expand([(9,), (13,), (14,)])
    def test_reshape_keeps_a_size_of_zero(self, opset):
        model = build(lambda b: b.reshape("x", b.dims("x", 1, 0), 2), random(2, 3), opset)
        self.check_model(model, lambda x: x.reshape(x.shape[::-1]), [random(2, 3)], [random(0, 3)], [random(2, 0)])

    @parameterized.expand([(10, np.int32), (10, np.float16), (11, np.bool_), (18, np.int16)])
    def test_pad_keeps_the_type(self, opset, dtype):
        x = random(3, dtype=dtype)
        self.check_model(build(lambda b: b.pad("x", [1, 2]), x, opset), lambda x: np.pad(x, (1, 2)), [x])


if __name__ == "__main__":
    unittest_main()
