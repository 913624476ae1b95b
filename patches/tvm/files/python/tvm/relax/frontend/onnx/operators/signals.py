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
"""Fourier transforms, as products with a table."""

import math

from tvm import te, tirx
from tvm.relax import Expr, op

from ...lowering import Builder, Int, cast, conform, dims, dtype_of, from_scalars, integer, scalars
from ...lowering.axes import checked_axes
from ...lowering.broadcasting import matmul
from ...lowering.creation import iota
from ...lowering.numeric import widened
from ...lowering.reshaping import moved_axis, regrouped
from ...lowering.slicing import slice_axes
from ..operands import shape_of_rank
from ..registry import operator

# The table has the square of this many elements.
_LONGEST = 8192


def _transform(bb: Builder, x: Expr, length: Int, inverse: bool, onesided: bool) -> Expr:
    """Transform the axis before the last, which holds a real or a real and an imaginary part."""
    *outer, _, parts = dims(bb, x)
    if not isinstance(parts, int) or parts not in (1, 2):
        raise ValueError(f"the last axis of its signal must have size 1 or 2, not {parts}")
    bb.require(length > 0, "the length of a transform is not positive")
    bb.require(length <= _LONGEST, f"a transform of more than {_LONGEST} points is not supported")
    length = bb.named_size(length)
    half = scalars.floordiv(length, 2) + 1
    to_real = inverse and onesided
    wide = widened(bb, slice_axes(bb, x, {-2: slice(half if to_real else length)}))
    count = dims(bb, wide)[-2]
    result = [length, 1] if to_real else [half if onesided else length, 2]
    table = bb.emit_te(_table, [count, parts, *result], length, inverse, to_real, dtype_of(wide))
    rows = regrouped(bb, wide, [scalars.product(outer), count * parts])
    product = matmul(bb, rows, regrouped(bb, table, [count * parts, scalars.product(result)]))
    return cast(bb, regrouped(bb, product, outer + result), dtype_of(x))


def _table(shape: list[Int], length: Int, inverse: bool, to_real: bool, dtype: str) -> te.Tensor:
    def element(j: tirx.Expr, source: tirx.Expr, k: tirx.Expr, target: tirx.Expr) -> tirx.Expr:
        points = scalars.to_expr(length, "float64")
        turns = (j * k % length).astype("float64") / points
        quarters = (source - target).astype("float64") / 4
        value = tirx.cos(
            ((turns if inverse else -turns) + quarters) * tirx.const(math.tau, "float64")
        )
        if to_real:  # Each frequency but the two outermost also stands for its mirror image.
            value = tirx.Select(2 * j % length > 0, value * 2, value)
        return (value / points if inverse else value).astype(dtype)

    return te.compute(shape, element, name="fourier")


@operator("DFT")
def _dft(
    bb: Builder,
    x: Expr,
    dft_length: Expr | None = None,
    axis: Expr | None = None,
    *,
    inverse: int = 0,
    onesided: int = 0,
    opset: int,
) -> Expr:
    shape = dims(bb, x)
    given = (1 if opset < 20 else -2) if axis is None else integer(bb, axis)
    (position,) = checked_axes(bb, [given], len(shape))
    if not scalars.is_static(position):
        raise NotImplementedError("its axis is known only at run time")
    length = 2 * (shape[position] - 1) if inverse and onesided else shape[position]
    length = length if dft_length is None else integer(bb, dft_length)
    spectrum = _transform(
        bb, moved_axis(bb, x, position, -2), length, bool(inverse), bool(onesided)
    )
    return moved_axis(bb, spectrum, -2, position)


@operator("STFT", settings=["frame_step", "frame_length"])
def _stft(
    bb: Builder,
    signal: Expr,
    frame_step: Expr,
    window: Expr | None = None,
    frame_length: Expr | None = None,
    *,
    onesided: int = 1,
) -> Expr:
    if len(dims(bb, signal)) == 2:  # PyTorch's exporter leaves out the axis of the parts.
        signal = bb.emit(op.expand_dims(signal, 2))
    samples, step = shape_of_rank(bb, signal, 3, "signal")[1], integer(bb, frame_step)
    length = samples if window is None else dims(bb, window)[0]
    length = length if frame_length is None else integer(bb, frame_length)
    fits = scalars.all_of(step > 0, length > 0, length <= samples)
    bb.require(fits, "the frames do not fit the signal")
    length = bb.named_size(length)
    starts = iota(bb, scalars.floordiv(samples - length, step) + 1) * from_scalars(bb, step)
    frames = op.take(signal, op.add(op.expand_dims(starts, 1), iota(bb, length)), 1)
    if window is not None:
        window = conform(bb, window, [length], "the window does not fit the frames")
        frames = op.multiply(frames, op.expand_dims(window, 1))
    return _transform(bb, bb.emit(frames), length, False, bool(onesided))
