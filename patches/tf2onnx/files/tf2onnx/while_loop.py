# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.while_loop - what the variables of a While node do
"""

from collections.abc import Iterator
from typing import Any

from tf2onnx import tf_nodes
from tf2onnx.graph import Node
from tf2onnx.program import Program


class WhileLoop:
    """A variable is known by its position among the node's inputs. Tensors are the body's, unless said otherwise."""

    def __init__(self, program: Program, node: Node) -> None:
        self.node, self.graph = node, node.graph
        functions = program.callees(node)
        self.body, self.cond = functions["body"], functions["cond"]
        self.variables = range(len(node.input))

    def producer(self, tensor: str) -> Node:
        return tf_nodes.producer(self.body, tensor)

    def variable(self, tensor: str) -> int | None:
        """The variable whose value at the start of a step is `tensor`."""
        node = self.producer(tensor)
        return self.body.inputs.index(node) if node in self.body.inputs else None

    def result(self, variable: int) -> str:
        """The variable's value at the end of a step."""
        return tf_nodes.source(self.body, self.body.outputs[variable])

    def is_invariant(self, variable: int) -> bool:
        return self.variable(self.result(variable)) == variable

    def outer(self, tensor: str) -> str | None:
        """The tensor outside the loop that `tensor` equals in every step."""
        variable = self.variable(tensor)
        return self.node.input[variable] if variable is not None and self.is_invariant(variable) else None

    def constant(self, tensor: str) -> Any:
        outer = self.outer(tensor)
        return tf_nodes.constant(self.graph, outer) if outer else tf_nodes.constant(self.body, tensor)

    def increment(self, variable: int | None) -> int | None:
        """The constant that each step adds to the variable."""
        node = None if variable is None else self.producer(self.result(variable))
        if node is None or node.type not in (*tf_nodes.ADD, "Sub"):
            return None
        for old, amount in [node.input] if node.type == "Sub" else [node.input, node.input[::-1]]:
            if self.variable(old) == variable and isinstance(value := self.constant(amount), int):
                return -value if node.type == "Sub" else value
        return None

    def counts_steps(self, variable: int | None) -> bool:
        """Whether the variable is 0, 1, 2 and so on."""
        if variable is None or self.increment(variable) != 1:
            return False
        return tf_nodes.constant(self.graph, self.node.input[variable]) == 0

    def limits(self, condition: str | None = None) -> list[str | int] | None:
        """Constants and outer tensors, the least of which is the number of steps. None for any other condition."""
        node = tf_nodes.producer(self.cond, condition or self.cond.outputs[0])
        if node.type == "LogicalAnd":
            first, second = map(self.limits, node.input)
            return first and second and first + second
        if node.type != "Less":
            return None
        counter, limit = (tf_nodes.producer(self.cond, operand) for operand in node.input)
        if counter not in self.cond.inputs or not self.counts_steps(self.cond.inputs.index(counter)):
            return None
        if limit.is_const():
            return [limit.get_tensor_value()]
        if limit in self.cond.inputs and self.is_invariant(variable := self.cond.inputs.index(limit)):
            return [self.node.input[variable]]
        return None

    def key(self, limit: str | int) -> Any:
        """See tf_nodes.scalar."""
        return tf_nodes.scalar(self.graph, limit) if isinstance(limit, str) else limit


def while_loops(program: Program) -> Iterator[WhileLoop]:
    for graph in list(program.graphs()):
        if any(node.type in ("While", "StatelessWhile") for node in graph.get_nodes()):
            graph.delete_unused_nodes(graph.outputs)
            for node in sorted(graph.get_nodes(), key=lambda node: node.name):
                if node.type in ("While", "StatelessWhile"):
                    yield WhileLoop(program, node)
