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
"""Slices, splits and pads, and writing into a slice."""

import sys
from typing import Any

from tvm import relax, te, tirx

from ...lowering import Int, conform, dims, dtype_of, padding, scalars, slicing
from ...lowering.broadcasting import broadcast_to
from ...lowering.creation import compute
from ...lowering.reshaping import reshape
from ...lowering.scattering import put_windows
from ...lowering.unfolding import unfold
from ..builder import Builder
from ..operands import Ints, Tensor, axis_of, per_axis, to_int, to_ints, to_tensor
from ..registry import converts


def _python_slice(bb: Builder, start: Any, end: Any, step: Any) -> slice:
    defaults = (0, sys.maxsize, 1)
    part = slice(*(d if v is None else to_int(bb, v) for v, d in zip((start, end, step), defaults)))
    bb.require(part.step > 0, "the step of a slice must be positive")
    return part


def _put_window(
    bb: Builder, x: Tensor, source: Tensor, axis: int, window: slicing.Window
) -> Tensor:
    shape = dims(bb, x)
    expected = [*shape[:axis], bb.size(window.count), *shape[axis + 1 :]]
    source = to_tensor(bb, source, dtype_of(x))
    source = conform(bb, source, expected, "the source does not fit the slice")
    first, count, step = window
    if scalars.same(count, 0) or scalars.same(count, shape[axis]):
        return x if scalars.same(count, 0) else source
    if scalars.is_static(*window, *shape) and all(shape):
        bounds = map(relax.prim_value, (first, min(first + count * step, shape[axis]), step))
        return relax.op.slice_scatter(x, source, *bounds, axis)
    return put_windows(bb, x, source, {axis: window})


@converts("slice_scatter")
def _slice_scatter(
    bb: Builder,
    input: Tensor,
    src: Tensor,
    dim: int = 0,
    start: Any = None,
    end: Any = None,
    step: Any = 1,
) -> Tensor:
    axis = axis_of(input, dim)
    window = slicing.resolve(bb, _python_slice(bb, start, end, step), dims(bb, input)[axis])
    return _put_window(bb, input, src, axis, window)


@converts("slice", view=True, put=_slice_scatter)
def _slice(
    bb: Builder, input: Tensor, dim: int = 0, start: Any = None, end: Any = None, step: Any = 1
) -> Tensor:
    part = _python_slice(bb, start, end, step)
    is_all = all(map(scalars.same, (part.start, part.stop, part.step), (0, sys.maxsize, 1)))
    return input if is_all else slicing.slice_axes(bb, input, {axis_of(input, dim): part})


@converts("select_scatter")
def _select_scatter(bb: Builder, input: Tensor, src: Tensor, dim: int, index: Any) -> Tensor:
    axis = axis_of(input, dim)
    position = slicing.checked_index(bb, to_int(bb, index), dims(bb, input)[axis])
    row = bb.emit(relax.op.expand_dims(src, axis))
    return _put_window(bb, input, row, axis, slicing.Window(position, 1))


@converts("select", view=True, put=_select_scatter)
def _select(bb: Builder, input: Tensor, dim: int, index: Any) -> Tensor:
    return slicing.select(bb, input, dim, to_int(bb, index))


@converts("narrow", view=True)
def _narrow(bb: Builder, input: Tensor, dim: int, start: Any, length: Any) -> Tensor:
    start, size = to_int(bb, start), dims(bb, input)[axis_of(input, dim)]
    first = scalars.select(start < 0, start + size, start)
    return slicing.narrow(bb, input, dim, first, to_int(bb, length))


@converts("copy")
def _copy(bb: Builder, input: Tensor, src: Any, *_: Any) -> Tensor:
    return broadcast_to(bb, to_tensor(bb, src, dtype_of(input)), dims(bb, input))


def _count(bb: Builder, parts: Int) -> int:
    """A number of results, which the import fixes."""
    count = bb.example(parts)
    if count != bb.example(parts, scale=2):
        raise ValueError("the number of results depends on a size that is not known")
    bb.require(scalars.equal(parts, count), f"for this size, there would not be {count} results")
    return count


@converts("split", "split_with_sizes", "unsafe_split", "unsafe_split_with_sizes", view=True)
def _split(
    bb: Builder, input: Tensor, split_size: Any = None, dim: int = 0, split_sizes: Any = None
) -> list[Tensor]:
    sizes = split_size if split_sizes is None else split_sizes
    if isinstance(sizes, list | tuple):
        return slicing.split(bb, input, dim, to_ints(bb, sizes))
    each, size = to_int(bb, sizes), dims(bb, input)[axis_of(input, dim)]
    bb.require(scalars.any_of(each > 0, scalars.equal(size, 0)), "the parts must not be empty")
    return _split_into(bb, input, dim, each, scalars.maximum(scalars.ceildiv(size, each), 1))


@converts("chunk", "unsafe_chunk", view=True)
def _chunk(bb: Builder, input: Tensor, chunks: int, dim: int = 0) -> list[Tensor]:
    size = dims(bb, input)[axis_of(input, dim)]
    each = scalars.ceildiv(size, chunks)
    if bb.proves(scalars.equal(each * chunks, size)):
        return slicing.split_evenly(bb, input, dim, chunks)
    count = scalars.ceildiv(size, scalars.maximum(each, 1)) + scalars.select(size > 0, 0, chunks)
    return _split_into(bb, input, dim, each, count)


