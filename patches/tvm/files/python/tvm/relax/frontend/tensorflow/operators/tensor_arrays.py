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
"""TensorFlow 1's TensorArrays.

An array has a handle, and a dummy "flow" that each write passes on to order what follows. Here
the flow is the list itself, and the handle only tells whether the list may grow.
"""

from __future__ import annotations

from typing import NamedTuple

from tvm.relax import Expr

from ...lowering import Builder, dims, from_scalars, integer, scalars
from ...lowering import tensor_list as lists
from ...lowering.tensor_list import Shape, TensorList
from ..graph import Node
from ..registry import operator
from .tensor_lists import concat, gather, scatter, split


class _Handle(NamedTuple):
    grows: bool


@operator("TensorArrayV3")
def _create(
    bb: Builder, size: Expr, *, dtype: str, element_shape: Shape, dynamic_size: bool
) -> tuple[_Handle, TensorList]:
    return _Handle(dynamic_size), lists.reserve(bb, integer(bb, size), dtype, element_shape)


@operator("TensorArrayReadV3")
def _read(bb: Builder, handle: _Handle, index: Expr, flow: TensorList) -> Expr:
    return lists.read(bb, flow, integer(bb, index))


@operator("TensorArrayWriteV3")
def _write(bb: Builder, handle: _Handle, index: Expr, x: Expr, flow: TensorList) -> TensorList:
    return lists.write(bb, flow, integer(bb, index), x, handle.grows)


@operator("TensorArraySizeV3")
def _size(bb: Builder, handle: _Handle, flow: TensorList) -> Expr:
    return from_scalars(bb, flow.length, "int32")


@operator("TensorArrayGatherV3")
def _gather(
    bb: Builder,
    handle: _Handle,
    indices: Expr,
    flow: TensorList,
    *,
    node: Node,
    element_shape: Shape,
) -> Expr:
    return gather(bb, flow, indices, node.inputs[1], element_shape)


@operator("TensorArrayScatterV3")
def _scatter(
    bb: Builder, handle: _Handle, indices: Expr, rows: Expr, flow: TensorList, *, node: Node
) -> TensorList:
    return scatter(bb, flow, indices, node.inputs[1], rows, handle.grows)


@operator("TensorArraySplitV3")
def _split(bb: Builder, handle: _Handle, x: Expr, lengths: Expr, flow: TensorList) -> TensorList:
    (count,) = dims(bb, lengths)
    fits = count >= flow.length if handle.grows else scalars.equal(count, flow.length)
    bb.require(fits, "there is not one length for each element of the array")
    return split(bb, flow, x, lengths)


@operator("TensorArrayConcatV3")
def _concat(bb: Builder, handle: _Handle, flow: TensorList, *, node: Node) -> list[Expr]:
    return concat(bb, flow, node)
