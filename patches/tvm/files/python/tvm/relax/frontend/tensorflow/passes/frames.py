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
"""Turn the frame of a TF1 loop into a While node.

Each variable of the loop is a cycle: Enter -> Merge -> Switch -> body -> NextIteration -> Merge.
The Switch's other output goes to an Exit. An Enter without a Merge brings in a constant.
"""

from __future__ import annotations

from collections import defaultdict

from ..errors import NodeError
from ..graph import Block, Node, Tensor
from .scopes import Scopes, copy_region, is_branch_switch, is_loop_merge


def make_loops(scopes: Scopes) -> list[Node]:
    """Make a While for each outermost frame, and let its Exit nodes forward the results."""
    frames: dict[str, list[Node]] = defaultdict(list)
    for node, scope in scopes.of_node.items():
        if scope and isinstance(scope[0], str):
            frames[scope[0]].append(node)
    return [_make_loop(name, members, scopes) for name, members in frames.items()]


def _input_from(merge: Node, op: str) -> Node:
    found = [tensor.node for tensor in merge.inputs if tensor.node.op == op]
    if len(found) != 1:
        raise NodeError(merge, f"a loop variable needs one input from {op}, not {len(found)}")
    return found[0]


def _make_loop(name: str, members: list[Node], scopes: Scopes) -> Node:
    own = [node for node in members if len(scopes.of_node[node]) == 1]
    tests = [node for node in own if node.op == "LoopCond"]
    if len(tests) != 1:
        raise NodeError(members[0], f"its loop has {len(tests)} LoopCond nodes instead of one")
    enters = {node for node in own if node.op == "Enter"}
    merges = [node for node in own if is_loop_merge(node)]
    position = {merge: index for index, merge in enumerate(merges)}
    for node in own:
        if node.op == "Switch" and not is_branch_switch(node):
            if node.inputs[0].node not in position:
                raise NodeError(node, "it does not switch a variable of its loop")
            position[node] = position[node.inputs[0].node]
    region = set(members) - enters - position.keys() - {tests[0]}

    def block_for(results: list[Tensor]) -> Block:
        parameters = [Node(merge.name, "Parameter") for merge in merges]

        def rewire(tensor: Tensor) -> Tensor:
            if tensor.node in position:
                return Tensor(parameters[position[tensor.node]])
            return tensor.node.inputs[0] if tensor.node in enters else tensor

        block = copy_region(results, region.__contains__, rewire)
        block.parameters = parameters
        return block

    # Control inputs of a NextIteration or of the LoopCond may be the only way to an Assert.
    steps = [_input_from(merge, "NextIteration") for merge in merges]
    ends = [Node(end.name, "Identity", end.inputs, after=end.after) for end in (*tests, *steps)]
    region.update(ends)
    condition, body = block_for([Tensor(ends[0])]), block_for([Tensor(end) for end in ends[1:]])
    first_values = [_input_from(merge, "Enter").inputs[0] for merge in merges]
    loop = Node(name, "While", first_values, blocks=[condition, body])
    loop.after = [other for node in own if node in enters for other in node.predecessors()]
    for node in own:
        if node.op == "Exit":
            if node.inputs[0].node not in position:
                raise NodeError(node, "it does not return a variable of its loop")
            node.forward([Tensor(loop, position[node.inputs[0].node])])
            node.after = []
    return loop
