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
"""Operators that are defined by a graph: a model's own functions, and the standard's."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx

from tvm import relax

from ..lowering import dtype_of, scalars
from ..lowering.tensor_list import TensorList
from .protos import STANDARD_DOMAINS


def standard_schema(node: onnx.NodeProto, opset: int) -> Any:
    """The node's schema, if the standard defines its operator by a function."""
    if node.domain not in STANDARD_DOMAINS or not onnx.defs.has(node.op_type, opset):
        return None
    schema = onnx.defs.get_schema(node.op_type, opset)
    return schema if schema.has_function or schema.has_context_dependent_function else None


def standard_function(node: onnx.NodeProto, opset: int, inputs: Sequence[Any]) -> Any:
    """The standard's definition of a node, which may depend on its inputs' types."""
    schema = standard_schema(node, opset)
    if schema.has_function:
        version = _nearest(schema.function_opset_versions, opset)
        encoded = schema.get_function_with_opset_version(version)
    else:
        encoded = schema.get_context_dependent_function_with_opset_version(
            _nearest(schema.context_dependent_function_opset_versions, opset),
            node.SerializeToString(),
            [_type_of(value).SerializeToString() for value in inputs],
        )
    function = onnx.FunctionProto.FromString(encoded)
    if not function.node:
        raise ValueError("the standard has no definition for these inputs and attributes")
    defaults = (attribute.default_value for attribute in schema.attributes.values())
    function.attribute_proto.extend(default for default in defaults if default.name)
    return function


def _nearest(versions: Sequence[int], opset: int) -> int:
    return max((version for version in versions if version <= opset), default=min(versions))


def _type_of(value: relax.Expr | TensorList | None) -> onnx.TypeProto:
    def tensor_type(dtype: str, shape: Sequence[Any] | None) -> onnx.TypeProto:
        sizes = shape and [size if isinstance(size, int) else None for size in shape]
        return onnx.helper.make_tensor_type_proto(
            onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), sizes
        )

    if value is None:
        return onnx.TypeProto()
    if isinstance(value, TensorList):
        return onnx.helper.make_sequence_type_proto(tensor_type(value.dtype, value.shape))
    shape = value.ty.shape
    return tensor_type(dtype_of(value), None if shape is None else [*map(scalars.unwrap, shape)])


def bind(node: onnx.NodeProto, arguments: Mapping[str, onnx.AttributeProto]) -> onnx.NodeProto:
    """The node, with its references to the enclosing function's attributes followed."""
    if not any(attribute.ref_attr_name for attribute in node.attribute):
        return node
    bound = copy.deepcopy(node)
    del bound.attribute[:]
    for attribute in node.attribute:
        source = arguments.get(attribute.ref_attr_name) if attribute.ref_attr_name else attribute
        if source is not None:
            bound.attribute.append(source)
            bound.attribute[-1].name = attribute.name
    return bound
