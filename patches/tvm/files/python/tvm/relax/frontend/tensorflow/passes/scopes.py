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
"""Find the TF1 loops and conditionals that each node lies in.

TensorFlow 1 has no nested graphs. A loop is the region between Enter and Exit nodes, and a branch
the region between Switch and Merge nodes. Freezing a TensorFlow 2 function gives the same form.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from ..errors import NodeError
from ..graph import MAX_NESTING, Block, Node, Tensor, in_order, reachable, source


class Branch(NamedTuple):
    """The region that runs when `selector` makes a Switch choose `port`."""

    selector: Tensor
    port: int


#: From the outside in. A string is the name of a loop's frame.
Scope = tuple[Branch | str, ...]


def is_loop_merge(node: Node) -> bool:
    """Whether the node joins a loop variable's first value with its next."""
    return node.op == "Merge" and any(t.node.op == "NextIteration" for t in node.inputs)


def is_branch_switch(node: Node) -> bool:
    """Whether the node leads into the branches of a conditional."""
    return node.op in ("Switch", "_SwitchN") and node.inputs[1].node.op != "LoopCond"


def _within_one_step(node: Node) -> list[Node]:
    loops_back = is_loop_merge(node)
    return [n for n in node.predecessors() if not (loops_back and n.op == "NextIteration")]


class Scopes:
    """The scope of each of `nodes`. Enter, Exit and Merge count as inside, Switch as outside."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.of_node: dict[Node, Scope] = {}
        for node in in_order(nodes, _within_one_step):
            around = [self.of_tensor(tensor) for tensor in node.inputs]
            around += [self.after(other) for other in node.after]
            scope = max(around, key=len, default=())
            if node.op == "Enter":
                scope = (*scope, node.attrs["frame_name"])
            if len(scope) > MAX_NESTING:
                raise NodeError(node, f"control flow is nested more than {MAX_NESTING} deep")
            self.of_node[node] = scope

    def after(self, node: Node) -> Scope:
        """The scope of a node that has only `node` as its control input."""
        scope = self.of_node.get(node, ())
        leaves = node.op == "Exit" or (node.op == "Merge" and not is_loop_merge(node))
        return scope[:-1] if leaves else scope

    def of_tensor(self, tensor: Tensor) -> Scope:
        """The scope of a node that has only `tensor` as its input."""
        scope = self.after(tensor.node)
        if tensor.node in self.of_node and is_branch_switch(tensor.node):
            return (*scope, Branch(source(tensor.node.inputs[1]), tensor.port))
        return scope


def copy_region(
    results: list[Tensor], inside: Callable[[Node], bool], rewire: Callable[[Tensor], Tensor]
) -> Block:
    """Copy what `results` need of a region into a block.

    `rewire` gives the replacement of a tensor that comes from outside the region.
    """
    roots = [tensor.node for tensor in results if inside(tensor.node)]
    region = reachable(roots, lambda node: filter(inside, node.predecessors()))
    copies = {node: replace(node) for node in region}

    def copied(tensor: Tensor) -> Tensor:
        node, port = tensor
        return Tensor(copies[node], port) if node in copies else rewire(tensor)

    for node in copies.values():
        node.inputs = [copied(tensor) for tensor in node.inputs]
        node.after = [copies[other] for other in node.after if other in copies]
    return Block([], list(copies.values()), [copied(tensor) for tensor in results])
