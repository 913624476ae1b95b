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
"""Operators that move blocks of an image into the channels or the batch, and back."""

from __future__ import annotations

from tvm.relax import Expr

from ...lowering import Builder, ints
from ...lowering.rearrange import batch_to_space, depth_to_space, space_to_batch, space_to_depth
from ..operands import int_pairs
from ..registry import operator


def _is_channels_last(data_format: str) -> bool:
    if data_format not in ("NHWC", "NCHW"):
        raise ValueError(f"the layout {data_format} is not supported")
    return data_format == "NHWC"


@operator("DepthToSpace")
def _depth_to_space(bb: Builder, x: Expr, *, block_size: int, data_format: str) -> Expr:
    return depth_to_space(bb, x, block_size, channels_last=_is_channels_last(data_format))


@operator("SpaceToDepth")
def _space_to_depth(bb: Builder, x: Expr, *, block_size: int, data_format: str) -> Expr:
    return space_to_depth(bb, x, block_size, channels_last=_is_channels_last(data_format))


@operator("SpaceToBatchND")
def _space_to_batch_nd(bb: Builder, x: Expr, block_shape: Expr, paddings: Expr) -> Expr:
    block = ints(bb, block_shape)
    return space_to_batch(bb, x, block, int_pairs(bb, paddings, len(block)))


@operator("BatchToSpaceND")
def _batch_to_space_nd(bb: Builder, x: Expr, block_shape: Expr, crops: Expr) -> Expr:
    block = ints(bb, block_shape)
    return batch_to_space(bb, x, block, int_pairs(bb, crops, len(block)))


@operator("SpaceToBatch")
def _space_to_batch(bb: Builder, x: Expr, paddings: Expr, *, block_size: int) -> Expr:
    return space_to_batch(bb, x, [block_size] * 2, int_pairs(bb, paddings, 2))


@operator("BatchToSpace")
def _batch_to_space(bb: Builder, x: Expr, crops: Expr, *, block_size: int) -> Expr:
    return batch_to_space(bb, x, [block_size] * 2, int_pairs(bb, crops, 2))
