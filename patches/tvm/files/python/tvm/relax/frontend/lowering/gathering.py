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
"""Reading and writing at indices that are checked. TVM's own operators trust their indices."""

from collections.abc import Sequence

import numpy as np

from tvm import relax, te, tirx

from . import scalars
from .builder import Builder
from .scalars import Int
from .slicing import checked_index, select
from .values import (
    as_tensor,
    axis_index,
    cast,
    conform,
    const,
    constant,
    dims,
    dtype_of,
    from_scalars,
    known_scalars,
    require_all,
)


def checked_indices(
    bb: Builder, indices: relax.Expr, size: Int | Sequence[Int], negative: bool = True
) -> relax.Expr:
    """Indices that are in range, counted from the front.

    ``size`` is one axis's size, or a list with a size for each position of the last axis.
    ``negative`` allows indices that count from the end.
    """
    indices = as_tensor(bb, indices)
    if "int" not in dtype_of(indices):
        raise ValueError(f"indices must be integers, not {dtype_of(indices)}")
    message = f"an index is out of range for the size {size}"
    fixed = constant(bb, indices)
    if fixed is not None:
        sizes = list(size) if isinstance(size, Sequence) else [size]
        for column, limit in zip(fixed.reshape(-1, len(sizes)).T, sizes) if fixed.size else ():
            lowest = -limit if negative else 0
            bb.require(
                scalars.all_of(int(column.min()) >= lowest, int(column.max()) < limit), message
            )
        if not (fixed < 0).any():
            return indices
        if scalars.is_static(*sizes):
            return const(np.where(fixed < 0, fixed + np.array(size), fixed), "int64")
    indices, limit, zero = cast(bb, indices, "int64"), from_scalars(bb, size), const(0, "int64")
    if negative:
        wrapped = relax.op.add(indices, limit)
        indices = bb.emit(relax.op.where(relax.op.less(indices, zero), wrapped, indices))
    if fixed is None:
        bounds = relax.op.greater_equal(indices, zero), relax.op.less(indices, limit)
        require_all(bb, relax.op.logical_and(*bounds), message)
    return indices


def take(
    bb: Builder,
    x: relax.Expr,
    indices: relax.Expr,
    axis: int = 0,
    *,
    batch_dims: int = 0,
    negative: bool = True,
) -> relax.Expr:
    """NumPy's ``take``. The first ``batch_dims`` axes of both tensors go together."""
    x = as_tensor(bb, x)
    shape = dims(bb, x)
    position = axis_index(axis, len(shape))
    if not 0 <= batch_dims <= position:
        raise ValueError(f"cannot gather along axis {axis} with {batch_dims} batch axes")
    indices = _same_batch(bb, x, indices, batch_dims)
    picked, known = (
        dims(bb, indices),
        known_scalars(bb, indices) if "int" in dtype_of(indices) else None,
    )
    if not batch_dims and known and len(known) == 1 and not scalars.is_static(*known):
        # A loop's counter, say. As a slice, it stays visible to the passes that compile loops.
        index = checked_index(bb, known[0], shape[position], negative)
        row = select(bb, x, position, index)
        return (
            bb.emit(relax.op.expand_dims(row, [position + k for k in range(len(picked))]))
            if picked
            else row
        )
    indices = checked_indices(bb, indices, shape[position], negative)
    if not batch_dims:
        return bb.emit(relax.op.take(x, indices, axis))
    return bb.emit_te(_take_per_batch, x, indices, position, batch_dims)


def _same_batch(bb: Builder, x: relax.Expr, indices: relax.Expr, batch_dims: int) -> relax.Expr:
    indices = as_tensor(bb, indices)
    shape = dims(bb, x)[:batch_dims] + dims(bb, indices)[batch_dims:]
    return conform(bb, indices, shape, "the indices have another batch than the data")


