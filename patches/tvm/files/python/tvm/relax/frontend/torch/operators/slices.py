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
from collections.abc import Callable
from typing import Any

from tvm import relax, te, tirx

from ...lowering import Int, conform, dims, dtype_of, padding, scalars, slicing
from ...lowering.broadcasting import broadcast_to
from ...lowering.reshaping import reshape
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

    def overwrite(old: te.Tensor, new: te.Tensor, first: Int, step: Int) -> te.Tensor:
        def element(*index: tirx.Expr) -> tirx.Expr:
            offset = index[axis] - first
            row = scalars.floordiv(offset, step)
            hit = tirx.all(offset >= 0, row < new.shape[axis], offset.equal(row * step))
            return tirx.if_then_else(hit, new(*index[:axis], row, *index[axis + 1 :]), old(*index))

        return te.compute(old.shape, element, name="slice_scatter")

    if scalars.is_static(*window, *shape) and all(shape):
        bounds = map(relax.prim_value, (first, min(first + count * step, shape[axis]), step))
        return relax.op.slice_scatter(x, source, *bounds, axis)
    return bb.emit_te(overwrite, x, source, first, step, primfunc_name_hint="slice_scatter")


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
    count = scalars.select(size > 0, scalars.ceildiv(size, each), chunks)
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


def _rearranged(
    bb: Builder, x: Tensor, shape: list[Int], source: Callable[..., Any], *values: Int
) -> Tensor:
    """A tensor whose element at an index is that of ``x`` at ``source(index, *values)``."""

    def gather(data: te.Tensor, sizes: list[Int], *values: Int) -> te.Tensor:
        return te.compute(sizes, lambda *i: data(*source(list(i), *values)), name="rearrange")

    return bb.emit_te(gather, x, [bb.size(size) for size in shape], *values)


@converts("diagonal", view=True)
def _diagonal(bb: Builder, input: Tensor, offset: Int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    shape, axes = dims(bb, input), (axis_of(input, dim1), axis_of(input, dim2))
    if axes[0] == axes[1]:
        raise ValueError("a diagonal needs two different axes")
    starts = scalars.maximum(-offset, 0), scalars.maximum(offset, 0)
    length = scalars.minimum(*(shape[axis] - start for axis, start in zip(axes, starts)))

    def source(index: list[Int], *starts: Int) -> list[Int]:
        along = index.pop()
        for axis, start in sorted(zip(axes, starts), key=lambda pair: pair[0]):
            index.insert(axis, start + along)
        return index

    others = [size for axis, size in enumerate(shape) if axis not in axes]
    return _rearranged(bb, input, [*others, scalars.maximum(length, 0)], source, *starts)


@converts("unfold", view=True)
def _unfold(bb: Builder, input: Tensor, dimension: int, size: Int, step: Int) -> Tensor:
    shape, axis = dims(bb, input), axis_of(input, dimension)
    bb.require(scalars.all_of(size >= 0, size <= shape[axis], step > 0), "the window does not fit")
    shape[axis] = scalars.floordiv(shape[axis] - size, step) + 1

    def source(index: list[Int], step: Int) -> list[Int]:
        return [*index[:axis], index[axis] * step + index[-1], *index[axis + 1 : -1]]

    return _rearranged(bb, input, [*shape, size], source, step)


@converts("im2col")
def _patches(
    bb: Builder, input: Tensor, kernel_size: Ints, dilation: Ints, padding: Ints, stride: Ints
) -> Tensor:
    kernel, gaps, pads, steps = (
        per_axis(bb, n, 2) for n in (kernel_size, dilation, padding, stride)
    )
    x = _pad(bb, input, [pads[1], pads[1], pads[0], pads[0]])
    *batch, channels, _, _ = dims(bb, x)
    first = len(batch) + 1
    for axis, (size, gap, step) in enumerate(zip(kernel, gaps, steps), first):
        x = _slice(bb, _unfold(bb, x, axis, (size - 1) * gap + 1, step), -1, step=gap)
    rows, columns = dims(bb, x)[first : first + 2]
    order = [*range(first), first + 2, first + 3, first, first + 1]
    shape = [*batch, channels * scalars.product(kernel), rows * columns]
    return reshape(bb, relax.op.permute_dims(x, order), shape)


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
