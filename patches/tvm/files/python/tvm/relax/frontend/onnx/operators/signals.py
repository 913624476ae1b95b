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
"""Fourier transforms, and the filters of a mel spectrogram."""

from tvm.relax import Expr, op

from ...lowering import (
    Builder,
    cast,
    conform,
    const,
    dims,
    from_scalars,
    integer,
    require_all,
    scalars,
)
from ...lowering.axes import checked_axes
from ...lowering.creation import iota, scalar_tensor
from ...lowering.fourier import transform
from ...lowering.reshaping import moved_axis
from ...lowering.slicing import narrow
from ..operands import shape_of_rank
from ..protos import dtype_name
from ..registry import operator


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
    rows = moved_axis(bb, x, position, -2)
    spectrum = transform(bb, rows, length, inverse=bool(inverse), onesided=bool(onesided))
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
    return transform(bb, frames, length, onesided=bool(onesided))


@operator("MelWeightMatrix", settings=["lower", "upper"])
def _mel_weight_matrix(
    bb: Builder,
    bands: Expr,
    dft_length: Expr,
    sample_rate: Expr,
    lower: Expr,
    upper: Expr,
    *,
    output_datatype: int = 1,
) -> Expr:
    count, length = integer(bb, bands), integer(bb, dft_length)
    bb.require(scalars.all_of(count >= 0, length >= 0), "a size is negative")
    rate, low, high, points, steps = (
        scalar_tensor(bb, x, "float64") for x in (sample_rate, lower, upper, length + 1, count + 2)
    )
    zero, one, ten, knee, scale = (const(n, "float64") for n in (0, 1, 10, 700, 2595))
    low, high = (scale * (op.log(one + hertz / knee) / op.log(ten)) for hertz in (low, high))
    mels = iota(bb, count + 2, "float64") * ((high - low) / steps) + low
    edges = bb.emit(op.floor(points * (knee * (op.power(ten, mels / scale) - one)) / rate))
    inside = op.logical_and(edges >= zero, edges + edges < points)
    require_all(bb, inside, "an edge is outside the spectrum")
    left, peak, right = (narrow(bb, edges, 0, start, count) for start in range(3))
    bins = op.expand_dims(iota(bb, scalars.floordiv(length, 2) + 1, "float64"), 1)
    width = op.maximum(op.where(bins < peak, peak - left, right - peak), one)
    triangles = op.maximum(one - op.abs(bins - peak) / width, zero)
    return cast(bb, triangles, dtype_name(output_datatype))
