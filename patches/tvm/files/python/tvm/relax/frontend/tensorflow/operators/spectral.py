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
"""Fourier transforms of real signals, as in a spectrogram.

TVM has no complex tensors. A spectrum is a pair of real ones, which only these operators take.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tvm.relax import Expr, op

from ...lowering import Builder, const, dims, dtype_of, scalars
from ...lowering.broadcasting import broadcast, matmul
from ...lowering.padding import pad
from ...lowering.slicing import narrow
from ..operands import fixed_int
from ..registry import operator

# A transform is a product with a matrix, whose size is the square of this.
_LONGEST_TRANSFORM = 4096


class _Complex(NamedTuple):
    real: Expr
    imaginary: Expr


def _basis(bb: Builder, fft_length: Expr) -> np.ndarray:
    """The spectrum of an impulse at each time, as ``[time, frequency]``."""
    length = fixed_int(bb, fft_length, "length")
    if not 1 <= length <= _LONGEST_TRANSFORM:
        raise ValueError(f"its length is {length}, but must be from 1 to {_LONGEST_TRANSFORM}")
    return np.fft.rfft(np.eye(length))


def _times(bb: Builder, x: Expr, matrix: np.ndarray) -> Expr:
    """The product with a matrix, to whose rows the last axis is cut or padded."""
    *outer, size = dims(bb, x)
    if scalars.is_static(size) and size < len(matrix):
        matrix = matrix[:size]
    elif bb.proves(size >= len(matrix)):
        x = narrow(bb, x, -1, 0, len(matrix))
    else:
        x = pad(bb, x, [(0, 0)] * len(outer) + [(0, len(matrix) - size)])
    return matmul(bb, x, const(np.ascontiguousarray(matrix), dtype_of(x)))


@operator("RFFT")
def _rfft(bb: Builder, x: Expr, fft_length: Expr) -> list[_Complex]:
    basis = _basis(bb, fft_length)
    return [_Complex(_times(bb, x, basis.real), _times(bb, x, basis.imag))]


@operator("IRFFT")
def _irfft(bb: Builder, x: _Complex, fft_length: Expr) -> Expr:
    basis = _basis(bb, fft_length)
    # Each frequency but the lowest and, for an even length, the highest has a mirror image.
    basis[:, 1 : (len(basis) + 1) // 2] *= 2
    inverse = basis.T / len(basis)
    return op.add(_times(bb, x.real, inverse.real), _times(bb, x.imaginary, inverse.imag))


@operator("Complex", takes_complex=True)
def _complex(bb: Builder, real: Expr, imaginary: Expr) -> list[_Complex]:
    return [_Complex(*broadcast(bb, real, imaginary))]


@operator("Real", takes_complex=True)
def _real(bb: Builder, x: _Complex) -> Expr:
    return x.real


@operator("Imag", takes_complex=True)
def _imaginary(bb: Builder, x: _Complex) -> Expr:
    return x.imaginary


@operator("ComplexAbs", takes_complex=True)
def _magnitude(bb: Builder, x: _Complex) -> Expr:
    return op.sqrt(op.add(op.square(x.real), op.square(x.imaginary)))


@operator("Angle", takes_complex=True)
def _angle(bb: Builder, x: _Complex) -> Expr:
    return op.atan2(x.imaginary, x.real)
