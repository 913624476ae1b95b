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
"""Clipping to bounds that are constants, expressions over dims, or tensors."""

import math
from typing import Any

import tvm
from tvm import relax

from . import scalars
from .broadcasting import elementwise
from .builder import Builder
from .numeric import type_limits
from .scalars import Scalar
from .values import as_tensor, cast, dims, dtype_of, known_scalars


def clip(
    bb: Builder, x: relax.Expr, low: Any = None, high: Any = None, *, high_wins: bool = True
) -> relax.Expr:
    """Limit a tensor to ``[low, high]``. A NaN in the tensor or in a bound gives NaN.

    A bound is None, a scalar, or a tensor that broadcasts with ``x``; it is cast to the type of
    ``x``. Where ``low > high``, the result is ``high`` if ``high_wins`` and ``low`` otherwise.
    """
    x = as_tensor(bb, x)
    dtype = dtype_of(x)
    if dtype == "bool":
        return cast(bb, clip(bb, cast(bb, x, "int8"), low, high, high_wins=high_wins), dtype)
    limits = type_limits(dtype)
    least, most = (
        limit if bound is None else _as_scalar(bb, bound, x, limits)
        for bound, limit in zip((low, high), limits)
    )
    if least is not None and most is not None and dtype != "uint64":
        if high_wins and low is not None and high is not None:
            least = scalars.minimum(least, most)
        return bb.emit(relax.op.clip(x, least, most))
    steps = [(relax.op.maximum, low), (relax.op.minimum, high)]
    for op, bound in steps if high_wins else steps[::-1]:
        if bound is not None:
            x = elementwise(bb, op, x, cast(bb, as_tensor(bb, bound, dtype), dtype))
    return x


def _as_scalar(bb: Builder, bound: Any, x: relax.Expr, limits: tuple[Any, Any]) -> Scalar | None:
    """The bound as an argument of ``relax.clip``, or None if it has to be a tensor."""
    if isinstance(bound, tvm.ir.Expr) and not tvm.ir.is_prim_expr(bound):
        bound = as_tensor(bb, bound)
        shape = dims(bb, bound)
        is_single = len(shape) <= len(dims(bb, x)) and all(scalars.same(n, 1) for n in shape)
        known = known_scalars(bb, bound) if is_single else None
        if known is None:
            return None
        (bound,) = known
    bound = scalars.simplify(bound)
    if not scalars.is_static(bound):
        # A float expression may be NaN, which relax.clip would pass over.
        return bound if bound.ty.dtype == "int64" and "float" not in dtype_of(x) else None
    return None if math.isnan(bound) else max(limits[0], min(bound, limits[1]))
