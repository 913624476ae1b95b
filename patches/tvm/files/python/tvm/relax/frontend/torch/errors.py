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
"""Errors that point at a node, and at the line of the model that it came from."""

import os
import re
from collections import Counter
from collections.abc import Mapping

import torch
from torch import fx

_FRAME = re.compile(r'File "(.*)", line (\d+), in .*(?:\n +(?!File ")(.*))?')


class NodeError(ValueError):
    """A node cannot be imported. The message names it, its operator and the cause."""

    def __init__(self, node: fx.Node, operator: str, cause: Exception) -> None:
        super().__init__(f"Cannot import {operator} at {describe(node)}: {cause}")


class UnsupportedError(Exception):
    """An operator has no translation. The message is its name."""


def unsupported_operators(names: Mapping[fx.Node, str]) -> ValueError:
    """The error that lists each operator without a translation, with its first node."""
    lines = ["Unsupported operators:"]
    for name, count in Counter(names.values()).items():
        first = next(node for node in names if names[node] == name)
        lines.append(f"  {name} at {describe(first)}" + f", and {count - 1} more" * (count > 1))
    return ValueError("\n".join(lines))


def describe(node: fx.Node) -> str:
    """The node's name, with the line of the user's code if the graph has recorded it."""
    frames = _FRAME.findall(node.meta.get("stack_trace") or "")
    library = f"{os.sep}{torch.__name__}{os.sep}(nn|_\\w+|fx|export|functional.py|utils)\\b"
    own = [frame for frame in frames if not re.search(library, frame[0])] or frames
    if own:
        path, line, code = own[-1]
        return f"node {node.name!r} ({os.path.basename(path)}:{line}{code and ': '}{code})"
    modules = [path for path, _ in (node.meta.get("nn_module_stack") or {}).values() if path]
    return f"node {node.name!r}" + (f" (in the module {modules[-1]!r})" if modules else "")
