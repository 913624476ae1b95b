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
"""TensorFlow 2's lists of tensors, on which its TensorArray is built."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tvm.relax import Expr, op

from ... import lowering
from ...lowering import Builder, Int, conform, dims, dtype_of, integer, rank, scalars
from ...lowering import tensor_list as lists
from ...lowering.loop import loop
from ...lowering.slicing import narrow
from ...lowering.tensor_list import Shape, TensorList
from ..graph import Node, Tensor
from ..registry import operator


def _element_shape(bb: Builder, shape: Expr) -> Shape:
    """A dim of -1 is unknown, and the scalar -1 stands for an unknown rank."""
    known = lowering.known_scalars(bb, shape)
    if not rank(bb, shape) or not scalars.is_static(*dims(bb, shape)):
        return None
    if known is None:
        return (None,) * dims(bb, shape)[0]
    return tuple(size if bb.proves(size >= 0) else None for size in known)


def _counts_up(bb: Builder, indices: Expr, source: Tensor) -> bool:
    """Whether the indices are 0, 1, 2, ..., as those of ``stack`` and ``unstack`` are."""
    if source.node.op == "Range":
        start, _, step = (tensor.node.attrs.get("value") for tensor in source.node.inputs)
        if start == 0 and step == 1:
            return True
    fixed = lowering.constant(bb, indices)
    return fixed is not None and np.array_equal(fixed, np.arange(fixed.size))


def gather(bb: Builder, source: TensorList, indices: Expr, origin: Tensor, shape: Shape) -> Expr:
    """The elements at `indices`, which are the value of `origin`, along a new axis."""
    (count,) = dims(bb, indices)
    if _counts_up(bb, indices, origin) and bb.proves(scalars.equal(count, source.length)):
        return lists.stack(bb, source, shape)

    def read(step: Int, state: list, rows: list[Expr]) -> tuple[list, list[Expr]]:
        return [], [lists.read(bb, source, integer(bb, rows[0]), shape)]

    return loop(bb, read, [], scanned=[indices])[1][0]


def scatter(
    bb: Builder, target: TensorList, indices: Expr, origin: Tensor, rows: Expr, grow: bool
) -> TensorList:
    """The list with the rows of a tensor at `indices`, which are the value of `origin`."""
    indices = conform(bb, indices, dims(bb, rows)[:1], "there is not one index for each row")
    if _counts_up(bb, indices, origin):
        return lists.write_rows(bb, target, 0, rows, grow)

    def write(step: Int, state: list, given: list[Expr]) -> tuple[list, list[Expr]]:
        return [lists.write(bb, state[0], integer(bb, given[0]), given[1], grow)], []

    return loop(bb, write, [target], scanned=[indices, rows])[0][0]


def split(bb: Builder, target: TensorList, x: Expr, lengths: Expr) -> TensorList:
    """The list with consecutive pieces of a tensor as its first elements."""

    def write(step: Int, state: list, rows: list[Expr]) -> tuple[list, list[Expr]]:
        pieces, start = state
        piece = narrow(bb, x, 0, integer(bb, start), integer(bb, rows[0]))
        return [lists.write(bb, pieces, step, piece, grow=True), op.add(start, rows[0])], []

    start = lowering.const(0, dtype_of(lengths))
    (pieces, end), _ = loop(bb, write, [target, start], scanned=[lengths])
    fits = scalars.equal(integer(bb, end), dims(bb, x)[0])
    bb.require(fits, "the lengths do not add up to the size of the tensor")
    return pieces


def concat(bb: Builder, source: TensorList, node: Node) -> list[Expr]:
    """The elements joined along their first axis and, if `node` needs them, their lengths."""
    joined = lists.concat(bb, source)
    if 1 not in node.used_ports:
        return [joined]

    def measure(step: Int, state: list, rows: list[Expr]) -> tuple[list, list[Expr]]:
        return [], [lowering.from_scalars(bb, dims(bb, lists.read(bb, source, step))[0])]

    return [joined, *loop(bb, measure, [], count=source.length)[1]]


@operator("TensorListReserve")
def _reserve(bb: Builder, shape: Expr, length: Expr, *, element_dtype: str) -> TensorList:
    return lists.reserve(bb, integer(bb, length), element_dtype, _element_shape(bb, shape))


@operator("EmptyTensorList")
def _empty(bb: Builder, shape: Expr, capacity: Expr, *, element_dtype: str) -> TensorList:
    return lists.reserve(bb, 0, element_dtype, _element_shape(bb, shape))


@operator("TensorListFromTensor")
def _from_tensor(bb: Builder, x: Expr, shape: Expr) -> TensorList:
    return replace(lists.from_tensor(bb, x), declared=_element_shape(bb, shape))


@operator("TensorListGetItem")
def _get_item(bb: Builder, source: TensorList, index: Expr, shape: Expr) -> Expr:
    return lists.read(bb, source, integer(bb, index), _element_shape(bb, shape))


@operator("TensorListSetItem")
def _set_item(
    bb: Builder,
    target: TensorList,
    index: Expr,
    x: Expr,
    *,
    resize_if_index_out_of_bounds: bool = False,
) -> TensorList:
    return lists.write(bb, target, integer(bb, index), x, resize_if_index_out_of_bounds)


@operator("TensorListPushBack")
def _push_back(bb: Builder, target: TensorList, x: Expr) -> TensorList:
    return lists.append(bb, target, x)


@operator("TensorListPopBack")
def _pop_back(bb: Builder, source: TensorList, shape: Expr) -> tuple[TensorList, Expr]:
    last = source.length - 1
    element = lists.read(bb, source, last, _element_shape(bb, shape))
    return lists.erase(bb, source, last), element


@operator("TensorListLength")
def _length(bb: Builder, source: TensorList) -> Expr:
    return lowering.from_scalars(bb, source.length, "int32")


@operator("TensorListElementShape")
def _declared_shape(bb: Builder, source: TensorList, *, shape_type: str) -> Expr:
    if source.declared is None:
        return lowering.const(-1, shape_type)
    return lowering.from_scalars(bb, [-1 if n is None else n for n in source.declared], shape_type)


@operator("TensorListResize")
def _resize(bb: Builder, target: TensorList, length: Expr) -> TensorList:
    return lists.resize(bb, target, integer(bb, length))


@operator("TensorListStack")
def _stack(bb: Builder, source: TensorList, shape: Expr, *, num_elements: int) -> Expr:
    stacked = lists.stack(bb, source, _element_shape(bb, shape))
    if num_elements < 0:
        return stacked
    return conform(bb, stacked, [num_elements, *dims(bb, stacked)[1:]], "the list's length differs")


@operator("TensorListGather")
def _gather(bb: Builder, source: TensorList, indices: Expr, shape: Expr, *, node: Node) -> Expr:
    return gather(bb, source, indices, node.inputs[1], _element_shape(bb, shape))


@operator("TensorListScatter", "TensorListScatterV2")
def _scatter(
    bb: Builder, rows: Expr, indices: Expr, shape: Expr, length: Expr | int = 0, *, node: Node
) -> TensorList:
    least = scalars.maximum(integer(bb, length), 0)
    blank = lists.reserve(bb, least, dtype_of(rows), _element_shape(bb, shape))
    return scatter(bb, blank, indices, node.inputs[1], rows, grow=True)


@operator("TensorListScatterIntoExistingList")
def _scatter_into(
    bb: Builder, target: TensorList, rows: Expr, indices: Expr, *, node: Node
) -> TensorList:
    return scatter(bb, target, indices, node.inputs[2], rows, grow=True)


@operator("TensorListSplit")
def _split(bb: Builder, x: Expr, shape: Expr, lengths: Expr) -> TensorList:
    return split(bb, lists.reserve(bb, 0, dtype_of(x)), x, lengths)


@operator("TensorListConcat", "TensorListConcatV2")
def _concat(bb: Builder, source: TensorList, *hints: Expr, node: Node) -> list[Expr]:
    return concat(bb, source, node)
