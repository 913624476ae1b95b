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
"""Constants, shapes, casts and checks."""

from __future__ import annotations

from typing import Any

import numpy as np

import tvm
from tvm import relax, tirx
from tvm.relax import Expr

from ... import lowering
from ...lowering import Builder, dims, dtype_of, ints, scalars
from ...lowering.broadcasting import broadcast_shapes
from ...lowering.creation import arange, compute, full
from ...lowering.numeric import is_float
from ..registry import operator


@operator("Const", "HostConst")
def _const(bb: Builder, *, value: np.ndarray | None) -> Expr:
    if value is None:
        raise ValueError("its value is not a numeric tensor")
    return lowering.const(value)


@operator("Cast")
def _cast(bb: Builder, x: Expr, *, DstT: str, Truncate: bool) -> Expr:
    if Truncate and is_float(x) and "float" in DstT and np.dtype(DstT) < np.dtype(dtype_of(x)):
        raise ValueError("cutting off a float's bits instead of rounding is not supported")
    return lowering.cast(bb, x, DstT)


@operator("Bitcast")
def _bitcast(bb: Builder, x: Expr, *, type: str) -> Expr:
    if tvm.DataType(type).bits != tvm.DataType(dtype_of(x)).bits:
        raise ValueError("types of different widths are not supported")
    return compute(bb, "bitcast", dims(bb, x), lambda i, data: tirx.reinterpret(type, data(*i)), x)


@operator("Shape", "VariableShape", "ShapeN")
def _shape(bb: Builder, *tensors: Expr, out_type: str) -> list[Expr]:
    return [lowering.shape_tensor(bb, x, out_type) for x in tensors]


@operator("Size")
def _size(bb: Builder, x: Expr, *, out_type: str) -> Expr:
    return lowering.from_scalars(bb, scalars.product(dims(bb, x)), out_type)


@operator("Rank")
def _rank(bb: Builder, x: Expr) -> Expr:
    return lowering.const(lowering.rank(bb, x), "int32")


@operator("BroadcastArgs")
def _broadcast_args(bb: Builder, a: Expr, b: Expr) -> Expr:
    return lowering.from_scalars(bb, broadcast_shapes(bb, ints(bb, a), ints(bb, b)), dtype_of(a))


@operator("Fill")
def _fill(bb: Builder, shape: Expr, value: Expr) -> Expr:
    return full(bb, ints(bb, shape), value)


@operator("Empty")
def _empty(bb: Builder, shape: Expr, *, dtype: str) -> Expr:
    return full(bb, ints(bb, shape), 0, dtype)


@operator("ZerosLike")
def _zeros_like(bb: Builder, x: Expr) -> Expr:
    return full(bb, dims(bb, x), 0, dtype_of(x))


@operator("OnesLike")
def _ones_like(bb: Builder, x: Expr) -> Expr:
    return full(bb, dims(bb, x), 1, dtype_of(x))


@operator("Range")
def _range(bb: Builder, start: Expr, limit: Expr, delta: Expr) -> Expr:
    zero = lowering.const(0, dtype_of(start))
    is_upward = relax.op.greater(delta, zero)
    leads_there = relax.op.where(is_upward, start <= limit, start >= limit)
    lowering.require_all(bb, leads_there, "the step of a range leads away from its limit")
    return arange(bb, start, limit, delta, dtype_of(start))


@operator("Assert")
def _assert(bb: Builder, condition: Expr, *, message: str) -> list[Expr]:
    lowering.require_all(bb, condition, f"assertion failed: {message}".rstrip(": "))
    return []


@operator("CheckNumerics", "CheckNumericsV2")
def _check_numerics(bb: Builder, x: Expr, *, message: str) -> Expr:
    lowering.require_all(bb, relax.op.isfinite(x), f"{message}: the tensor has a NaN or an Inf")
    return x


@operator("EnsureShape")
def _ensure_shape(bb: Builder, x: Expr, *, shape: list[Any] | None) -> Expr:
    actual = dims(bb, x)
    if shape is None:
        return x
    if len(shape) != len(actual):
        raise ValueError(f"the shape {actual} is not {shape}")
    wanted = [size if fixed is None else fixed for size, fixed in zip(actual, shape)]
    return lowering.conform(bb, x, wanted, "the tensor does not have the shape that is ensured")
