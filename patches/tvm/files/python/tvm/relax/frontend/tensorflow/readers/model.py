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
"""What every reader returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..errors import list_names
from ..graph import Node, Tensor
from ..protos import Library, output_ports


@dataclass
class Model:
    """A graph with the inputs, outputs and weights that its source gives it."""

    nodes: dict[str, Node]
    library: Library
    #: By the names that the user knows, in the order of the compiled function.
    inputs: dict[str, Node]
    outputs: dict[str, Tensor]
    #: Nodes that run on each call, whatever the outputs.
    effects: list[Node] = field(default_factory=list)
    #: Read only if needed: a checkpoint also holds the optimizer's state.
    weights: dict[Node, Callable[[], np.ndarray]] = field(default_factory=dict)

    def input(self, name: str) -> Node:
        """The input called `name`, or a PlaceholderWithDefault of that name."""
        bare = name.removesuffix(":0")
        node = self.inputs.get(name) or self.inputs.get(bare) or self.nodes.get(bare)
        optional = {k: n for k, n in self.nodes.items() if n.op == "PlaceholderWithDefault"}
        if node is None or node not in (*self.inputs.values(), *optional.values()):
            valid = list_names(self.inputs | optional)
            raise ValueError(
                f"shape_dict names {name!r}, which is no input. The inputs are {valid}"
            )
        return node

    def output(self, name: str) -> Tensor:
        """The output called `name`, or any tensor of the graph."""
        found = self.outputs.get(name) or self.outputs.get(name.removesuffix(":0"))
        found = found or find_tensor(self.nodes, name)
        if found is None:
            raise ValueError(
                f"The graph has no tensor {name!r}. Its outputs are {list_names(self.outputs)}, "
                f"and its nodes are {list_names(self.nodes)}"
            )
        return found


def output_count(node: Node) -> int | None:
    """How many outputs a node has, or None if TensorFlow does not know its operator."""
    ports = output_ports(node)
    return None if ports is None else sum(map(len, ports.values()))


def find_tensor(nodes: dict[str, Node], name: str) -> Tensor | None:
    """The tensor called ``node`` or ``node:port``, if there is one."""
    node_name, colon, port = name.partition(":")
    if node_name not in nodes or (colon and not port.isdecimal()):
        return None
    tensor = Tensor(nodes[node_name], int(port or 0))
    count = output_count(tensor.node)
    return tensor if count is None or tensor.port < count else None
