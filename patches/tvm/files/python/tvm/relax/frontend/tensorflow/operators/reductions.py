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
"""Operators that reduce axes."""

from __future__ import annotations

import functools
from collections.abc import Callable

from tvm.relax import Expr, op

from ...lowering import Builder, axis_index, cast, dims, dtype_of, ints, rank
from ...lowering.numeric import is_float, widened
from ...lowering.reductions import over_axes, reduce
from ..graph import Node
from ..operands import fixed_int
from ..registry import operator

_KINDS = {"Sum": "sum", "Prod": "prod", "Mean": "mean", "Max": "max", "Min": "min"}
_KINDS |= {"Any": "max", "All": "min"}


@operator(*_KINDS)
def _reduce(bb: Builder, x: Expr, axes: Expr, *, node: Node, keep_dims: bool) -> Expr:
    reducer = functools.partial(reduce, bb, _KINDS[node.op])
    return cast(bb, over_axes(bb, reducer, widened(bb, x), ints(bb, axes), keep_dims), dtype_of(x))


@operator("EuclideanNorm")
def _euclidean_norm(bb: Builder, x: Expr, axes: Expr, *, keep_dims: bool) -> Expr:
    squares = bb.emit(op.square(widened(bb, x)))
    total = over_axes(bb, functools.partial(reduce, bb, "sum"), squares, ints(bb, axes), keep_dims)
    return cast(bb, op.sqrt(total if is_float(x) else cast(bb, total, "float64")), dtype_of(x))


def _position(
    search: Callable[..., Expr], bb: Builder, x: Expr, axis: Expr, *, output_type: str
) -> Expr:
    position = axis_index(fixed_int(bb, axis, "axis"), rank(bb, x))
    bb.require(dims(bb, x)[position] > 0, "the axis to search is empty")
    return cast(
        bb, search(cast(bb, x, "int8") if dtype_of(x) == "bool" else x, position), output_type
    )


operator("ArgMax")(functools.partial(_position, op.argmax))
operator("ArgMin")(functools.partial(_position, op.argmin))
