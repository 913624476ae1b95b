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
"""Read a MetaGraphDef and its checkpoint: a SavedModel, or a TF1 ``.meta`` file.

Nothing of the model is run. The graph that would restore the variables is only inspected, to
learn which entry of the checkpoint belongs to which of them.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from ..errors import list_names
from ..graph import Block, Node, Tensor
from ..passes import prepare
from ..protos import Library, read_nodes
from .graph_def import read_graph_def
from .model import Model, find_tensor


def read_saved_model(saved_model: Any, folder: Path, signature: str) -> Model:
    """Read one signature of the SavedModel in `folder`, with its inputs and outputs by key."""
    graphs = sorted(saved_model.meta_graphs, key=lambda g: list(g.meta_info_def.tags) != ["serve"])
    meta_graph = next((graph for graph in graphs if signature in graph.signature_def), None)
    if meta_graph is None:
        names = {key for graph in graphs for key in graph.signature_def if not key.startswith("__")}
        raise no_signature(signature, names)
    nodes = read_nodes(meta_graph.graph_def)

    def tensors(infos: Any) -> dict[str, Tensor]:
        found = {}
        for key in sorted(infos):
            tensor = find_tensor(nodes, infos[key].name)
            if tensor is None:
                raise ValueError(f"{key!r} in signature {signature!r} is not a dense tensor")
            found[key] = tensor
        return found

    definition = meta_graph.signature_def[signature]
    inputs = {}
    for key, tensor in tensors(definition.inputs).items():
        inputs[key] = _feed(tensor, definition.inputs[key])
    model = Model(nodes, Library(meta_graph.graph_def), inputs, tensors(definition.outputs))
    _find_weights(model, meta_graph, folder / "variables" / "variables")
    if meta_graph.HasField("object_graph_def"):
        _share_with_originals(model)
    return model


def read_checkpoint(meta_graph: Any, prefix: Path) -> Model:
    """Read the graph of a TF1 checkpoint whose files start with `prefix`."""
    model = read_graph_def(meta_graph.graph_def)
    _find_weights(model, meta_graph, prefix)
    return model


def no_signature(signature: str, names: Any) -> ValueError:
    """The error for a signature that is not among `names`."""
    valid = list_names(sorted(names))
    return ValueError(f"The SavedModel has no signature {signature!r}. Its signatures are {valid}")


def _feed(tensor: Tensor, info: Any) -> Node:
    """A TF1 signature may feed any tensor, in place of what computes it."""
    node = tensor.node
    if node.op != "Placeholder":
        if tensor.port:
            raise ValueError(
                f"The signature feeds {info.name!r}, which is not a node's first output"
            )
        shape = tf.TensorShape(info.tensor_shape)
        node.op, node.inputs, node.after = "Placeholder", [], []
        node.attrs = {
            "dtype": tf.as_dtype(info.dtype).name,
            "shape": None if shape.rank is None else shape.as_list(),
        }
    return node


def _find_weights(model: Model, meta_graph: Any, prefix: Path) -> None:
    restore = model.nodes.get(meta_graph.saver_def.restore_op_name.partition(":")[0])
    if restore is None:
        return
    block = Block.computing([], [], after=[restore])
    prepare(block, model.library)
    checkpoint = functools.cache(lambda: tf.train.load_checkpoint(str(prefix)))
    for node in block.nodes:
        if node.op in ("Assign", "AssignVariableOp") and node.inputs[1].node.op == "RestoreV2":
            variable, (restored, port) = node.inputs
            key, part = (t.node.attrs["value"].flat[port].decode() for t in restored.inputs[1:])
            model.weights[variable.node] = functools.partial(_load, checkpoint, prefix, key, part)


def _share_with_originals(model: Model) -> None:
    """Of a Keras 3 variable only a copy is restored, whose initializer reads the original."""
    for node in model.nodes.values():
        if node.op == "AssignVariableOp" and node.inputs[1].node.op == "ReadVariableOp":
            copy, original = node.inputs[0].node, node.inputs[1].node.inputs[0].node
            if copy in model.weights:
                model.weights.setdefault(original, model.weights[copy])


def _load(checkpoint: Callable[[], Any], prefix: Path, key: str, part: str) -> np.ndarray:
    try:
        value = np.asarray(checkpoint().get_tensor(key))
    except (tf.errors.OpError, ValueError, RuntimeError, IndexError) as error:
        raise ValueError(
            f"Cannot read the variable {key!r}: the checkpoint {prefix} is missing, truncated "
            f"or damaged ({error})"
        ) from error
    # A part of a partitioned variable is written "10 4 5,5:-": the whole shape, then for each
    # axis a start and a length, or a dash for all of it.
    extents = part.split()[-1].split(":") if part else []
    for axis, extent in enumerate(extents):
        if extent != "-":
            start, length = map(int, extent.split(","))
            value = value.take(range(start, start + length), axis)
    return value
