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
"""Operators that read at indices. As on TensorFlow's CPU, an index out of range is an error."""

from __future__ import annotations

from tvm.relax import Expr, op

from ...lowering import Builder, cast, dtype_of, from_scalars, ints, rank, scalars
from ...lowering.gathering import checked_indices, gather_nd, take
from ...lowering.reshaping import stack
from ...lowering.reverse_sequence import reverse_sequence
from ..graph import Node
from ..operands import fixed_int
from ..registry import operator


@operator("Gather", "GatherV2", "ResourceGather")
def _gather(
    bb: Builder, x: Expr, indices: Expr, axis: Expr | None = None, *, batch_dims: int = 0
) -> Expr:
    batch_dims += rank(bb, indices) if batch_dims < 0 else 0
    position = batch_dims if axis is None else fixed_int(bb, axis, "axis")
    return take(bb, x, indices, position, batch_dims=batch_dims, negative=False)


def refuse_ignoring(node: Node) -> None:
    """Refuse a node that would pass over indices that are out of range."""
    if node.attrs.get("bad_indices_policy") == "IGNORE":
        raise ValueError("ignoring indices that are out of range is not supported")


@operator("GatherNd", "ResourceGatherNd")
def _gather_nd(bb: Builder, x: Expr, indices: Expr, *, node: Node) -> Expr:
    refuse_ignoring(node)
    return gather_nd(bb, x, indices, negative=False)


@operator("ReverseSequence")
def _reverse_sequence(bb: Builder, x: Expr, lengths: Expr, *, seq_dim: int, batch_dim: int) -> Expr:
    return reverse_sequence(bb, x, lengths, seq_dim, batch_dim)


@operator("UnravelIndex")
def unravel_index(bb: Builder, positions: Expr, shape: Expr) -> Expr:
    """The coordinates of row-major positions, along a new first axis."""
    sizes, dtype = ints(bb, shape), dtype_of(positions)
    bb.require(scalars.all_of(*(size >= 0 for size in sizes)), "a size is negative")
    rest = cast(bb, checked_indices(bb, positions, scalars.product(sizes), negative=False), dtype)
    coordinates = []
    for size in reversed(sizes):
        divisor = from_scalars(bb, scalars.maximum(size, 1), dtype)
        coordinates.append(op.floor_mod(rest, divisor))
        rest = bb.emit(op.floor_divide(rest, divisor))
    return stack(bb, coordinates[::-1])
