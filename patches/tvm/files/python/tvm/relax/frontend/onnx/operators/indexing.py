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
"""Operators that read and write at indices."""

from tvm.relax import Expr, op

from ...lowering import (
    Builder,
    axis_index,
    cast,
    conform,
    dims,
    from_scalars,
    gathering,
    scattering,
)
from ...lowering.broadcasting import broadcast_to
from ...lowering.creation import iota
from ...lowering.reshaping import reshape
from ...lowering.reverse_sequence import reverse_sequence
from ..operands import choice
from ..registry import operator

_REDUCTIONS = {"none": "update", "add": "add", "mul": "mul", "min": "min", "max": "max"}


@operator("Gather")
def _gather(bb: Builder, data: Expr, indices: Expr, *, axis: int = 0) -> Expr:
    return gathering.take(bb, data, indices, axis)


@operator("GatherElements")
def _gather_elements(bb: Builder, data: Expr, indices: Expr, *, axis: int = 0) -> Expr:
    return gathering.gather_elements(bb, data, indices, axis)


@operator("GatherND")
def _gather_nd(bb: Builder, data: Expr, indices: Expr, *, batch_dims: int = 0) -> Expr:
    return gathering.gather_nd(bb, data, indices, batch_dims=batch_dims)


@operator("Scatter", "ScatterElements")
def _scatter_elements(
    bb: Builder, data: Expr, indices: Expr, updates: Expr, *, axis: int = 0, reduction: str = "none"
) -> Expr:
    how = choice(_REDUCTIONS, reduction, "reduction")
    return scattering.scatter_elements(bb, data, indices, updates, axis, how)


@operator("ScatterND")
def _scatter_nd(
    bb: Builder, data: Expr, indices: Expr, updates: Expr, *, reduction: str = "none"
) -> Expr:
    how = choice(_REDUCTIONS, reduction, "reduction")
    return scattering.scatter_nd(bb, data, indices, updates, how)


@operator("TensorScatter")
def _tensor_scatter(
    bb: Builder,
    cache: Expr,
    update: Expr,
    write_indices: Expr | None = None,
    *,
    axis: int = -2,
    mode: str = "linear",
) -> Expr:
    shape = dims(bb, cache)
    axis = axis_index(axis, len(shape))
    room, shape[axis] = shape[axis], dims(bb, update)[axis]
    update = conform(bb, update, shape, "the update does not fit the cache")
    places = reshape(bb, iota(bb, shape[axis]), [shape[axis]] + [1] * (len(shape) - axis - 1))
    if write_indices is not None:
        starts = conform(bb, cast(bb, write_indices, "int64"), shape[:1], "one index a batch")
        places = op.add(places, reshape(bb, starts, shape[:1] + [1] * (len(shape) - 1)))
    if choice({"linear": False, "circular": True}, mode, "mode"):
        bb.require(room > 0, "the cache is empty")
        places = op.floor_mod(places, from_scalars(bb, room))
    places = broadcast_to(bb, places, shape)
    return scattering.scatter_elements(bb, cache, places, update, axis, negative=False)


@operator("ReverseSequence")
def _reverse_sequence(
    bb: Builder, data: Expr, lengths: Expr, *, batch_axis: int = 1, time_axis: int = 0
) -> Expr:
    return reverse_sequence(bb, data, lengths, time_axis, batch_axis)
