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
"""Read a traced ``tf.function``, with the present values of the variables that it uses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from ..graph import Tensor
from ..protos import Library, read_nodes
from .model import Model


def read_function(function: Any, input_names: Sequence[str] = ()) -> Model:
    """Read a ConcreteFunction. By default its inputs are named after their placeholders."""
    graph_def = function.graph.as_graph_def()
    nodes = read_nodes(graph_def)
    placeholders = [nodes[tensor.op.name] for tensor in function.inputs]
    arguments = placeholders[: len(placeholders) - len(function.captured_inputs)]
    names = input_names or [node.name for node in arguments]

    keys = [tensor.name.removesuffix(":0") for tensor in function.outputs]
    structure = function.structured_outputs
    is_flat = isinstance(structure, dict) and not any(map(tf.nest.is_nested, structure.values()))
    if is_flat and len(structure) == len(keys):
        keys = [str(key) for key in sorted(structure)]
    if len(set(keys)) < len(keys):
        keys = [f"output_{index}" for index in range(len(keys))]
    outputs = {k: Tensor(nodes[t.op.name], t.value_index) for k, t in zip(keys, function.outputs)}

    model = Model(nodes, Library(graph_def), dict(zip(names, arguments)), outputs)
    model.effects = [nodes[operation.name] for operation in function.graph.control_outputs]
    variables = {id(variable.handle): variable for variable in function.variables}
    for node, captured in zip(placeholders[len(arguments) :], function.captured_inputs):
        value = variables.get(id(captured), captured)
        if value.dtype != tf.resource and hasattr(value, "numpy"):
            model.weights[node] = value.numpy
    return model
