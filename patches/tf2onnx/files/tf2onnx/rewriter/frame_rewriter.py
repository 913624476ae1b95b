# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.rewriter.frame_rewriter - turn the Enter, Merge, Switch, NextIteration and Exit nodes of a loop into a While
"""

import numpy as np
from onnx import helper

from tf2onnx import utils
from tf2onnx.graph import Graph, Node
from tf2onnx.program import Program


class _Frame:
    def __init__(self, loop_cond: Node) -> None:
        self.graph, self.loop_cond = loop_cond.graph, loop_cond
        self.switches = sorted(self.graph.find_output_consumers(loop_cond.output[0]), key=lambda node: node.name)
        self.merges = [switch.inputs[0] for switch in self.switches]
        self.initial, self.results = (
            [node.input[0] for merge in self.merges for node in merge.inputs if node.type == op_type]
            for op_type in ("Enter", "NextIteration")
        )
        self.boundary = {*self.switches, *self.merges}
        self.body, self.cond = self._needed(self.results), self._needed(loop_cond.input)

    def _needed(self, tensors: list[str]) -> list[Node]:
        """The nodes of this frame that compute `tensors`, up to the Enter nodes and the Exit nodes of inner loops."""
        found: dict[Node, None] = {}
        pending = list(map(self.graph.get_node_by_output, tensors))
        while pending:
            node = pending.pop()
            if node not in found and node not in self.boundary:
                found[node] = None
                pending += [] if node.type in ("Enter", "Exit") else node.inputs
        return list(found)

    @property
    def is_innermost(self) -> bool:
        return all(node.type != "Exit" for node in self.body + self.cond)

    def _function(self, nodes: list[Node], variables: list[str], results: list[str]) -> Graph:
        """A copy of `nodes` that takes `variables`. It returns `results`, which may be among those."""
        scope = utils.make_name(self.loop_cond.name)
        aliases = {switch.output[1]: merge.output[0] for switch, merge in zip(self.switches, self.merges)}
        protos, shapes, dtypes = [], {}, {}

        def local(tensor: str) -> str:
            return f"{scope}/{aliases.get(tensor, tensor)}"

        def add(op_type: str, inputs: list[str], outputs: list[str], originals: list[str], attr: dict) -> None:
            protos.append(helper.make_node(op_type, list(map(local, inputs)), outputs, utils.make_name(outputs[0])))
            protos[-1].attribute.extend(attr.values())
            if op_type == "Const":
                next(a for a in protos[-1].attribute if a.name == "value").t.name = outputs[0]
            for output, original in zip(outputs, originals):
                shape = self.graph.get_shape(original)
                shapes[output], dtypes[output] = shape and list(shape), self.graph.get_dtype(original)

        for variable in variables:
            add("Placeholder", [], [local(variable)], [variable], {})
        for node in nodes:
            if node.type != "Enter":
                add(node.type, node.input, list(map(local, node.output)), node.output, node.attr)
        outputs = [f"{scope}/result_{i}" for i in range(len(results))]
        for output, result in zip(outputs, results):
            add("Identity", [result], [output], [result], {})
        inputs = list(map(local, variables))
        return Graph(
            protos, shapes, dtypes, input_names=inputs, output_names=outputs, is_subgraph=True, graph_name=scope
        )

    def replace(self, program: Program) -> None:
        graph = self.graph
        # A While starts with a counter and a limit. Here they are unused.
        unused = [node.output[0] for node in graph.make_consts([0, -1], np.int32)]
        enters = list(dict.fromkeys(node for node in self.body + self.cond if node.type == "Enter"))
        invariants = [enter.output[0] for enter in enters]
        variables = unused + [merge.output[0] for merge in self.merges] + invariants
        functions = {
            "body": self._function(self.body, variables, unused + self.results + invariants),
            "cond": self._function(self.cond, variables, self.loop_cond.input),
        }
        program.functions.update({function.graph_name: function for function in functions.values()})
        loop = graph.make_node(
            "While",
            unused + self.initial + [enter.input[0] for enter in enters],
            {attr: function.graph_name for attr, function in functions.items()},
            output_count=len(variables),
            shapes=list(map(graph.get_shape, variables)),
            dtypes=list(map(graph.get_dtype, variables)),
            op_name_scope=self.loop_cond.name,
            skip_conversion=False,
        )
        for switch, output in zip(self.switches, loop.output[2:]):
            for exit_node in graph.find_output_consumers(switch.output[0]):
                graph.replace_all_inputs(exit_node.output[0], output)


def rewrite_frames(program: Program) -> None:
    """The rewriters of TF1 loops know nothing of TensorLists, so a graph that has any gets While nodes instead."""
    graph = program.main
    op_types = {node.type for node in graph.get_nodes()}
    if "LoopCond" not in op_types or not any("TensorList" in op_type for op_type in op_types):
        return
    graph.delete_unused_nodes(graph.outputs)
    while conditions := sorted(
        (node for node in graph.get_nodes() if node.type == "LoopCond"), key=lambda node: node.name
    ):
        # An Exit that is not behind an Enter belongs to an inner loop. Those go first.
        innermost = [frame for frame in map(_Frame, conditions) if frame.is_innermost]
        utils.make_sure(innermost, "the loop of %s is malformed", conditions[0].name)
        for frame in innermost:
            _Frame(frame.loop_cond).replace(program)
        graph.delete_unused_nodes(graph.outputs)
