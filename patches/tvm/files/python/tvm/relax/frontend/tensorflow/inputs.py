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
"""The parameters of the imported function: the model's inputs and, if wanted, its weights."""

from __future__ import annotations

import numbers
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tvm import relax, tirx

from .errors import list_names
from .graph import Block, Node
from .readers.model import Model
from .translator import foreign_type

Shape = Sequence[int | str | None]

_VARIABLES = ("VarHandleOp", "Variable", "VariableV2")


def apply_shapes(model: Model, shapes: Mapping[str, Shape]) -> None:
    """Refine the inputs' shapes. A PlaceholderWithDefault that is named becomes an input."""
    for name, shape in shapes.items():
        node = model.input(name)
        if node.op == "PlaceholderWithDefault":
            node.op, node.inputs, node.after = "Placeholder", [], []
            position = {other: index for index, other in enumerate(model.nodes.values())}
            inputs = [*model.inputs.items(), (node.name, node)]
            model.inputs = dict(sorted(inputs, key=lambda item: position[item[1]]))
        node.attrs["shape"] = _refine(name, node.attrs.get("shape"), shape)


def _refine(name: str, declared: Shape | None, given: Any) -> Shape:
    def is_dim(dim: Any) -> bool:
        is_size = isinstance(dim, numbers.Integral) and int(dim) >= 0
        return is_size or dim is None or isinstance(dim, str)

    if isinstance(given, str) or not hasattr(given, "__iter__") or not all(map(is_dim, given)):
        raise ValueError(
            f"shape_dict gives {name!r} the shape {given!r}, but a shape is a list of sizes, "
            "names and None"
        )
    dims = [int(dim) if isinstance(dim, numbers.Integral) else dim for dim in given]
    if declared is None:
        return dims
    if len(dims) != len(declared) or any(
        None not in (old, new) and old != new for old, new in zip(declared, dims)
    ):
        raise ValueError(
            f"shape_dict gives {name!r} the shape {tuple(dims)}, which contradicts its shape in "
            f"the graph, {tuple(declared)}"
        )
    return [old if new is None else new for old, new in zip(declared, dims)]


def load_weights(model: Model, graph: Block) -> None:
    """Turn the variables and captured tensors that the graph uses into constants."""
    missing = []
    tables = {n.inputs[0].node for n in graph.all_nodes() if n.op.startswith("LookupTable")}
    for node in graph.all_nodes():
        if node in model.weights:
            value = np.asarray(model.weights[node]())
            dtype = "string" if value.dtype.kind in "OS" else value.dtype.name
            node.op, node.attrs = "Const", {"value": value, "dtype": dtype}
        elif node.op in _VARIABLES or (_is_handle(node) and node not in tables):
            missing.append(node.name)
    if missing:
        raise ValueError(
            f"The graph has variables but no values for them: {list_names(missing)}. Pass the "
            "SavedModel, the checkpoint or the tf.function, or freeze the graph"
        )


def _is_handle(node: Node) -> bool:
    return node.op == "Placeholder" and node.attrs.get("dtype") == "resource"


def input_variables(model: Model, graph: Block) -> dict[Node, relax.Var]:
    """A variable for each input. Dims of one name share a symbol; each None gets its own."""
    used = graph.used_nodes()
    symbols: dict[str, tirx.Var] = {}

    def dim(size: int | str | None, unnamed: str) -> Any:
        if isinstance(size, str):
            return symbols.setdefault(size, tirx.Var(_identifier(size), "int64"))
        return tirx.Var(_identifier(unnamed), "int64") if size is None else size

    variables = {}
    for name, node in model.inputs.items():
        shape, dtype = node.attrs.get("shape"), node.attrs["dtype"]
        is_foreign = foreign_type(node) or dtype in ("variant", "resource")
        if node not in used and (shape is None or is_foreign):
            continue
        if is_foreign:
            raise ValueError(f"The input {name!r} is a {dtype} tensor, which TVM does not have")
        if shape is None:
            raise ValueError(
                f"The input {name!r} has an unknown rank: give its shape in shape_dict"
            )
        dims = [dim(size, f"{name}_dim{axis}") for axis, size in enumerate(shape)]
        variables[node] = relax.Var(_identifier(name), relax.TensorType(dims, dtype))
    return variables


def weight_variables(graph: Block) -> dict[Node, relax.Var]:
    """A variable for each weight: a floating-point constant that is not a scalar."""
    variables = {}
    for node in graph.all_nodes():
        value = node.attrs["value"] if node.op == "Const" else None
        if value is not None and value.ndim and "float" in value.dtype.name:
            ty = relax.TensorType(value.shape, value.dtype.name)
            variables[node] = relax.Var(_identifier(node.name), ty)
    return variables


def _identifier(name: str) -> str:
    return re.sub(r"\W|^(?=\d)", "_", name)
