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
"""How sequences cross the border of a compiled model: as containers of tensors."""

from typing import Any

import onnx

from tvm import ir, relax

from ..lowering import Builder, Int, tensor_list
from ..lowering.branch import Value
from ..lowering.loop import loop
from ..lowering.subgraph import item
from ..lowering.tensor_list import TensorList
from .protos import dtype_name
from .signature import declared_shape


def held_type(declared: onnx.TypeProto) -> onnx.TypeProto:
    """The type of an input. One that is optional must be given all the same."""
    return declared.optional_type.elem_type if declared.HasField("optional_type") else declared


def unpack(bb: Builder, value: relax.Expr, declared: onnx.TypeProto) -> Value:
    """An input as the translator holds it."""
    if not held_type(declared).HasField("sequence_type"):
        return value
    element = held_type(declared).sequence_type.elem_type.tensor_type
    dtype, shape = dtype_name(element.elem_type), declared_shape(element)
    if shape is None:
        raise NotImplementedError(f"The input {value.name!r} needs a rank for its elements")

    def step(index: Int, state: list[Any], _: list[Any]) -> tuple[list[Any], list[Any]]:
        sizes = [n if isinstance(n, int) and n >= 0 else bb.fresh_sizes(1)[0] for n in shape]
        tensor = bb.match_cast(item(value, index), relax.TensorType(sizes, dtype))
        return [tensor_list.append(bb, state[0], tensor)], []

    size = relax.call_pure_packed("ffi.ArraySize", value, ty_args=ir.PrimType("int64"))
    boxed = relax.call_pure_packed("ffi.Shape", size, ty_args=relax.ShapeType(ndim=1))
    (length,) = bb.fresh_sizes(1)
    bb.match_cast(bb.emit(boxed), relax.ShapeType([length]))
    return loop(bb, step, [tensor_list.reserve(bb, 0, dtype)], count=length)[0][0]


def pack(bb: Builder, value: Value | None, name: str) -> relax.Expr:
    """An output as the compiled model returns it."""
    if value is None:
        raise ValueError(f"Empty optional graph outputs are not supported, but {name!r} is one")
    return tensor_list.to_container(bb, value) if isinstance(value, TensorList) else value
