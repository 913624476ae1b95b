# Licensed to the Apache Software Foundation (ASF) under one
# or more contributor license agreements.  See the NOTICE file
# distributed with this work for additional information
# regarding copyright ownership.  The ASF licenses this file
# to you under the Apache License, Version 2.0 (the
# "License"); you may not use this file except in compliance
# with the License.  You may obtain a copy of the License at
#
#   http://www.apache.org/licenses/LICENSE-2.0
#
# Unless required by applicable law or agreed to in writing,
# software distributed under the License is distributed on an
# "AS IS" BASIS, WITHOUT WARRANTIES OR CONDITIONS OF ANY
# KIND, either express or implied.  See the License for the
# specific language governing permissions and limitations
# under the License.
"""The importer's own form of a TensorFlow graph.

Nodes refer to each other directly. A loop or a conditional holds blocks of further nodes, which
may use any tensor of the blocks around them. No walk recurses along edges, so a graph can be
as long as memory allows.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .errors import NodeError

#: How deep calls, loops and conditionals may be nested in each other.
MAX_NESTING = 64


class Tensor(NamedTuple):
    """One output of a node."""

    node: Node
    port: int = 0


@dataclass(eq=False, repr=False)
class Node:
    """An operator and its operands.

    A ``While`` has the blocks (condition, body), whose parameters are the loop's variables. The
    only input of an ``If`` (then, else) or a ``Case`` chooses between blocks without parameters.
    """

    name: str
    op: str
    inputs: list[Tensor] = field(default_factory=list)
    attrs: dict[str, Any] = field(default_factory=dict)
    #: Control inputs.
    after: list[Node] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    #: Whether running the node matters even if nothing uses its outputs.
    has_effect: bool = False
    #: The outputs that something uses; known once the graph is pruned.
    used_ports: frozenset[int] = frozenset()

    def __repr__(self) -> str:
        return f"<{self.op} {self.name!r}>"

    def predecessors(self) -> list[Node]:
        """The nodes of its inputs and control inputs."""
        return [tensor.node for tensor in self.inputs] + self.after

    def forward(self, tensors: Iterable[Tensor]) -> None:
        """Turn the node into one that only hands on `tensors`, so its users need no change."""
        self.op, self.inputs, self.attrs, self.blocks = "IdentityN", list(tensors), {}, []
        self.has_effect = False


@dataclass(eq=False)
class Block:
    """The nodes of a graph, a function, a branch or a part of a loop."""

    parameters: list[Node]
    nodes: list[Node]
    results: list[Tensor]

    @classmethod
    def computing(
        cls, parameters: list[Node], results: list[Tensor], after: Iterable[Node] = ()
    ) -> Block:
        """The block of all that TensorFlow would run for `results` and for the nodes `after`."""
        needed = reachable([*after, *(tensor.node for tensor in results)], Node.predecessors)
        given = set(parameters)
        return cls(parameters, [node for node in needed if node not in given], results)

    def walk(self) -> Iterator[Block]:
        """This block and every block within it."""
        yield self
        for node in self.nodes:
            for block in node.blocks:
                yield from block.walk()

    def all_nodes(self) -> Iterator[Node]:
        """The nodes of this block and of every block within it."""
        return (node for block in self.walk() for node in block.nodes)

    def used_nodes(self) -> set[Node]:
        """The nodes that give an input or a result, here or in the blocks within."""
        results = (tensor for block in self.walk() for tensor in block.results)
        inputs = (tensor for node in self.all_nodes() for tensor in node.inputs)
        return {tensor.node for tensor in (*results, *inputs)}

    def replace_uses(self, replacement: Callable[[Tensor], Tensor]) -> None:
        """Map every input and result, here and in the blocks within."""
        for block in self.walk():
            block.results = [replacement(tensor) for tensor in block.results]
            for node in block.nodes:
                node.inputs = [replacement(tensor) for tensor in node.inputs]


Neighbours = Callable[[Node], Iterable[Node]]


def reachable(roots: Iterable[Node], neighbours: Neighbours) -> list[Node]:
    """`roots` and all that they lead to, in an order that depends only on the graph."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for node in found:
        for other in neighbours(node):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


def in_order(nodes: Iterable[Node], needs: Neighbours) -> list[Node]:
    """Sort `nodes` so that each follows those of them that it needs."""
    finished: dict[Node, bool | None] = dict.fromkeys(nodes)
    order: list[Node] = []
    for root in finished:
        if finished[root]:
            continue
        finished[root] = False
        path = [(root, iter(needs(root)))]
        while path:
            node, pending = path[-1]
            for other in pending:
                state = finished.get(other, True)
                if state is False:
                    raise NodeError(other, "it is part of a cycle outside a loop")
                if state is None:
                    finished[other] = False
                    path.append((other, iter(needs(other))))
                    break
            else:
                finished[node] = True
                order.append(node)
                path.pop()
    return order


def source(tensor: Tensor) -> Tensor:
    """Look through the Identity nodes of a graph that has no cycle of them."""
    while tensor.node.op in ("Identity", "IdentityN"):
        tensor = tensor.node.inputs[tensor.port]
    return tensor
