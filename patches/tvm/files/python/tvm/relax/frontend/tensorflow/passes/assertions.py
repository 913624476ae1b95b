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
"""Reduce each Assert to its condition and a message."""

from __future__ import annotations

from ..graph import Block, Node


def simplify_assertions(block: Block) -> None:
    """Drop the data that an Assert would print, and the If that puts off computing that data."""
    for node in block.all_nodes():
        if node.op == "Assert":
            values = [t.node.attrs["value"] for t in node.inputs[1:] if t.node.op == "Const"]
            texts = [text for value in values if value.dtype == object for text in value.flat]
            message = " ".join(text.decode(errors="replace") for text in texts)
            node.attrs, node.inputs = {"message": message.strip()}, node.inputs[:1]
    for inner in block.walk():
        inner.nodes = [other for node in inner.nodes for other in (*_take_guarded(node), node)]


def _take_guarded(node: Node) -> list[Node]:
    if node.op != "If":
        return []
    otherwise = node.blocks[1]
    guarded = [n for n in otherwise.nodes if n.op == "Assert" and n.inputs == node.inputs]
    otherwise.nodes = [n for n in otherwise.nodes if n not in guarded]
    return guarded
