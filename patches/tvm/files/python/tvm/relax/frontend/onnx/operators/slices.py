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
"""Operators that cut and pad."""

from tvm.relax import Expr

from ...lowering import Builder, Int, dims, padding, rank, scalars, slicing
from ...lowering.axes import checked_axes, per_axis
from ...lowering.values import LARGEST_INTEGER
from ..operands import choice, vector
from ..registry import operator

_INT32_MAX = 2**31 - 1


@operator("Slice", settings=["starts", "ends", "axes", "steps"])
def _slice(
    bb: Builder,
    data: Expr,
    starts: Expr,
    ends: Expr,
    axes: Expr | None = None,
    steps: Expr | None = None,
) -> Expr:
    shape = dims(bb, data)
    lengths = [size for x in (starts, ends, axes, steps) if x is not None for size in dims(bb, x)]
    count = next(filter(scalars.is_static, lengths), None)
    firsts = vector(bb, starts, "starts", count)
    lasts = vector(bb, ends, "ends", count)
    strides = [1] * len(firsts) if steps is None else vector(bb, steps, "steps", count)
    given = range(len(firsts)) if axes is None else vector(bb, axes, "axes", count)
    positions = checked_axes(bb, given, len(shape))
    if not scalars.is_static(*positions):
        defaults = [0] * len(shape), shape, [1] * len(shape)
        firsts, lasts, strides = (
            [_named_bound(bb, bound) for bound in per_axis(positions, bounds, default)]
            for bounds, default in zip((firsts, lasts, strides), defaults)
        )
        positions = list(range(len(shape)))
    slices = {
        axis: _as_python_slice(bb, start, end, step, shape[axis])
        for axis, start, end, step in zip(positions, firsts, lasts, strides)
    }
    return slicing.slice_axes(bb, data, slices)


def _named_bound(bb: Builder, bound: Int) -> Int:
    return bb.named_size(scalars.maximum(bound, 0)) - bb.named_size(scalars.maximum(-bound, 0))


def _as_python_slice(bb: Builder, start: Int, end: Int, step: Int, size: Int) -> slice:
    if bb.proves(step > 0):
        return slice(start, end, step)
    # onnxruntime reads the largest integer as "all the way" in either direction.
    is_open = scalars.any_of(scalars.equal(end, _INT32_MAX), end >= LARGEST_INTEGER)
    end = scalars.select(scalars.all_of(step < 0, is_open), -LARGEST_INTEGER, end)
    if not bb.proves(start >= 0):
        # Going backward, ONNX clamps the start to the first element, and Python to before it.
        start = scalars.maximum(start, -size)
    return slice(start, _named_bound(bb, end), step)


@operator("Split")
def _split(
    bb: Builder,
    data: Expr,
    split: Expr | None = None,
    *,
    axis: int = 0,
    num_outputs: int | None = None,
    output_count: int,
) -> list[Expr]:
    if split is not None and rank(bb, split) and not scalars.same(dims(bb, split)[0], 0):
        return slicing.split(bb, data, axis, vector(bb, split, "split", output_count))
    if num_outputs not in (None, output_count):
        raise ValueError(f"its num_outputs is {num_outputs}, but it has {output_count} outputs")
    return slicing.split_evenly(bb, data, axis, output_count, short_last=num_outputs is not None)


@operator("Pad", settings=["value", "axes"])
def _pad(
    bb: Builder,
    data: Expr,
    pads: Expr,
    value: Expr | None = None,
    axes: Expr | None = None,
    *,
    mode: str = "constant",
    opset: int,
) -> Expr:
    modes = ["constant", "reflect", "edge"] + ["wrap"] * (opset >= 19)
    choice(dict.fromkeys(modes), mode, "mode")
    ndim = rank(bb, data)
    positions = checked_axes(bb, range(ndim) if axes is None else vector(bb, axes, "axes"), ndim)
    count = len(positions)
    amounts = vector(bb, pads, "pads", 2 * count)
    sides = [per_axis(positions, half, [0] * ndim) for half in (amounts[:count], amounts[count:])]
    return padding.pad(bb, data, list(zip(*sides)), mode, 0 if value is None else value)
