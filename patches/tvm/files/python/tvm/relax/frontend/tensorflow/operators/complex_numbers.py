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
"""Complex tensors, which TVM does not have. Each is a pair of real ones."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from tvm.relax import Expr, op

from ...lowering import Builder, cast, conform, const, dims, dtype_of, shape_tensor
from ...lowering.broadcasting import broadcast, broadcast_shapes, broadcast_to
from ...lowering.creation import full
from ..graph import Node
from ..registry import operator, operators

_PART_TYPES = {"complex64": "float32", "complex128": "float64"}
# These treat the real and the imaginary parts alike, and never mix them.
_BY_PARTS = """Add AddN AddV2 BroadcastTo ConcatV2 ExpandDims Fill GatherV2 Mean Neg Pack Pad PadV2
    Reshape ReverseV2 Roll SelectV2 Slice Split SplitV Squeeze StridedSlice Sub Sum Tile Transpose
    Unpack ZerosLike""".split()


@dataclass(frozen=True, eq=False)
class Complex:
    """Two bound tensors of one type and shape."""

    real: Expr
    imaginary: Expr


@operator(*_BY_PARTS, on_complex=True)
def _by_parts(bb: Builder, *operands: Any, node: Node) -> list[Complex]:
    def results(part: str) -> list[Expr]:
        inputs = [getattr(x, part) if isinstance(x, Complex) else x for x in operands]
        return operators()[node.op].apply(bb, inputs, {**node.attrs, "node": node})

    pairs = zip(results("real"), results("imaginary"))
    return [Complex(a, conform(bb, b, dims(bb, a), "the parts differ")) for a, b in pairs]


@operator("Complex", on_complex=True)
def _complex(bb: Builder, real: Expr, imaginary: Expr) -> Complex:
    shape = broadcast_shapes(bb, dims(bb, real), dims(bb, imaginary))
    return Complex(broadcast_to(bb, real, shape), broadcast_to(bb, imaginary, shape))


@operator("Const", on_complex=True)
def _const(bb: Builder, *, value: np.ndarray) -> Complex:
    return Complex(const(value.real.copy()), const(value.imag.copy()))


@operator("Cast", on_complex=True)
def _cast(bb: Builder, x: Expr | Complex, *, DstT: str) -> Expr | Complex:
    if not isinstance(x, Complex):
        x = Complex(x, full(bb, dims(bb, x), 0, dtype_of(x)))
    if DstT not in _PART_TYPES:
        return cast(bb, x.real, DstT)
    return Complex(*(cast(bb, part, _PART_TYPES[DstT]) for part in (x.real, x.imaginary)))


@operator("Shape", on_complex=True)
def _shape(bb: Builder, x: Complex, *, out_type: str) -> Expr:
    return shape_tensor(bb, x.real, out_type)


@operator("Real", on_complex=True)
def _real(bb: Builder, x: Complex) -> Expr:
    return x.real


@operator("Imag", on_complex=True)
def _imaginary(bb: Builder, x: Complex) -> Expr:
    return x.imaginary


@operator("ComplexAbs", on_complex=True)
def _magnitude(bb: Builder, x: Complex) -> Expr:
    return op.sqrt(op.add(op.square(x.real), op.square(x.imaginary)))


@operator("Angle", on_complex=True)
def _angle(bb: Builder, x: Complex) -> Expr:
    return op.atan2(x.imaginary, x.real)


@operator("Conj", on_complex=True)
def _conjugate(bb: Builder, x: Complex) -> Complex:
    return Complex(x.real, bb.emit(op.negative(x.imaginary)))


@operator("Mul", on_complex=True)
def _multiply(bb: Builder, x: Complex, y: Complex) -> Complex:
    a, b, c, d = broadcast(bb, x.real, x.imaginary, y.real, y.imaginary)
    return Complex(bb.emit(a * c - b * d), bb.emit(a * d + b * c))


@operator("RealDiv", on_complex=True)
def _divide(bb: Builder, x: Complex, y: Complex) -> Complex:
    # Scaled, the divisor's square cannot overflow or vanish.
    scale = bb.emit(op.maximum(op.abs(y.real), op.abs(y.imaginary)))
    c, d = bb.emit(y.real / scale), bb.emit(y.imaginary / scale)
    norm = bb.emit((c * c + d * d) * scale)
    return _multiply(bb, x, Complex(bb.emit(c / norm), bb.emit(-d / norm)))


@operator("Exp", on_complex=True)
def _exp(bb: Builder, x: Complex) -> Complex:
    length = bb.emit(op.exp(x.real))
    return Complex(bb.emit(length * op.cos(x.imaginary)), bb.emit(length * op.sin(x.imaginary)))
