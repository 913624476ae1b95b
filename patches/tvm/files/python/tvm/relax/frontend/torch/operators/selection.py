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
"""Operators whose result has a size that depends on the data, and assertions about it."""

from typing import Any

from tvm import relax

from ...lowering import Int, cast, const, dims, dtype_of, require_all, scalars, selection
from ...lowering.broadcasting import broadcast_shapes, broadcast_to
from ...lowering.creation import full, iota
from ...lowering.gathering import checked_indices
from ...lowering.one_hot import one_hot
from ...lowering.ordering import cumulative
from ...lowering.reductions import largest
from ...lowering.reshaping import flattened
from ...lowering.scattering import scatter_elements
from ...lowering.slicing import narrow
from ..builder import Builder
from ..operands import Tensor, axis_of, is_tensor, to_int
from ..registry import converts
from .arithmetic import true_coordinates
from .numbers import truth
from .shapes import reshaped

op = relax.op


@converts("nonzero", "argwhere")
def _nonzero(bb: Builder, input: Tensor, as_tuple: bool = False) -> Any:
    return true_coordinates(bb, input) if as_tuple else selection.nonzero(bb, input)


converts("nonzero_numpy")(true_coordinates)


def _together(bb: Builder, *tensors: Tensor) -> list[Tensor]:
    shape = broadcast_shapes(bb, *(dims(bb, x) for x in tensors))
    return [broadcast_to(bb, x, shape) for x in tensors]


@converts("masked_select")
def _masked_select(bb: Builder, input: Tensor, mask: Tensor) -> Tensor:
    return selection.compress(bb, *(flattened(bb, x) for x in _together(bb, input, mask)))


@converts("masked_scatter")
def _masked_scatter(bb: Builder, input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    input, mask = _together(bb, input, mask)
    positions = selection.true_positions(bb, mask)
    values = narrow(bb, flattened(bb, source), 0, 0, dims(bb, positions)[0])
    return reshaped(
        bb, scatter_elements(bb, flattened(bb, input), positions, values), dims(bb, input)
    )


@converts("_unique2", "_unique")
def _unique(bb: Builder, input: Tensor, *_: Any, **__: Any) -> tuple[Tensor, ...]:
    """The options allow PyTorch to do less: on the CPU it sorts anyway."""
    found = selection.unique(bb, input)
    return found.values, reshaped(bb, found.inverse, dims(bb, input)), found.counts


@converts("unique_dim")
def _unique_slices(bb: Builder, input: Tensor, dim: int, *_: Any, **__: Any) -> tuple[Tensor, ...]:
    found = selection.unique(bb, input, dim)
    return found.values, found.inverse, found.counts


@converts("bincount")
def _bincount(
    bb: Builder, input: Tensor, weights: Tensor | None = None, minlength: Int = 0
) -> Tensor:
    values = cast(bb, input, "int64")
    size = bb.named_size(scalars.maximum(largest(bb, values, -1) + 1, minlength))
    if weights is None:
        weights = full(bb, dims(bb, input), 1, "int64")
    elif dtype_of(weights) != "float32":
        weights = cast(bb, weights, "float64")
    zeros = full(bb, [size], 0, dtype_of(weights))
    return scatter_elements(bb, zeros, values, weights, reduction="add", negative=False)


@converts("one_hot")
def _one_hot(bb: Builder, input: Tensor, num_classes: Any = -1) -> Tensor:
    depth = to_int(bb, num_classes)
    if scalars.same(depth, -1):
        depth = bb.named_size(largest(bb, input, -1) + 1)
    bb.require(depth > 0, "num_classes must be a positive integer")
    return one_hot(bb, checked_indices(bb, input, depth, negative=False), depth, 1, 0, "int64")


@converts("repeat_interleave")
def _repeat_interleave(
    bb: Builder, input: Tensor, repeats: Any = None, dim: int | None = None, output_size: Any = None
) -> Tensor:
    if repeats is None:
        input, repeats = iota(bb, dims(bb, input)[0], dtype_of(input)), input
    x = flattened(bb, input) if dim is None else input
    shape, axis = dims(bb, x), axis_of(x, dim or 0)
    if not is_tensor(repeats):
        copies = [*shape[: axis + 1], repeats, *shape[axis + 1 :]]
        shape[axis] = scalars.simplify(shape[axis] * repeats)
        return reshaped(bb, broadcast_to(bb, op.expand_dims(x, axis + 1), copies), shape)
    counts = broadcast_to(bb, cast(bb, repeats, "int64"), [shape[axis]])
    require_all(bb, op.greater_equal(counts, const(0, "int64")), "a repeat count is negative")
    # The source of a position is the number of runs that have ended by then.
    ends, ones = cumulative(bb, counts, 0), full(bb, [shape[axis]], 1, "int64")
    total = bb.named_size(largest(bb, ends))
    marks = scatter_elements(bb, full(bb, [total + 1], 0, "int64"), ends, ones, reduction="add")
    return op.take(x, cumulative(bb, narrow(bb, marks, 0, 0, total), 0), axis)


@converts("_assert", "_assert_scalar", "_assert_async", "_check")
def _assert(bb: Builder, input: Any, message: Any = None, assert_msg: str | None = None) -> None:
    text = assert_msg or (message if isinstance(message, str) else "an assertion failed")
    if is_tensor(input):
        require_all(bb, cast(bb, input, "bool"), text)
    else:
        bb.require(truth(bb, input), text)


@converts("sym_constrain_range")
def _constrain(bb: Builder, size: Int, min: int | None = None, max: int | None = None) -> None:
    if min is not None:
        bb.require(size >= min, f"a value is less than {min}")
    if max is not None:
        bb.require(size <= max, f"a value is greater than {max}")


@converts("sym_constrain_range_for_size", "_check_is_size")
def _constrain_size(bb: Builder, size: Int, *_: Any, min: Any = None, max: Any = None) -> None:
    _constrain(bb, size, min or 0, max)


@converts("_assert_tensor_metadata")
def _assert_metadata(bb: Builder, *_: Any, **__: Any) -> None:
    """Types are fixed at import, and Relax has one layout."""
