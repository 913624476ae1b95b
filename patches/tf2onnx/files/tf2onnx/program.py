# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.program - the main graph together with the functions that it calls
"""

import copy
from collections.abc import Iterator

from tf2onnx import utils
from tf2onnx.graph import Graph, Node
from tf2onnx.tf_utils import TF_SUBGRAPH_ATTRS


class Program:
    """For rewrites that look into a node's functions, before any of them is converted."""

    def __init__(self, main: Graph, functions: list[Graph]) -> None:
        self.main = main
        self.functions = {function.graph_name: function for function in functions}

    def callees(self, node: Node) -> dict[str, Graph]:
        names = {attr: node.get_attr_str(attr) for attr in sorted(TF_SUBGRAPH_ATTRS) if attr in node.attr}
        return {attr: self.functions[name] for attr, name in names.items() if name in self.functions}

    def graphs(self, root: Graph | None = None) -> Iterator[Graph]:
        """The graphs that are in use, each after those that it calls."""
        root = root or self.main
        for node in sorted(root.get_nodes(), key=lambda node: node.name):
            for function in self.callees(node).values():
                yield from self.graphs(function)
        yield root

    def separate_calls(self) -> None:
        """Give each call a function of its own, in which no name hides one of a caller's."""
        called: set[str] = set()

        def visit(graph: Graph, outer_names: set[str]) -> None:
            names = {tensor for node in graph.get_nodes() for tensor in node.output}
            _rename(graph, {name: utils.make_name(name) for name in sorted(names & outer_names)})
            for node in graph.get_nodes():
                for attr, function in self.callees(node).items():
                    if function.graph_name in called:
                        function = copy.deepcopy(function)
                        function.graph_name = utils.make_name(function.graph_name)
                        self.functions[function.graph_name] = function
                        node.set_attr(attr, function.graph_name)
                    called.add(function.graph_name)
                    visit(function, outer_names | names)

        visit(self.main, set())


def _rename(graph: Graph, new_names: dict[str, str]) -> None:
    graph.rename_tensors(new_names)
    for name in new_names.values():
        if (node := graph.get_node_by_output(name)).is_const():
            node.get_attr("value").t.name = name
