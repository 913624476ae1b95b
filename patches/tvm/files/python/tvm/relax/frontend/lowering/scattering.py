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
"""Writing into a copy of a tensor at checked indices. Of several updates, the last one stays."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from tvm import relax, te, tirx
from tvm.script.ir_builder import tirx as T
from tvm.topi import nan_aware

from . import scalars
from .builder import Builder
from .creation import compute
from .gathering import coordinates, element_indices
from .kernel import Flat, emit_kernel
from .scalars import Int
from .slicing import Window
from .values import as_tensor, axis_index, conform, dims, dtype_of


def combiner(reduction: str, dtype: str) -> Callable[[tirx.Expr, tirx.Expr], tirx.Expr]:
    """The function of an old and a new value for "update", "add", "mul", "min" or "max"."""
    on_numbers = {"add": operator.add, "mul": operator.mul}
    on_numbers |= {"min": nan_aware.smaller, "max": nan_aware.larger}
    on_booleans = {"add": tirx.Or, "mul": tirx.And, "min": tirx.And, "max": tirx.Or}
    known: dict[str, Any] = {"update": lambda old, new: new}
    known |= on_booleans if dtype == "bool" else on_numbers
    if reduction not in known:
        raise ValueError(f"unknown reduction {reduction!r}")
    return known[reduction]


def _relax_is_exact(reduction: str, dtype: str, *sizes: Int) -> bool:
    keeps_nan = reduction in ("update", "add", "mul") or "float" not in dtype
    return keeps_nan and dtype != "bool" and scalars.is_static(*sizes) and all(sizes)


def _copy(source: Flat, target: Flat) -> None:
    with T.serial(0, source.size()) as position:
        target[position] = source[position]


def put_windows(
    bb: Builder, x: relax.Expr, source: relax.Expr, windows: Mapping[int, Window]
) -> relax.Expr:
    """Replace the windows of some axes, whose steps are positive, by a tensor of their shape."""

    def element(
        index: list[Int], old: te.Tensor, new: te.Tensor, firsts: list[Int], steps: list[Int]
    ) -> tirx.Expr:
        place, hits = list(index), []
        for axis, first, step in zip(windows, firsts, steps):
            offset = index[axis] - first
            place[axis] = row = scalars.floordiv(offset, step)
            hits += [offset >= 0, row < new.shape[axis], tirx.EQ(offset, row * step)]
        return tirx.if_then_else(tirx.all(*hits), new(*place), old(*index))

    if not windows:
        return source
    firsts, _, steps = map(list, zip(*windows.values()))
    return compute(bb, "put_windows", dims(bb, x), element, x, source, firsts, steps)


def scatter_nd(
    bb: Builder,
    x: relax.Expr,
    indices: relax.Expr,
    updates: relax.Expr,
    reduction: str = "update",
    *,
    negative: bool = True,
) -> relax.Expr:
    """Update the slices of ``x`` at the coordinates in the last axis of ``indices``."""
    x = as_tensor(bb, x)
    indices = coordinates(bb, x, as_tensor(bb, indices), 0, negative)
    shape, (*outer, depth) = dims(bb, x), dims(bb, indices)
    updates = conform(bb, updates, outer + shape[depth:], "the updates do not fit the indices")
    combine = combiner(reduction, dtype_of(x))
    if _relax_is_exact(reduction, dtype_of(x), *shape, *outer, depth):
        return bb.emit(relax.op.scatter_nd(x, indices, updates, reduction))

    def body(data: Flat, places: Flat, values: Flat, result: Flat) -> None:
        _copy(data, result)
        width = data.size(depth)
        with T.serial(0, places.size(0, -1)) as row, T.serial(0, width) as column:
            target = column + sum(places[row * depth + k] * data.size(k + 1) for k in range(depth))
            result[target] = combine(result[target], values[row * width + column])

    return emit_kernel(bb, "scatter_nd", body, [x, indices, updates], shape, dtype_of(x))


def scatter_elements(
    bb: Builder,
    x: relax.Expr,
    indices: relax.Expr,
    updates: relax.Expr,
    axis: int = 0,
    reduction: str = "update",
    *,
    negative: bool = True,
) -> relax.Expr:
    """For each index, update the element at the index's own position, but for ``axis``."""
    x = as_tensor(bb, x)
    indices = element_indices(bb, x, as_tensor(bb, indices), axis, negative)
    shape, picked = dims(bb, x), dims(bb, indices)
    updates = conform(bb, updates, picked, "the updates do not fit the indices")
    combine, position = combiner(reduction, dtype_of(x)), axis_index(axis, len(shape))
    if _relax_is_exact(reduction, dtype_of(x), *shape, *picked) and all(
        a == b for other, (a, b) in enumerate(zip(shape, picked)) if other not in (0, position)
    ):
        return bb.emit(relax.op.scatter_elements(x, indices, updates, axis, reduction))

    def body(data: Flat, places: Flat, values: Flat, result: Flat) -> None:
        _copy(data, result)
        with T.serial(0, places.size()) as source:
            place = [source // places.size(k + 1) % size for k, size in enumerate(places.shape)]
            place[position] = places[source].astype("int64")
            target = sum(index * data.size(k + 1) for k, index in enumerate(place))
            result[target] = combine(result[target], values[source])

    return emit_kernel(bb, "scatter_elements", body, [x, indices, updates], shape, dtype_of(x))
