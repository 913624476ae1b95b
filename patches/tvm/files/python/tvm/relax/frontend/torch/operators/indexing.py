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
"""Reading and writing at indices and masks. An index out of range is an error."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from tvm import relax

from ...lowering import Int, cast, conform, dims, dtype_of, gathering, scalars
from ...lowering.broadcasting import broadcast_shapes, broadcast_to, elementwise
from ...lowering.creation import full
from ...lowering.numeric import like, type_limits
from ...lowering.reshaping import flattened, permuted, stack
from ...lowering.scattering import scatter_elements, scatter_nd
from ...lowering.selection import compress
from ...lowering.slicing import narrow
from ..builder import Builder
from ..handles import Handle, leaves
from ..operands import Tensor, to_tensor
from ..registry import converts, expands
from ..translator import GraphTranslator
from .arithmetic import true_coordinates
from .shapes import reshaped

op = relax.op
_Indices = Sequence[Tensor | None]
_REDUCTIONS: dict[str | None, str] = {
    **{"add": "add", "sum": "add", "mean": "add", "multiply": "mul", "prod": "mul"},
    **{"amax": "max", "amin": "min", None: "update"},
}


def _is_mask(index: Tensor) -> bool:
    return dtype_of(index) in ("bool", "uint8")


def _basic_view(translator: GraphTranslator, x: Handle, key: Any) -> tuple[Handle, list[Any]]:
    """Apply the integers, slices and new axes of a subscript. The tensors in it are left over."""

    def as_index(item: Any) -> Any:
        if isinstance(item, list | tuple | range):
            return translator.call(
                "tensor", list(item), dtype=None if leaves(list(item)) else torch.int64
            )
        return item

    def axes_taken(item: Any) -> int:
        if isinstance(item, Handle):
            return item.read().ty.ndim if _is_mask(item.read()) else 1
        return int(not (item is None or item is Ellipsis or isinstance(item, bool)))

    items = [as_index(item) for item in (key if isinstance(key, tuple) else (key,))]
    spare = x.read().ty.ndim - sum(map(axes_taken, items))
    if spare < 0:
        raise ValueError(f"too many indices for a tensor of rank {x.read().ty.ndim}")
    axis = 0
    indices: list[Handle | None] = []
    for item in items:
        width, index = 1, None
        if item is Ellipsis:
            axis, indices = axis + spare, indices + [None] * spare
            continue
        if item is None or isinstance(item, bool):
            x = translator.call("unsqueeze", x, axis)
            index = None if item is None else translator.wrap(torch.tensor([item]))
        elif isinstance(item, slice):
            x = translator.call("slice", x, axis, item.start, item.stop, item.step)
        elif isinstance(item, Handle) and (item.read().ty.ndim or _is_mask(item.read())):
            width, index = axes_taken(item), item
        else:
            x = translator.call("select", x, axis, item)
            continue
        axis, indices = axis + width, [*indices, index]
    return x, indices if any(indices) else []


@expands("subscript")
def _subscript(translator: GraphTranslator, input: Handle, key: Any) -> Handle:
    view, indices = _basic_view(translator, input, key)
    return translator.call("index", view, indices) if indices else view


@expands("setitem")
def _setitem(translator: GraphTranslator, input: Handle, key: Any, value: Any) -> None:
    bb = translator.block_builder
    view, indices = _basic_view(translator, input, key)
    value = to_tensor(
        bb, value.read() if isinstance(value, Handle) else value, dtype_of(view.read())
    )
    shape = dims(bb, value)
    while shape and scalars.same(shape[0], 1):
        del shape[0]
    source = translator.wrap(reshaped(bb, value, shape))
    if indices:
        translator.call("index_put_", view, indices, source)
    else:
        translator.call("copy_", view, source)


class _Selection(NamedTuple):
    """Advanced indices, as coordinates into the axes that ``order`` brings to the front."""

    order: list[int]
    coordinates: Tensor
    rest: list[Int]
    """The sizes of the other axes."""
    place: int
    """How many of those come before the axes of the indices in the result."""

    def result_order(self) -> list[int]:
        """From the gathered axes followed by the others to the axes of the result."""
        picked = self.coordinates.ty.ndim - 1
        others = list(range(picked, picked + len(self.rest)))
        return [*others[: self.place], *range(picked), *others[self.place :]]


def _by_axis(bb: Builder, x: Tensor, indices: _Indices) -> dict[int, Tensor]:
    """The index tensor of each axis that has one. A mask gives one for each axis that it covers."""
    shape, axis = dims(bb, x), 0
    found: dict[int, Tensor] = {}
    for index in indices:
        columns: Sequence[Tensor | None] = [index]
        if index is not None and _is_mask(index):
            covered = shape[axis : axis + max(index.ty.ndim, 1)]
            columns = true_coordinates(bb, conform(bb, index, covered, "the mask does not fit"))
        found |= {axis + k: column for k, column in enumerate(columns) if column is not None}
        axis += len(columns)
    if axis > len(shape):
        raise ValueError(f"too many indices for a tensor of rank {len(shape)}")
    return found


def _select(bb: Builder, x: Tensor, by_axis: dict[int, Tensor]) -> _Selection:
    shape, axes = dims(bb, x), list(by_axis)
    common = broadcast_shapes(bb, *(dims(bb, index) for index in by_axis.values()))
    columns = [broadcast_to(bb, cast(bb, index, "int64"), common) for index in by_axis.values()]
    others = [axis for axis in range(len(shape)) if axis not in axes]
    place = axes[0] if axes[-1] - axes[0] == len(axes) - 1 else 0
    return _Selection(axes + others, stack(bb, columns, -1), [shape[a] for a in others], place)


def _restored(bb: Builder, x: Tensor, order: list[int]) -> Tensor:
    """Undo a permutation of the axes."""
    return permuted(bb, x, [order.index(axis) for axis in range(len(order))])


def _single_mask(indices: _Indices) -> tuple[int, Tensor] | None:
    given = [(axis, index) for axis, index in enumerate(indices) if index is not None]
    return given[0] if len(given) == 1 and _is_mask(given[0][1]) else None


@converts("index", "_unsafe_index")
def _index(bb: Builder, input: Tensor, indices: _Indices) -> Tensor:
    if single := _single_mask(indices):
        return compress(bb, input, single[1], single[0])
    by_axis = _by_axis(bb, input, indices)
    if len(by_axis) == 1:
        ((axis, index),) = by_axis.items()
        return gathering.take(bb, input, index, axis)
    selection = _select(bb, input, by_axis)
    picked = gathering.gather_nd(bb, permuted(bb, input, selection.order), selection.coordinates)
    return permuted(bb, picked, selection.result_order())


@converts("index_put", "_unsafe_index_put")
def _index_put(
    bb: Builder, input: Tensor, indices: _Indices, values: Tensor, accumulate: bool = False
) -> Tensor:
    shape, values = dims(bb, input), cast(bb, values, dtype_of(input))
    single = _single_mask(indices)
    if single and not accumulate and scalars.same(scalars.product(dims(bb, values)), 1):
        axis, mask = single
        covered = shape[axis : axis + mask.ty.ndim]
        mask = conform(bb, cast(bb, mask, "bool"), covered, "the mask does not fit")
        mask = reshaped(bb, mask, covered + [1] * (len(shape) - axis - len(covered)))
        return elementwise(bb, op.where, mask, reshaped(bb, values, []), input)
    selection = _select(bb, input, _by_axis(bb, input, indices))
    order, sizes = selection.result_order(), dims(bb, selection.coordinates)[:-1] + selection.rest
    values = _restored(bb, broadcast_to(bb, values, [sizes[axis] for axis in order]), order)
    fronted, how = permuted(bb, input, selection.order), "add" if accumulate else "update"
    result = scatter_nd(bb, fronted, selection.coordinates, values, how)
    return _restored(bb, result, selection.order)


@converts("embedding")
def _embedding(bb: Builder, weight: Tensor, indices: Tensor, *_: Any, **__: Any) -> Tensor:
    """The other arguments concern gradients."""
    return gathering.take(bb, weight, indices, 0, negative=False)


@converts("index_select")
def _index_select(bb: Builder, input: Tensor, dim: int, index: Tensor) -> Tensor:
    return gathering.take(bb, input, flattened(bb, index), dim, negative=False)


@converts("take")
def _take(bb: Builder, input: Tensor, index: Tensor) -> Tensor:
    return gathering.take(bb, flattened(bb, input), index)


@converts("gather")
def _gather(
    bb: Builder, input: Tensor, dim: int, index: Tensor, sparse_grad: bool = False
) -> Tensor:
    return gathering.gather_elements(bb, input, index, dim, negative=False)


@converts("scatter")
def _scatter(
    bb: Builder,
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Any = None,
    value: Any = None,
    reduce: str | None = None,
) -> Tensor:
    source, shape = to_tensor(bb, value if src is None else src, dtype_of(input)), dims(bb, index)
    if not source.ty.ndim:
        source = broadcast_to(bb, source, shape)
    for axis, size in enumerate(shape):
        source = narrow(bb, source, axis, 0, size)
    how = _REDUCTIONS[reduce]
    return scatter_elements(bb, input, index, source, dim, how, negative=False)


@converts("scatter_add")
def _scatter_add(bb: Builder, input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    return _scatter(bb, input, dim, index, src, reduce="add")


@converts("scatter_reduce")
def _scatter_reduce(
    bb: Builder,
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor,
    reduce: str,
    include_self: bool = True,
) -> Tensor:
    dtype = dtype_of(input)
    if not include_self:
        identities = dict(zip(("max", "min", "add", "mul"), (*type_limits(dtype), 0, 1)))
        input = _scatter(bb, input, dim, index, identities[_REDUCTIONS[reduce]])
    result = _scatter(bb, input, dim, index, src, reduce=reduce)
    if reduce != "mean":
        return result
    own = full(bb, dims(bb, input), int(include_self), dtype)
    counts = op.maximum(_scatter(bb, own, dim, index, 1, reduce="add"), like(input, 1))
    return (op.divide if "float" in dtype else op.floor_divide)(result, counts)
