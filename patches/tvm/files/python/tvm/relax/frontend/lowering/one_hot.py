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
"""One-hot encoding, to a depth that may be known only at run time."""

from typing import Any

from tvm import relax, tirx

from . import scalars
from .builder import Builder
from .creation import iota, scalar_tensor
from .scalars import Int
from .values import axis_index, cast, constant, dims


def one_hot(
    bb: Builder, indices: relax.Expr, depth: Int, on: Any, off: Any, dtype: str, axis: int = -1
) -> relax.Expr:
    """A new axis that holds ``on`` at each index, and else ``off``.

    Both are numbers or tensors of one element. An index outside ``[0, depth)`` marks nothing.
    """
    indices = cast(bb, indices, "int64")
    ndim = len(dims(bb, indices)) + 1
    axis = axis_index(axis, ndim)
    bb.require(depth >= 0, "the depth is negative")
    values = [scalar_tensor(bb, value, dtype) for value in (on, off)]
    fixed = [constant(bb, value) for value in values]
    if scalars.is_static(depth, *dims(bb, indices)) and depth and ndim > 1 and dtype == "float32":
        numbers = [tirx.const(value.item(), dtype) for value in fixed if value is not None]
        if len(numbers) == 2:
            return bb.emit(relax.op.one_hot(indices, *numbers, depth, axis))
    places = relax.op.reshape(iota(bb, depth), [bb.size(depth)] + [1] * (ndim - axis - 1))
    marks = relax.op.equal(relax.op.expand_dims(indices, axis), places)
    return bb.emit(relax.op.where(marks, *values))
