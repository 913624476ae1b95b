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
"""Reading tensors, types and attributes out of ONNX's messages."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import onnx

STANDARD_DOMAINS = ("", "ai.onnx")


def dtype_name(code: int) -> str:
    """The name of one of ``TensorProto``'s element types."""
    if code == onnx.TensorProto.UNDEFINED or code not in onnx.TensorProto.DataType.values():
        raise ValueError(f"{code} is not an element type")
    return onnx.helper.tensor_dtype_to_np_dtype(code).name


def read_tensor(tensor: onnx.TensorProto | onnx.SparseTensorProto) -> np.ndarray:
    """The contents of a tensor, which must all be in the message."""
    if isinstance(tensor, onnx.SparseTensorProto):
        values, indices = read_tensor(tensor.values), read_tensor(tensor.indices)
        dense = np.zeros(tensor.dims, values.dtype)
        flat = indices if indices.ndim == 1 else np.ravel_multi_index(indices.T, dense.shape)
        dense.put(flat, values)
        return dense
    if tensor.data_location == tensor.EXTERNAL and not tensor.raw_data:
        raise ValueError(
            f"The tensor {tensor.name!r} is in an external file that was not loaded. "
            "Open the model with onnx.load(path), which reads such files."
        )
    if tensor.data_type == tensor.STRING:
        raise NotImplementedError(f"The tensor {tensor.name!r} holds strings, which TVM lacks")
    try:
        dtype_name(tensor.data_type)
        return onnx.numpy_helper.to_array(tensor)
    except ValueError as error:
        raise ValueError(f"The tensor {tensor.name!r} is damaged: {error}") from error


def initializers(graph: onnx.GraphProto) -> Iterator[tuple[str, np.ndarray]]:
    """The names and the contents of a graph's constant tensors."""
    yield from ((tensor.name, read_tensor(tensor)) for tensor in graph.initializer)
    yield from ((tensor.values.name, read_tensor(tensor)) for tensor in graph.sparse_initializer)


def attribute_value(attribute: onnx.AttributeProto) -> Any:
    """An attribute as a Python value, with text decoded and a tensor as an array."""
    value = onnx.helper.get_attribute_value(attribute)
    if attribute.type in (attribute.TENSOR, attribute.SPARSE_TENSOR):
        return read_tensor(value)
    if attribute.type == attribute.STRINGS:
        return [text.decode() for text in value]
    return value.decode() if attribute.type == attribute.STRING else value


def all_nodes(nodes: Sequence[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    """Some nodes, and those of their subgraphs."""
    for node in nodes:
        yield node
        for attribute in node.attribute:
            yield from all_nodes(attribute.g.node)


def qualified_name(node: onnx.NodeProto) -> str:
    """A node's operator, with its domain in front unless that is the standard one."""
    return node.op_type if node.domain in STANDARD_DOMAINS else f"{node.domain}.{node.op_type}"


def describe(node: onnx.NodeProto) -> str:
    """A node's name, or else that of its first output, and its operator."""
    return f"node {node.name or next(iter(node.output), '')!r} ({qualified_name(node)})"
