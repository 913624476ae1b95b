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
"""Fourier transforms, as in a spectrogram.

TVM has no complex tensors. A spectrum is a pair of real ones, which only these operators take.
"""

from __future__ import annotations

from typing import NamedTuple

from tvm.relax import Expr, op

from ...lowering import Builder, dims, integer
from ...lowering.broadcasting import broadcast
from ...lowering.fourier import transform
from ...lowering.reshaping import stack
from ...lowering.slicing import select
from ..graph import Node
from ..registry import operator


class _Complex(NamedTuple):
    real: Expr
    imaginary: Expr


def _parts(bb: Builder, x: Expr) -> list[_Complex]:
    return [_Complex(*(select(bb, x, -1, part) for part in range(2)))]


@operator("RFFT")
def _rfft(bb: Builder, x: Expr, length: Expr) -> list[_Complex]:
    return _parts(bb, transform(bb, op.expand_dims(x, -1), integer(bb, length), onesided=True))


@operator("IRFFT")
def _irfft(bb: Builder, x: _Complex, length: Expr) -> Expr:
    signal = transform(bb, stack(bb, x, -1), integer(bb, length), inverse=True, onesided=True)
    return op.squeeze(signal, -1)


@operator("FFT", "IFFT")
def _fft(bb: Builder, x: _Complex, *, node: Node) -> list[_Complex]:
    length = dims(bb, x.real)[-1]
    return _parts(bb, transform(bb, stack(bb, x, -1), length, inverse=node.op == "IFFT"))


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
