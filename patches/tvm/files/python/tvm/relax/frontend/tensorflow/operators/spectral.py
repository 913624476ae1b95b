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
"""Fourier transforms over the last one or two axes, as in a spectrogram."""

from __future__ import annotations

from tvm.relax import Expr, op

from ...lowering import Builder, Int, dims, ints
from ...lowering.fourier import transform
from ...lowering.reshaping import moved_axis, stack
from ...lowering.slicing import select
from ..graph import Node
from ..registry import operator
from .complex_numbers import Complex


def _joined(bb: Builder, x: Complex) -> Expr:
    return stack(bb, [x.real, x.imaginary], -1)


def _parted(bb: Builder, x: Expr) -> Complex:
    return Complex(*(select(bb, x, -1, part) for part in range(2)))


def _outer_transforms(bb: Builder, x: Expr, lengths: list[Int], inverse: bool) -> Expr:
    """Transform the axes in front of the last one of a joined tensor."""
    for axis, length in enumerate(lengths, -2 - len(lengths)):
        x = moved_axis(
            bb, transform(bb, moved_axis(bb, x, axis, -2), length, inverse=inverse), -2, axis
        )
    return x


@operator("RFFT", "RFFT2D", on_complex=True)
def _rfft(bb: Builder, x: Expr, lengths: Expr) -> Complex:
    *outer, last = ints(bb, lengths)
    rows = transform(bb, op.expand_dims(x, -1), last, onesided=True)
    return _parted(bb, _outer_transforms(bb, rows, outer, inverse=False))


@operator("IRFFT", "IRFFT2D", on_complex=True)
def _irfft(bb: Builder, x: Complex, lengths: Expr) -> Expr:
    *outer, last = ints(bb, lengths)
    rows = _outer_transforms(bb, _joined(bb, x), outer, inverse=True)
    return op.squeeze(transform(bb, rows, last, inverse=True, onesided=True), -1)


@operator("FFT", "FFT2D", "IFFT", "IFFT2D", on_complex=True)
def _fft(bb: Builder, x: Complex, *, node: Node) -> Complex:
    *outer, last = dims(bb, x.real)[-2 if node.op.endswith("2D") else -1 :]
    inverse = node.op.startswith("I")
    rows = transform(bb, _joined(bb, x), last, inverse=inverse)
    return _parted(bb, _outer_transforms(bb, rows, outer, inverse))
