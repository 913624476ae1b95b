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
"""Turn the Switch and Merge nodes of a TF1 conditional into an If or a Case node."""

from __future__ import annotations

import numpy as np

from ..errors import NodeError
from ..graph import Node, Tensor, reachable
from .scopes import Branch, Scopes, copy_region, is_branch_switch


def make_conditionals(scopes: Scopes) -> list[Node]:
    """Make a node for each outermost conditional, and let its Merge nodes forward the results."""
    region = {n: None for n, scope in scopes.of_node.items() if scope and _is_branch(scope[0])}
    merges = [node for node in region if node.op == "Merge" and not scopes.after(node)]
    for merge in merges:
        del region[merge]
    groups = _sharing_work(merges, region)
    arms = {merge: _arms(merge, scopes) for merge in merges}
    return [_make_conditional(group, arms, region, scopes) for group in groups]


def _is_branch(step: Branch | str) -> bool:
    return isinstance(step, Branch)


def _arms(merge: Node, scopes: Scopes) -> dict[Branch, int]:
    """The position among the Merge's inputs of the one that each branch gives."""
    found = [step for tensor in merge.inputs for step in scopes.of_tensor(tensor)]
    arms = {step: index for index, step in enumerate(found) if isinstance(step, Branch)}
    expected = {Branch(arm.selector, port) for arm in arms for port in range(len(merge.inputs))}
    if len(found) != len(merge.inputs) or arms.keys() != expected or len(arms) < 2:
        raise NodeError(merge, "its inputs are not the branches of one conditional")
    return arms


def _sharing_work(merges: list[Node], region: dict[Node, None]) -> list[list[Node]]:
    """Group the Merge nodes whose branches share a computation.

    The selector does not tell conditionals apart: one may use another's result under the same
    selector. Nor do constants and pivots, which TensorFlow's optimizer shares between them.
    """
    links: dict[Node, list[Node]] = {merge: [] for merge in merges}
    for node in region:
        plumbing = node.op in ("Const", "Identity", "NoOp")
        if not plumbing or any(n in links and n in region for n in node.predecessors()):
            links[node] = []
    for node in links:
        for other in node.predecessors():
            if other in links and other in region:
                links[node].append(other)
                links[other].append(node)
    groups, seen = [], set()
    for merge in merges:
        if merge not in seen:
            groups.append([n for n in reachable([merge], links.__getitem__) if n not in region])
            seen.update(groups[-1])
    return groups


def _make_conditional(
    merges: list[Node],
    arms: dict[Node, dict[Branch, int]],
    region: dict[Node, None],
    scopes: Scopes,
) -> Node:
    branches = sorted(arms[merges[0]], key=lambda branch: branch.port)
    for merge in merges:
        if arms[merge].keys() != set(branches):
            raise NodeError(merge, f"it shares nodes with {merges[0].name!r} but not its selector")
    selector = branches[0].selector
    node = Node(merges[0].name, "If", [selector])

    def rewire(tensor: Tensor) -> Tensor:
        is_switch = tensor.node in scopes.of_node and is_branch_switch(tensor.node)
        return tensor.node.inputs[0] if is_switch else tensor

    for branch in branches:
        positions = [arms[merge][branch] for merge in merges]
        results = [merge.inputs[index] for merge, index in zip(merges, positions)]
        block = copy_region(results, region.__contains__, rewire)
        # The second output of a Merge tells which of its inputs arrived.
        for merge, index in zip(merges, positions):
            block.nodes.append(Node(merge.name, "Const", attrs={"value": np.array(index, "int32")}))
            block.results.append(Tensor(block.nodes[-1]))
        node.blocks.append(block)

    def enclosed(inner: Node) -> list[Node]:
        return inner.predecessors() if inner in region or inner in group else []

    group = set(merges)
    around = [n for n in reachable(merges, enclosed) if n not in region and n not in group]
    node.after = [m for n in around for m in (n.predecessors() if is_branch_switch(n) else [n])]
    if any(n.op == "_SwitchN" for n in around):
        node.op = "Case"
    else:
        node.blocks.reverse()
    for index, merge in enumerate(merges):
        merge.forward([Tensor(node, index), Tensor(node, len(merges) + index)])
        merge.after = []
    return node
