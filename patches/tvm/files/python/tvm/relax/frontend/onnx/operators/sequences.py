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
"""Sequences of tensors, and optional values. An optional is its value, or None if it is empty."""

from typing import Any

import onnx

from tvm.relax import Expr, op

from ...lowering import (
    Builder,
    Int,
    axis_index,
    const,
    dims,
    dtype_of,
    from_scalars,
    integer,
    rank,
    scalars,
    slicing,
    tensor_list,
)
from ...lowering.branch import Value
from ...lowering.loop import loop
from ...lowering.reshaping import moved_axis
from ...lowering.tensor_list import TensorList
from ..operands import choice, vector
from ..protos import dtype_name
from ..registry import operator


@operator("Optional")
def _optional(bb: Builder, value: Value | None = None, *, type: Any = None) -> list[Value | None]:
    if value is None and type is None:
        raise ValueError("Optional without an input must specify the type attribute.")
    return [value]


@operator("OptionalHasElement")
def _optional_has_element(bb: Builder, value: Value | None = None) -> Expr:
    return const(value is not None)


@operator("OptionalGetElement")
def _optional_get_element(bb: Builder, value: Value | None = None) -> Value:
    if value is None:
        raise ValueError("OptionalGetElement cannot access an empty optional.")
    return value


def _index(bb: Builder, position: Expr, length: Int) -> Int:
    index = integer(bb, position)
    return index if bb.proves(index >= 0) else scalars.select(index < 0, index + length, index)


@operator("SequenceEmpty")
def _sequence_empty(bb: Builder, *, dtype: int = onnx.TensorProto.FLOAT) -> TensorList:
    return tensor_list.reserve(bb, 0, dtype_name(dtype))


@operator("SequenceConstruct")
def _sequence_construct(bb: Builder, *tensors: Expr) -> TensorList:
    return tensor_list.from_items(bb, tensors)


@operator("SequenceLength")
def _sequence_length(bb: Builder, sequence: TensorList) -> Expr:
    return from_scalars(bb, sequence.length)


@operator("SequenceAt")
def _sequence_at(bb: Builder, sequence: TensorList, position: Expr) -> Expr:
    return tensor_list.read(bb, sequence, _index(bb, position, sequence.length))


@operator("SequenceInsert")
def _sequence_insert(
    bb: Builder, sequence: TensorList, x: Expr, position: Expr | None = None
) -> TensorList:
    if position is None:
        return tensor_list.append(bb, sequence, x)
    return tensor_list.insert(bb, sequence, _index(bb, position, sequence.length), x)


@operator("SequenceErase")
def _sequence_erase(bb: Builder, sequence: TensorList, position: Expr | None = None) -> TensorList:
    length = sequence.length
    index = length - 1 if position is None else _index(bb, position, length)
    return tensor_list.erase(bb, sequence, index)


@operator("ConcatFromSequence")
def _concat_from_sequence(
    bb: Builder, sequence: TensorList, *, axis: int = 0, new_axis: int = 0
) -> Expr:
    bb.require(sequence.length > 0, "the sequence is empty")
    if choice({0: False, 1: True}, new_axis, "new_axis"):
        return moved_axis(bb, tensor_list.stack(bb, sequence), 0, axis)
    return tensor_list.concat(bb, sequence, axis)


@operator("SplitToSequence", settings=["split"])
def _split_to_sequence(
    bb: Builder, x: Expr, split: Expr | None = None, *, axis: int = 0, keepdims: int = 1
) -> TensorList:
    axis = axis_index(axis, rank(bb, x))
    if split is None:
        rows = moved_axis(bb, x, axis, 0)
        return tensor_list.from_tensor(bb, op.expand_dims(rows, axis + 1) if keepdims else rows)
    if rank(bb, split):
        parts = slicing.split(bb, x, axis, vector(bb, split, "split"))
        return tensor_list.from_items(bb, parts, dtype_of(x))
    size = integer(bb, split)
    bb.require(size > 0, "the size of a part is not positive")
    count = scalars.ceildiv(dims(bb, x)[axis], size)

    def part(index: Int) -> Expr:
        return slicing.slice_axes(bb, x, {axis: slice(index * size, (index + 1) * size, 1)})

    def step(index: Int, state: list[Value], _: list[Expr]) -> tuple[list[Value], list[Expr]]:
        return [tensor_list.append(bb, state[0], part(index))], []

    if isinstance(count, int):
        return tensor_list.from_items(bb, [part(index) for index in range(count)], dtype_of(x))
    return loop(bb, step, [tensor_list.reserve(bb, 0, dtype_of(x))], count=count)[0][0]
