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
"""Let every node use its operands directly, rather than through nodes that only hand them on."""

from __future__ import annotations

from ..graph import Block, Node, Tensor

#: The operators whose outputs are their first inputs. Variables are constant by now.
IDENTITIES = frozenset(
    {
        "DebugGradientIdentity",
        "DeepCopy",
        "GuaranteeConst",
        "Identity",
        "IdentityN",
        "PlaceholderWithDefault",
        "PreventGradient",
        "Print",
        "ReadVariableOp",
        "Snapshot",
        "StopGradient",
    }
)


def bypass_identities(block: Block) -> None:
    """Bypass identities, loop variables that never change, and results equal in all branches."""
    aliases: dict[Tensor, Tensor] = {}

    def resolve(tensor: Tensor) -> Tensor:
        while tensor in aliases:
            tensor = aliases[tensor]
        return tensor

    def visit(node: Node) -> None:
        for inner in node.blocks:
            for other in inner.nodes:
                visit(other)
        if node.op in IDENTITIES:
            for port, tensor in enumerate(node.inputs):
                aliases[Tensor(node, port)] = resolve(tensor)
        elif node.op == "While":
            condition, body = node.blocks
            for port, (parameter, result) in enumerate(zip(body.parameters, body.results)):
                if resolve(result) == Tensor(parameter):
                    same = Tensor(node, port), Tensor(parameter), Tensor(condition.parameters[port])
                    aliases.update(dict.fromkeys(same, resolve(node.inputs[port])))
        else:
            for port, results in enumerate(zip(*(inner.results for inner in node.blocks))):
                if len(node.blocks) > 1 and len(set(map(resolve, results))) == 1:
                    aliases[Tensor(node, port)] = resolve(results[0])

    for node in block.nodes:
        visit(node)
    block.replace_uses(resolve)
