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
"""Errors that point at a node of the TensorFlow graph."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .graph import Node

_MAX_NAMES = 30


class NodeError(ValueError):
    """A node cannot be imported. The message names it, its operator and the cause."""

    def __init__(self, node: Node, cause: str) -> None:
        super().__init__(f"Cannot import node {node.name!r} ({node.op}): {cause}")


def list_names(names: Iterable[str]) -> str:
    """Quote names for a message, leaving out the middle of a long list."""
    quoted = [repr(name) for name in names]
    if len(quoted) > _MAX_NAMES:
        half = _MAX_NAMES // 2
        quoted[half:-half] = [f"... ({len(quoted) - 2 * half} more)"]
    return ", ".join(quoted) or "(none)"
