# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.rewriter.tensor_list_rewriter - turn every TensorList into ordinary tensors
"""

from onnx import TensorProto

from tf2onnx import utils, validation
from tf2onnx.graph import Graph, Node
from tf2onnx.program import Program
from tf2onnx.rewriter.dense_lists import Dense, DenseListBuilder, Layout
from tf2onnx.tensor_lists import FORWARDERS, TensorList, find_lists


def _shapes_name(tensor: str) -> str:
    return f"{tensor}/shapes"


class _Lowering:
    """The rows of a list take over the names of its tensors. Its shapes, if any, travel next to them."""

    def __init__(self, program: Program, tensor_list: TensorList) -> None:
        self.program, self.list = program, tensor_list
        self.places = set(tensor_list.places)
        self.layout = Layout(tensor_list.dtype, tensor_list.element_shape(), tensor_list.is_ragged())

    def run(self) -> None:
        for graph, tensor in self.list.places:
            graph.set_dtype(tensor, self.layout.dtype)
            graph.set_shape(tensor, self.layout.shape)
        if self.layout.is_ragged:
            self._add_shapes()
        for node in self.list.nodes:
            if node.type.startswith(("TensorList", "EmptyTensorList")):
                try:
                    self._lower(node)
                except ValueError as error:
                    raise validation.ConversionError([validation.describe(node.name, node.type, error)]) from error

    def _twins(self, graph: Graph, tensors: list[str]) -> list[str]:
        return [_shapes_name(tensor) for tensor in tensors if (graph, tensor) in self.places]

    def _add_shapes(self) -> None:
        """Give every tensor of the list a twin, and pass it along wherever the list is passed."""
        shape = [-1, len(self.layout.element_shape or [])]
        for node in self.list.nodes:
            graph, twins = node.graph, self._twins(node.graph, node.output)
            if functions := self.program.callees(node):
                graph.replace_inputs(node, node.input + self._twins(graph, node.input))
                node.output = node.output + twins
                for function in functions.values():
                    for name in self._twins(function, function.input_names):
                        function.add_graph_input(name, TensorProto.INT64, shape)
                    function.outputs += self._twins(function, function.outputs)
            elif node.type in FORWARDERS:
                inputs = [_shapes_name(name) if (graph, name) in self.places else name for name in node.input]
                outputs = twins + [utils.make_name("value_index")] * (node.type == "Merge")
                graph.make_node(node.type, inputs, outputs=outputs, skip_conversion=False, infer_shape_dtype=False)
            elif twins and not node.is_graph_input():
                # _lower connects its input.
                graph.make_node("Identity", [], outputs=twins, infer_shape_dtype=False)
        for graph, tensor in self.list.places:
            graph.set_dtype(_shapes_name(tensor), TensorProto.INT64)
            graph.set_shape(_shapes_name(tensor), shape)

    def _lower(self, node: Node) -> None:
        graph, b = node.graph, DenseListBuilder(node, self.layout)
        results: list[Dense | str] | None
        if node in self.list.creators:
            results = [b.create(node)]
        else:
            results = b.apply(
                node, Dense(node.input[0], _shapes_name(node.input[0]) if self.layout.is_ragged else None)
            )
        if results is None:
            raise ValueError("the operator is not supported")
        if isinstance(results[0], Dense) and results[0].shapes:
            graph.replace_inputs(graph.get_node_by_output(_shapes_name(node.output[0])), [results[0].shapes])
        elif node.type == "TensorListGetItem" and node.output_shapes[0] is None:
            graph.set_shape(node.output[0], self.layout.element_shape and list(self.layout.element_shape))
        b.replace(node, *(result.rows if isinstance(result, Dense) else result for result in results))


def rewrite_tensor_lists(program: Program) -> None:
    for tensor_list in find_lists(program):
        if not tensor_list.creators[0].get_attr_value("is_scan_output"):
            _Lowering(program, tensor_list).run()
