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
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx

import tvm
from tvm import relax

from ..lowering import Builder, dtype_of, scalars
from ..lowering.tensor_list import TensorList
from .protos import STANDARD_DOMAINS, all_nodes
from .translator import NodeError, Rest, Scope, Translator


class ExpandingTranslator(Translator):
    """A :class:`Translator` that expands the model's functions, and else the standard's."""

    def __init__(
        self,
        bb: Builder,
        converters: Mapping[str, Callable[..., Any]],
        kept: Mapping[relax.Var, tvm.runtime.Tensor],
        local_functions: Sequence[onnx.FunctionProto],
    ) -> None:
        super().__init__(bb, converters, kept)
        self._functions = {(f.domain, f.name, f.overload): f for f in local_functions}

    def unsupported(self, nodes: Sequence[onnx.NodeProto], opset: int) -> list[onnx.NodeProto]:
        found = super().unsupported(nodes, opset)
        for function in self._functions.values():
            found += super().unsupported(function.node, _opset_of(function, opset))
        return found

    def find(self, node: onnx.NodeProto, opset: int) -> Callable[..., Any] | None:
        if (node.domain, node.op_type, node.overload) in self._functions:
            return self._expand
        return super().find(node, opset) or (self._expand if _schema(node, opset) else None)

    def _expand(self, node: onnx.NodeProto, inputs: list[Any], scope: Scope, _: Rest) -> list[Any]:
        function = self._functions.get((node.domain, node.op_type, node.overload))
        if function is None:
            function = _standard_function(node, scope.opset, inputs)
        values = ChainMap(dict.fromkeys(function.input) | dict(zip(function.input, inputs)))
        inner = Scope(_opset_of(function, scope.opset), values, scope.depth + 1, scope.steps)
        wanted = [name if used else "" for name, used in zip(function.output, node.output)]
        try:
            return self.walk(_body(function, node), inner, wanted, list)
        except NodeError as error:
            raise ValueError(f"in its definition: {error}") from error


def _opset_of(function: onnx.FunctionProto, default: int) -> int:
    imports = function.opset_import
    return next((entry.version for entry in imports if entry.domain in STANDARD_DOMAINS), default)


def _schema(node: onnx.NodeProto, opset: int) -> Any:
    """The node's schema, if the standard defines its operator by a function."""
    if node.domain not in STANDARD_DOMAINS or not onnx.defs.has(node.op_type, opset):
        return None
    schema = onnx.defs.get_schema(node.op_type, opset)
    return schema if schema.has_function or schema.has_context_dependent_function else None


def _standard_function(node: onnx.NodeProto, opset: int, inputs: Sequence[Any]) -> Any:
    """The standard's definition of a node, which may depend on its inputs' types."""
    schema = _schema(node, opset)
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


def _body(function: onnx.FunctionProto, call: onnx.NodeProto) -> Sequence[onnx.NodeProto]:
    """A function's nodes, with the call's attributes in place of the references to them."""
    arguments = {a.name: a for a in (*function.attribute_proto, *call.attribute)}
    nodes = copy.deepcopy(function).node
    for node in list(all_nodes(nodes)):
        for attribute in [a for a in node.attribute if a.ref_attr_name]:
            name, source = attribute.name, arguments.get(attribute.ref_attr_name)
            if source is None:
                node.attribute.remove(attribute)
            else:
                attribute.CopyFrom(source)
                attribute.name = name
    return nodes
