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
"""Remove the nodes, loop variables and branch results that no result or effect depends on."""

from __future__ import annotations

from ..graph import Block, Node, Tensor

# A function's placeholders include the variables that it captures.
_VARIABLES = ("Placeholder", "VarHandleOp", "Variable", "VariableV2")


def prune(block: Block) -> None:
    """Remove what is dead. Control inputs go too: the order of the nodes has taken their place."""
    used = _used_ports(block)
    renumbered: dict[Tensor, Tensor] = {}
    for inner in block.walk():
        inner.nodes = [node for node in inner.nodes if node in used]
        for node in inner.nodes:
            node.after, node.used_ports = [], frozenset(used[node])
            if node.blocks:
                ports = sorted(used[node])
                renumbered.update((Tensor(node, p), Tensor(node, i)) for i, p in enumerate(ports))
                node.used_ports = frozenset(range(len(ports)))
                _keep_ports(node, ports)
    block.replace_uses(lambda tensor: renumbered.get(tensor, tensor))


def prune_assignments(block: Block) -> None:
    """Remove the assignments to variables that no result depends on, in this call or a later one.

    A Keras RNN with dropout advances its random seed even at inference.
    """
    writes = [n for n in block.all_nodes() if n.has_effect and n.op.startswith("Assign")]
    writes = [node for node in writes if node.inputs[0].node.op in _VARIABLES]
    if not writes:
        return
    for node in writes:
        node.has_effect = False
    read = {_variable(node) for node in _used_ports(block) if node.op in _VARIABLES}
    for node in writes:
        node.has_effect = _variable(node.inputs[0].node) in read
    prune(block)


def _variable(handle: Node) -> str | Node:
    return handle.attrs.get("shared_name") or handle


def _result_blocks(node: Node) -> list[Block]:
    return node.blocks[1:] if node.op == "While" else node.blocks


def _keep_ports(node: Node, ports: list[int]) -> None:
    for block in _result_blocks(node):
        block.results = [block.results[port] for port in ports]
    if node.op == "While":
        node.inputs = [node.inputs[port] for port in ports]
        for block in node.blocks:
            block.parameters = [block.parameters[port] for port in ports]


def _used_ports(block: Block) -> dict[Node, set[int]]:
    used: dict[Node, set[int]] = {}
    variables: dict[Node, Tensor] = {}
    pending = list(block.results)

    def keep(node: Node) -> None:
        if node not in used:
            used[node] = set()
            pending.extend(node.blocks[0].results if node.op == "While" else node.inputs)

    def keep_effects(inner: Block) -> bool:
        found = False
        for node in inner.nodes:
            for part in node.blocks:
                variables.update((p, Tensor(node, i)) for i, p in enumerate(part.parameters))
            if any([node.has_effect, *map(keep_effects, node.blocks)]):
                keep(node)
                found = True
        return found

    keep_effects(block)
    while pending:
        tensor = pending.pop()
        node, port = variables.get(tensor.node, tensor)
        keep(node)
        if port not in used[node]:
            used[node].add(port)
            pending.extend(part.results[port] for part in _result_blocks(node))
            if node.op == "While":
                pending.append(node.inputs[port])
    return used
