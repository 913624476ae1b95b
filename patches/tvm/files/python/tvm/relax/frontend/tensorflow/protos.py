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
"""Turn the nodes of a GraphDef, and the functions in its library, into the importer's graph."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

import tensorflow as tf

from .errors import NodeError
from .graph import Block, Node, Tensor

_MAX_INLINED_NODES = 2_000_000

# Variants that differ only in what TensorFlow's own optimizer or executor may do with them.
PLAIN_OPS = {
    "RefEnter": "Enter",
    "RefExit": "Exit",
    "RefIdentity": "Identity",
    "RefMerge": "Merge",
    "RefNextIteration": "NextIteration",
    "RefSwitch": "Switch",
    "StatefulPartitionedCall": "PartitionedCall",
    "StatelessCase": "Case",
    "StatelessIf": "If",
    "StatelessWhile": "While",
}
_CHECKS = {"Assert", "CheckNumerics", "CheckNumericsV2"}
HARMLESS = {"DisableCopyOnRead", "PrintV2", "TensorArrayCloseV3"}


@functools.cache
def _definition(op: str) -> Any:
    """The OpDef of an operator, or None if this TensorFlow does not have it."""
    try:
        return tf.Graph().op_def_for_type(op)
    except tf.errors.NotFoundError:
        return None


@functools.cache
def _has_effect(op: str) -> bool:
    definition = _definition(op)
    if definition is None or op in HARMLESS:
        return False
    writes = any(arg.is_ref for arg in definition.input_arg)
    return op in _CHECKS or writes or (definition.is_stateful and not definition.output_arg)


def _decode(kind: str | None, value: Any) -> Any:
    if kind == "s":
        return value.decode(errors="replace")
    if kind == "type":
        return tf.as_dtype(value).base_dtype.name
    if kind == "shape":
        return None if value.unknown_rank else [d.size if d.size >= 0 else None for d in value.dim]
    if kind == "tensor":
        return tf.make_ndarray(value) if tf.as_dtype(value.dtype).is_numpy_compatible else None
    if kind == "func":
        return value.name
    if kind == "list":
        return [_decode(key.name, item) for key, items in value.ListFields() for item in items]
    return value


def _attribute(proto: Any) -> Any:
    kind = proto.WhichOneof("value")
    return _decode(kind, getattr(proto, kind)) if kind else None


@functools.cache
def _defaults(op: str) -> dict[str, Any]:
    attrs = _definition(op).attr if _definition(op) else []
    return {a.name: _attribute(a.default_value) for a in attrs if a.HasField("default_value")}


def output_ports(node: Node) -> dict[str, range] | None:
    """The ports of each output that the node's operator declares, if TensorFlow knows it."""
    definition = _definition(node.op)
    if definition is None:
        return None
    ports, start = {}, 0
    for arg in definition.output_arg:
        ports[arg.name] = range(start, start + _tensor_count(node, arg))
        start = ports[arg.name].stop
    return ports


def _tensor_count(node: Node, arg: Any) -> int:
    if arg.number_attr:
        return node.attrs[arg.number_attr]
    return len(node.attrs[arg.type_list_attr]) if arg.type_list_attr else 1


def _check_inputs(node: Node) -> None:
    definition = _definition(node.op)
    if definition is not None:
        count = sum(_tensor_count(node, arg) for arg in definition.input_arg)
        if len(node.inputs) != count:
            raise NodeError(node, f"it has {len(node.inputs)} inputs, but takes {count}")


def _unlinked_node(proto: Any, scope: str) -> Node:
    op = PLAIN_OPS.get(proto.op, proto.op)
    node = Node(scope + proto.name, op, attrs=dict(_defaults(proto.op)), has_effect=_has_effect(op))
    for key, value in proto.attr.items():
        if not key.startswith("_") or key == "_user_specified_name":
            try:
                node.attrs[key] = _attribute(value)
            except (TypeError, ValueError) as error:
                raise NodeError(node, f"its attribute {key!r} is malformed: {error}") from error
    declared = _definition(op).attr if _definition(op) else []
    for attr in declared:
        # Nothing reads a type that follows from the inputs.
        if attr.name not in node.attrs and not (attr.type == "type" and proto.input):
            raise NodeError(node, f"it lacks the attribute {attr.name!r}")
    return node


def _find(nodes: dict[str, Node], reference: str) -> Tensor:
    """Resolve ``node``, ``node:port`` or, as functions write it, ``node:output:index``."""
    name, *rest = reference.split(":")
    node = nodes[name]
    index = int(rest[-1]) if rest else 0
    if len(rest) == 2 and (ports := output_ports(node)):
        index = ports[rest[0]][index]
    return Tensor(node, index)


def _read_nodes(protos: Iterable[Any], scope: str, nodes: dict[str, Node]) -> dict[str, Node]:
    for proto in protos:
        node = _unlinked_node(proto, scope)
        if nodes.setdefault(proto.name, node) is not node:
            raise NodeError(node, "another node has the same name")
    for proto in protos:
        node = nodes[proto.name]
        for reference in proto.input:
            try:
                if reference.startswith("^"):
                    node.after.append(nodes[reference[1:]])
                else:
                    node.inputs.append(_find(nodes, reference))
            except (LookupError, ValueError):
                raise NodeError(node, f"its input {reference!r} does not exist") from None
        _check_inputs(node)
    return nodes


def read_nodes(graph_def: Any) -> dict[str, Node]:
    """The nodes of a GraphDef by name, in its order."""
    return _read_nodes(graph_def.node, "", {})


class Library:
    """The functions of a GraphDef."""

    def __init__(self, graph_def: Any) -> None:
        self._functions = {f.signature.name: f for f in graph_def.library.function}
        self._nodes_made = 0

    def __contains__(self, name: str) -> bool:
        return name in self._functions

    def instantiate(self, name: str, caller: Node) -> Block:
        """A fresh copy of a function, with its nodes named after the caller."""
        if name not in self:
            raise NodeError(caller, f"the graph's library has no function {name!r}")
        function = self._functions[name]
        self._nodes_made += len(function.node_def) + 1
        if self._nodes_made > _MAX_INLINED_NODES:
            raise NodeError(caller, f"the graph's calls expand to over {_MAX_INLINED_NODES} nodes")
        scope = f"{caller.name}/"
        signature = function.signature
        parameters = {arg.name: Node(scope + arg.name, "Parameter") for arg in signature.input_arg}
        nodes = _read_nodes(function.node_def, scope, dict(parameters))
        try:
            results = [_find(nodes, function.ret[arg.name]) for arg in signature.output_arg]
            after = [nodes[function.control_ret[key]] for key in signature.control_output]
        except (LookupError, ValueError) as error:
            raise NodeError(caller, f"function {name!r} returns the unknown node {error}") from None
        return Block.computing(list(parameters.values()), results, after)