def _split_into(bb: Builder, x: Tensor, dim: int, each: Int, parts: Int) -> list[Tensor]:
    whole = _count(bb, parts) - 1
    rest = scalars.simplify(dims(bb, x)[axis_of(x, dim)] - each * whole)
    return slicing.split(bb, x, dim, [each] * whole + [rest])


@converts("unbind", view=True)
def _unbind(bb: Builder, input: Tensor, dim: int = 0) -> list[Tensor]:
    count = _count(bb, dims(bb, input)[axis_of(input, dim)])
    parts = slicing.split(bb, input, dim, [1] * count)
    return [bb.emit(relax.op.squeeze(part, dim)) for part in parts]


@converts("diagonal", view=True)
def _diagonal(bb: Builder, input: Tensor, offset: Int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    shape, axes = dims(bb, input), (axis_of(input, dim1), axis_of(input, dim2))
    if axes[0] == axes[1]:
        raise ValueError("a diagonal needs two different axes")
    starts = scalars.maximum(-offset, 0), scalars.maximum(offset, 0)
    length = scalars.minimum(*(shape[axis] - start for axis, start in zip(axes, starts)))

    def element(index: list[Int], data: te.Tensor, starts: list[Int]) -> tirx.Expr:
        along = index.pop()
        for axis, start in sorted(zip(axes, starts), key=lambda pair: pair[0]):
            index.insert(axis, start + along)
        return data(*index)

    sizes = [*(size for k, size in enumerate(shape) if k not in axes), scalars.maximum(length, 0)]
    return compute(bb, "diagonal", sizes, element, input, list(starts))


@converts("unfold", view=True)
def _unfold(bb: Builder, input: Tensor, dimension: int, size: Int, step: Int) -> Tensor:
    shape, axis = dims(bb, input), axis_of(input, dimension)
    bb.require(scalars.all_of(size >= 0, size <= shape[axis], step > 0), "the window does not fit")
    shape[axis] = scalars.floordiv(shape[axis] - size, step) + 1

    def element(index: list[Int], data: te.Tensor, step: Int) -> tirx.Expr:
        return data(*index[:axis], index[axis] * step + index[-1], *index[axis + 1 : -1])

    return compute(bb, "unfold", [*shape, size], element, input, step)


@converts("im2col")
def _patches(
    bb: Builder, input: Tensor, kernel_size: Ints, dilation: Ints, padding: Ints, stride: Ints
) -> Tensor:
    kernel, gaps, pads, steps = (
        per_axis(bb, n, 2) for n in (kernel_size, dilation, padding, stride)
    )
    x = input if input.ty.ndim == 4 else relax.op.expand_dims(input, 0)
    patches = unfold(bb, x, kernel, steps, gaps, [(n, n) for n in pads], "NCHW")
    sizes = dims(bb, patches)
    shape = [*dims(bb, input)[:-3], scalars.product(sizes[1:4]), scalars.product(sizes[4:])]
    return reshape(bb, patches, shape)


@converts("pad")
def _pad(
    bb: Builder, input: Tensor, pad: Ints, mode: str = "constant", value: Any = None
) -> Tensor:
    amounts, shape = to_ints(bb, pad), dims(bb, input)
    pairs = list(zip(amounts[::2], amounts[1::2], strict=True))[::-1]
    pairs = [(0, 0)] * (len(shape) - len(pairs)) + pairs
    if mode == "constant":
        return padding.pad(
            bb, input, pairs, value=to_tensor(bb, 0 if value is None else value, dtype_of(input))
        )
    if mode != "replicate":
        spare = int(mode == "reflect")
        fits = [
            n + spare <= size
            for size, pair in zip(shape, pairs)
            for n in pair
            if not scalars.same(n, 0)
        ]
        bb.require(scalars.all_of(*fits), f"the padding is too wide for the mode {mode!r}")
    if mode == "circular":
        return padding.pad(bb, input, pairs, "wrap")
    # PyTorch takes these paddings from the whole input, and crops afterwards.
    grown = [[scalars.maximum(amount, 0) for amount in pair] for pair in pairs]
    crops = [[scalars.minimum(amount, 0) for amount in pair] for pair in pairs]
    padded = padding.pad(bb, input, grown, {"reflect": "reflect", "replicate": "edge"}[mode])
    return padding.pad(bb, padded, crops)


@converts("constant_pad_nd")
def _pad_with_constant(bb: Builder, input: Tensor, pad: Ints, value: Any = 0) -> Tensor:
    return _pad(bb, input, pad, value=value)


@converts("reflection_pad1d", "reflection_pad2d", "reflection_pad3d")
def _pad_by_reflection(bb: Builder, input: Tensor, padding: Ints) -> Tensor:
    return _pad(bb, input, padding, "reflect")


@converts("replication_pad1d", "replication_pad2d", "replication_pad3d")
def _pad_by_replication(bb: Builder, input: Tensor, padding: Ints) -> Tensor:
    return _pad(bb, input, padding, "replicate")
