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
"""Operators that map each element of one tensor, and that the converter classes cannot express."""

import numpy as np

from tvm import te, tirx
from tvm.relax import Expr, op

from ...lowering import Builder, cast, dims, dtype_of, require_all, scalars
from ...lowering.broadcasting import stretched
from ...lowering.creation import full
from ...lowering.numeric import is_float, like
from ..protos import dtype_name
from ..registry import operator


@operator("Elu")
def _elu(bb: Builder, x: Expr, *, alpha: float = 1.0) -> Expr:
    return like(x, -alpha) * op.nn.relu(like(x, 1) - op.exp(x)) + op.nn.relu(x)


@operator("Selu")
def _selu(
    bb: Builder, x: Expr, *, alpha: float = 1.6732631921768188, gamma: float = 1.0507010221481323
) -> Expr:
    return like(x, gamma) * _elu(bb, x, alpha=alpha)


@operator("ThresholdedRelu")
def _thresholded_relu(bb: Builder, x: Expr, *, alpha: float = 1.0) -> Expr:
    return op.where(op.greater(x, like(x, alpha)), x, like(x, 0))


@operator("Shrink")
def _shrink(bb: Builder, x: Expr, *, bias: float = 0.0, lambd: float = 0.5) -> Expr:
    real = x if is_float(x) else cast(bb, x, "float64")
    limit, shift, zeros = like(real, lambd), like(real, bias), op.zeros_like(real)
    above = op.where(real > limit, real - shift, zeros)
    return cast(bb, above + op.where(real < -limit, real + shift, zeros), dtype_of(x))


@operator("PRelu")
def _p_relu(bb: Builder, x: Expr, slope: Expr) -> Expr:
    shape, sizes = dims(bb, x), dims(bb, slope)
    varying = [axis - len(sizes) for axis, size in enumerate(sizes) if not scalars.same(size, 1)]
    axis = varying[0] if varying else -1
    is_plain = scalars.is_static(*shape, *sizes) and "float" in dtype_of(x)
    if is_plain and shape and len(sizes) <= len(shape) and len(varying) <= 1:
        slopes = op.reshape(stretched(bb, slope, x), [scalars.product(sizes)])
        return op.nn.prelu(x, slopes, axis + len(shape))
    return op.where(op.less(x, like(x, 0)), op.multiply(x, stretched(bb, slope, x)), x)


@operator("IsInf")
def _is_inf(bb: Builder, x: Expr, *, detect_negative: int = 1, detect_positive: int = 1) -> Expr:
    if detect_negative and detect_positive:
        return op.isinf(x)
    if detect_negative or detect_positive:
        return op.equal(x, like(x, np.inf if detect_positive else -np.inf))
    return full(bb, dims(bb, x), False, "bool")


@operator("BitCast")
def _bit_cast(bb: Builder, x: Expr, *, to: int) -> Expr:
    dtype = dtype_name(to)
    if np.dtype(dtype).itemsize != np.dtype(dtype_of(x)).itemsize:
        raise ValueError(f"{dtype_of(x)} and {dtype} differ in width")
    if "bool" in (dtype, dtype_of(x)):
        return op.astype(x, dtype)

    def bit_cast(data: te.Tensor) -> te.Tensor:
        return te.compute(data.shape, lambda *i: tirx.reinterpret(dtype, data(*i)))

    return bb.emit_te(bit_cast, x)


@operator("Dropout")
def _dropout(
    bb: Builder,
    x: Expr,
    ratio: Expr | None = None,
    training_mode: Expr | None = None,
    *,
    seed: int = 0,
    is_test: int = 1,
) -> list[Expr]:
    if training_mode is not None:
        drops = training_mode
        if ratio is not None:
            drops = op.logical_and(drops, op.not_equal(ratio, like(ratio, 0)))
        require_all(bb, op.logical_not(drops), "dropout in training mode is not supported")
    return [x, full(bb, dims(bb, x), True, "bool")]