def _take_per_batch(x: te.Tensor, indices: te.Tensor, axis: int, batch_dims: int) -> te.Tensor:
    end = axis + len(indices.shape) - batch_dims

    def element(*i: tirx.Expr) -> tirx.Expr:
        return x(*i[:axis], indices(*i[:batch_dims], *i[axis:end]), *i[end:])

    shape = [*x.shape[:axis], *indices.shape[batch_dims:], *x.shape[axis + 1 :]]
    return te.compute(shape, element, name="take")


def element_indices(
    bb: Builder, x: relax.Expr, indices: relax.Expr, axis: int, negative: bool
) -> relax.Expr:
    shape, picked = dims(bb, x), dims(bb, indices)
    message = f"indices of shape {picked} do not fit data of shape {shape}"
    if len(shape) != len(picked):
        raise ValueError(message)
    axis = axis_index(axis, len(shape))
    fits = [a <= b for other, (a, b) in enumerate(zip(picked, shape)) if other != axis]
    bb.require(scalars.all_of(*fits), message)
    return checked_indices(bb, indices, shape[axis], negative)


def gather_elements(
    bb: Builder, x: relax.Expr, indices: relax.Expr, axis: int, *, negative: bool = True
) -> relax.Expr:
    """For each index, the element at the index's own position, but for ``axis``."""
    x, indices = as_tensor(bb, x), as_tensor(bb, indices)
    indices = element_indices(bb, x, indices, axis, negative)
    return gather_in_range(bb, x, indices, axis)


def gather_in_range(bb: Builder, x: relax.Expr, indices: relax.Expr, axis: int) -> relax.Expr:
    """:func:`gather_elements` for indices that are in range by construction."""
    shape = dims(bb, x)
    if scalars.is_static(*shape, *dims(bb, indices)) and all(dims(bb, indices)):
        return bb.emit(relax.op.gather_elements(x, indices, axis))
    return bb.emit_te(_gather_elements, x, indices, axis_index(axis, len(shape)))


def _gather_elements(x: te.Tensor, indices: te.Tensor, axis: int) -> te.Tensor:
    return te.compute(
        indices.shape, lambda *i: x(*i[:axis], indices(*i), *i[axis + 1 :]), name="gather"
    )


def coordinates(
    bb: Builder, x: relax.Expr, indices: relax.Expr, batch_dims: int, negative: bool
) -> relax.Expr:
    """Check indices whose last axis holds coordinates into ``x``, after its batch axes."""
    shape, picked = dims(bb, x), dims(bb, indices)
    depth = picked[-1] if len(picked) > batch_dims else None
    if not isinstance(depth, int) or batch_dims + depth > len(shape):
        raise ValueError(f"indices of shape {picked} cannot address data of shape {shape}")
    indices = cast(bb, _same_batch(bb, x, indices, batch_dims), "int64")
    return checked_indices(bb, indices, shape[batch_dims : batch_dims + depth], negative)


def gather_nd(
    bb: Builder, x: relax.Expr, indices: relax.Expr, *, batch_dims: int = 0, negative: bool = True
) -> relax.Expr:
    """The slices of ``x`` at the coordinates in the last axis of ``indices``."""
    x = as_tensor(bb, x)
    indices = coordinates(bb, x, as_tensor(bb, indices), batch_dims, negative)
    sizes = dims(bb, x) + dims(bb, indices)
    if scalars.is_static(*sizes) and all(sizes):
        return bb.emit(relax.op.gather_nd(x, indices, batch_dims))
    return bb.emit_te(_gather_nd, x, indices, batch_dims)


def _gather_nd(x: te.Tensor, indices: te.Tensor, batch_dims: int) -> te.Tensor:
    *outer, depth = indices.shape

    def element(*i: tirx.Expr) -> tirx.Expr:
        place = [indices(*i[: len(outer)], k) for k in range(int(depth))]
        return x(*i[:batch_dims], *place, *i[len(outer) :])

    return te.compute([*outer, *x.shape[batch_dims + int(depth) :]], element, name="gather_nd")
