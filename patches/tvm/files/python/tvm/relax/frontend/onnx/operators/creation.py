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
"""Operators that make a tensor from a description."""

from typing import Any

import numpy as np

from tvm.relax import Expr, op

from ...lowering import Builder, cast, conform, const, dtype_of, from_scalars, integer, scalars
from ...lowering.broadcasting import broadcast_to
from ...lowering.creation import arange
from ...lowering.numeric import is_float
from ...lowering.one_hot import one_hot
from ...lowering.slicing import select
from ...lowering.triangles import diagonal_offsets, triangle
from ..operands import choice, shape_of_rank, vector
from ..protos import dtype_name
from ..registry import operator

_CONSTANT_TYPES = {
    **dict.fromkeys(["value", "sparse_value"]),
    **dict.fromkeys(["value_float", "value_floats"], "float32"),
    **dict.fromkeys(["value_int", "value_ints"], "int64"),
}


@operator("Constant")
def _constant(bb: Builder, **attributes: Any) -> Expr:
    if len(attributes) != 1:
        raise ValueError(f"it must have one value, but has {len(attributes)}")
    ((name, value),) = attributes.items()
    return const(value, choice(_CONSTANT_TYPES, name, "attribute"))


@operator("ConstantOfShape")
def _constant_of_shape(bb: Builder, shape: Expr, *, value: np.ndarray | None = None) -> Expr:
    fill = const(0, "float32") if value is None else const(value.reshape(()))
    return broadcast_to(bb, fill, vector(bb, shape, "shape"))


@operator("Range", settings=["start", "limit", "delta"])
def _range(bb: Builder, start: Expr, limit: Expr, delta: Expr, *, stash_type: int = 1) -> Expr:
    # onnxruntime counts the steps in float64, which may give one more than float32 does.
    exact = "float64" if is_float(start) else dtype_of(start)
    return cast(bb, arange(bb, start, limit, delta, exact), dtype_of(start))


@operator("EyeLike")
def _eye_like(bb: Builder, data: Expr, *, k: int = 0, dtype: int | None = None) -> Expr:
    shape = shape_of_rank(bb, data, 2, "input")
    name = dtype_of(data) if dtype is None else dtype_name(dtype)
    if scalars.is_static(*shape) and name == dtype_of(data):
        return op.eye_like(data, k, name)
    return cast(bb, op.equal(diagonal_offsets(bb, *shape), const(k, "int64")), name)


@operator("Trilu")
def _trilu(bb: Builder, data: Expr, k: Expr | None = None, *, upper: int = 1) -> Expr:
    return triangle(bb, data, 0 if k is None else k, upper=bool(upper))


@operator("OneHot", settings=["depth", "values"])
def _one_hot(bb: Builder, indices: Expr, depth: Expr, values: Expr, *, axis: int = -1) -> Expr:
    count = integer(bb, cast(bb, depth, "int64"))
    values = conform(bb, values, [2], "its values must be an off and an on")
    indices = cast(bb, indices, "int64")
    wrapped = op.add(indices, from_scalars(bb, count))
    indices = op.where(op.less(indices, const(0, "int64")), wrapped, indices)
    off, on = (select(bb, values, 0, index) for index in range(2))
    return one_hot(bb, indices, count, on, off, dtype_of(values), axis)
