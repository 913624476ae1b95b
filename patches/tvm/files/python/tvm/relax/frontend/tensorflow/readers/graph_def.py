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
"""Read a GraphDef, which does not say what its outputs are."""

from __future__ import annotations

import re
from typing import Any

from ..graph import Node, Tensor, reachable
from ..passes.scopes import Scopes
from ..protos import Library, read_nodes
from .model import Model, output_count

# Their further outputs only serve training.
_ONE_RESULT = re.compile(r"FusedBatchNorm.*")


def read_graph_def(graph_def: Any) -> Model:
    """Take the placeholders as inputs, and the tensors that nothing uses as outputs."""
    if not graph_def.node:
        raise ValueError("The GraphDef has no nodes")
    nodes = read_nodes(graph_def)
    inputs = {
        name: node
        for name, node in nodes.items()
        if node.op == "Placeholder" and node.attrs.get("dtype") != "resource"
    }
    outputs = {}
    for node in _final_nodes(list(nodes.values()), list(inputs.values())):
        count = 1 if _ONE_RESULT.fullmatch(node.op) else output_count(node) or 1
        for port in range(count):
            outputs[f"{node.name}:{port}" if port else node.name] = Tensor(node, port)
    return Model(nodes, Library(graph_def), inputs, outputs)


def _final_nodes(nodes: list[Node], inputs: list[Node]) -> list[Node]:
    users: dict[Node, list[Node]] = {node: [] for node in nodes}
    for node in nodes:
        for other in node.predecessors():
            users[other].append(node)
    scopes = Scopes(nodes)
    unused = [n for n in nodes if not users[n] and not scopes.of_tensor(Tensor(n))]
    unused = [n for n in unused if output_count(n) != 0 and not n.op.startswith("Assign")]

    # tf.function marks its arguments, and returns through nodes named Identity, Identity_1, ...
    returned = [n for n in unused if re.fullmatch(r"Identity(_\d+)?", n.name)]
    if returned and any("_user_specified_name" in node.attrs for node in inputs):
        return sorted(returned, key=lambda node: (len(node.name), node.name))

    # Initializers, savers and the counters of loops also end in nodes that nothing uses.
    data = [node for node in inputs if node.attrs.get("dtype") != "string"]
    fed = set(reachable(data, users.__getitem__)) - set(inputs)
    computed = [node for node in unused if node in fed]
    return [node for node in computed if not _ends_control_flow(node)] or computed or unused


def _ends_control_flow(node: Node) -> bool:
    if node.op == "Identity" and re.search(r"/Identity(_\d+)?$", node.name):
        return node.inputs[0].node.op in ("While", "If", "Case")
    return node.op == "Exit"
