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
"""Refuse a TF1 TensorArray that is changed behind the back of its flow."""

from __future__ import annotations

from ..errors import NodeError
from ..graph import Block

_WRITES = ("TensorArrayScatterV3", "TensorArraySplitV3", "TensorArrayWriteV3")


def check_flows(block: Block) -> None:
    """The importer takes an array's contents from its flow, so a write must pass that on."""
    used = block.used_nodes()
    for node in block.all_nodes():
        if node.op in _WRITES and node not in used:
            raise NodeError(
                node, "only a control dependency waits for it: use the array it returns"
            )
