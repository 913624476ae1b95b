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
"""Operators that drop and add axes of size 1."""

from typing import Any

from tvm.relax import Expr, op

from ...lowering import Builder, dims, reshaping, scalars
from ...lowering.axes import drop_axes, insert_axes
from ..operands import vector
from ..registry import operator
from ..translator import Finished, Rest
from .branches import either


@operator("Squeeze")
def _squeeze(bb: Builder, data: Expr, axes: Expr | None = None, *, rest: Rest) -> Any:
    given = [] if axes is None else vector(bb, axes, "axes")
    if given:
        return drop_axes(bb, data, given)
    if scalars.is_static(*dims(bb, data)):
        return op.squeeze(data)
    return Finished(_squeeze_ones(bb, data, [], 0, rest))


def _squeeze_ones(bb: Builder, data: Expr, found: list[int], axis: int, rest: Rest) -> list[Any]:
    """Branch on each size from ``axis`` on that may be 1."""
    shape = dims(bb, data)
    if axis == len(shape):
        return rest([reshaping.squeeze(bb, data, found)])
    return either(
        bb,
        scalars.equal(shape[axis], 1),
        lambda: _squeeze_ones(bb, data, [*found, axis], axis + 1, rest),
        lambda: _squeeze_ones(bb, data, found, axis + 1, rest),
    )


@operator("Unsqueeze")
def _unsqueeze(bb: Builder, data: Expr, axes: Expr) -> Expr:
    return insert_axes(bb, data, vector(bb, axes, "axes"))
