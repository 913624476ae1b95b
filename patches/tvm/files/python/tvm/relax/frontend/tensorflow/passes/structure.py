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
"""Give a block its final structure: functional control flow, no calls, nodes in order."""

from __future__ import annotations

from ..errors import NodeError
from ..graph import MAX_NESTING, Block, Node, Tensor, in_order
from ..protos import Library
from .frames import make_loops
from .scopes import Scopes
from .switches import make_conditionals

DATAFLOW_OPS = {"Enter", "Exit", "LoopCond", "Merge", "NextIteration", "Switch", "_SwitchN"}


def structure(block: Block, library: Library, depth: int = 0) -> None:
    """Replace TF1 control flow by While, If and Case nodes, inline calls and sort the nodes."""
    if depth > MAX_NESTING and block.nodes:
        cause = f"it is recursive, or nested more than {MAX_NESTING} deep"
        raise NodeError(block.nodes[0], cause)
    if any(node.op in DATAFLOW_OPS for node in block.nodes):
        _nest_regions(block)
    nodes = []
    for node in in_order(block.nodes, Node.predecessors):
        is_call = node.op == "PartitionedCall" or node.op in library
        if is_call or (node.op in ("While", "If", "Case") and not node.blocks):
            _attach_functions(node, library)
        for inner in node.blocks:
            structure(inner, library, depth + 1)
        if is_call:
            nodes += node.blocks[0].nodes
            node.forward(node.blocks[0].results)
        nodes.append(node)
    block.nodes = nodes


def _nest_regions(block: Block) -> None:
    scopes = Scopes(block.nodes)
    for tensor in block.results:
        if scopes.of_tensor(tensor):
            raise NodeError(tensor.node, "it is inside a loop or a branch, so it is no output")
    outside = [node for node in block.nodes if not scopes.after(node)]
    made = make_conditionals(scopes) + make_loops(scopes)
    block.nodes = [node for node in outside if node.op not in ("Switch", "_SwitchN")] + made
    for node in block.nodes:
        if node.op in DATAFLOW_OPS:
            raise NodeError(node, "it belongs to no loop or conditional")


def _attach_functions(node: Node, library: Library) -> None:
    if node.op == "While":
        names = [node.attrs["cond"], node.attrs["body"]]
    elif node.op == "If":
        names = [node.attrs["then_branch"], node.attrs["else_branch"]]
    elif node.op == "Case":
        names = node.attrs["branches"]
    else:
        names = [node.attrs["f"] if node.op == "PartitionedCall" else node.op]
    node.blocks = [library.instantiate(name, node) for name in names]
    arguments: list[Tensor] = node.inputs[1:] if node.op in ("If", "Case") else node.inputs
    for name, block in zip(names, node.blocks):
        if len(block.parameters) != len(arguments):
            cause = f"{name!r} takes {len(block.parameters)} arguments, not {len(arguments)}"
            raise NodeError(node, cause)
        if node.op != "While":
            for parameter, argument in zip(block.parameters, arguments):
                parameter.forward([argument])
            block.nodes, block.parameters = block.parameters + block.nodes, []
    if node.op != "While":
        node.inputs = node.inputs[:1]
