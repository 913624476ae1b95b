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
"""Walk a prepared graph and emit Relax for each node."""

from __future__ import annotations

import functools
from collections import ChainMap
from collections.abc import Iterator, Sequence
from typing import Any

import tvm
from tvm import relax

from .. import lowering
from .errors import NodeError
from .graph import Block, Node, Tensor
from .registry import Operator, operators

Values = ChainMap[Node, list[Any]]

_TYPE_ATTRIBUTES = "T Tparams Tcomplex Tout SrcT DstT dtype element_dtype out_type".split()
_FOREIGN_TYPES = ("string", "complex", "qint", "quint")


def foreign_type(node: Node) -> str | None:
    """The name of a type of the node's tensors that TVM does not have, if there is one."""
    types = (node.attrs.get(key) for key in _TYPE_ATTRIBUTES)
    return next((t for t in types if isinstance(t, str) and t.startswith(_FOREIGN_TYPES)), None)


def _translation(node: Node) -> Operator | None:
    dtype = foreign_type(node)
    if dtype and not dtype.startswith("complex"):
        return None
    return operators(on_complex=bool(dtype)).get(node.op)


def _unconditional_nodes(block: Block) -> Iterator[Node]:
    for node in block.nodes:
        yield node
        if node.op == "While":
            for inner in node.blocks:
                yield from _unconditional_nodes(inner)


class Translator:
    """Translates one graph into the function that `bb` is building."""

    def __init__(self, graph: Block) -> None:
        self._graph = graph
        # A branch may prove to be dead, such as dropout's, so its operators are judged later.
        if not all(map(_translation, _unconditional_nodes(graph))):
            raise self._unsupported()

    def translate(self, bb: lowering.Builder, given: dict[Node, relax.Var]) -> list[Any]:
        """Emit the graph, with the values of some nodes `given`, and return its results."""
        return self._block(bb, self._graph, ChainMap({n: [v] for n, v in given.items()}))

    def _block(
        self, bb: lowering.Builder, block: Block, outer: Values, arguments: Sequence[Any] = ()
    ) -> list[Any]:
        values = outer.new_child({p: [a] for p, a in zip(block.parameters, arguments)})
        for node in block.nodes:
            if node not in values:
                values[node] = self._node(bb, node, values)
        return [_value(values, tensor) for tensor in block.results]

    def _node(self, bb: lowering.Builder, node: Node, values: Values) -> list[Any]:
        operator = _translation(node)
        if operator is None:
            raise self._unsupported()
        blocks = [functools.partial(self._block, bb, block, values) for block in node.blocks]
        inputs = [_value(values, tensor) for tensor in node.inputs]
        try:
            with bb.label(f"node {node.name!r} ({node.op})"):
                return operator.apply(bb, inputs, {**node.attrs, "node": node, "blocks": blocks})
        except (NodeError, tvm.error.OpNotImplemented):
            raise
        except Exception as error:
            raise NodeError(node, str(error) or type(error).__name__) from error

    def _unsupported(self) -> Exception:
        found: dict[str, Node] = {}
        for node in self._graph.all_nodes():
            if _translation(node) is None:
                dtype = foreign_type(node)
                found.setdefault(f"{node.op} on {dtype} tensors" if dtype else node.op, node)
        lines = [f"\n  {what} (node {node.name!r})" for what, node in sorted(found.items())]
        return tvm.error.OpNotImplemented(
            "The following operators are not supported for frontend TensorFlow:" + "".join(lines)
        )


def _value(values: Values, tensor: Tensor) -> Any:
    outputs = values[tensor.node]
    if not 0 <= tensor.port < len(outputs):
        raise NodeError(tensor.node, f"its output {tensor.port} is used, but is not supported")
    return outputs[tensor.port]
