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
"""The parts of matrices on either side of a diagonal that may be known only at run time."""

from typing import Any

from tvm.relax import Expr, op

from .broadcasting import broadcast_to
from .builder import Builder
from .creation import iota, scalar_tensor
from .numeric import like
from .reshaping import regrouped
from .scalars import Int
from .values import as_tensor, constant, dims


def diagonal_offsets(bb: Builder, rows: Int, columns: Int) -> Expr:
    """For each element of a matrix, how far it is above the main diagonal."""
    across = regrouped(bb, iota(bb, columns), [1, columns])
    return bb.emit(op.subtract(across, regrouped(bb, iota(bb, rows), [rows, 1])))


def triangle(bb: Builder, x: Expr, diagonal: Any = 0, *, upper: bool) -> Expr:
    """NumPy's ``triu`` or ``tril``. ``diagonal`` is an Int or a tensor of one element."""
    x, shape = as_tensor(bb, x), dims(bb, x)
    if len(shape) < 2:
        raise ValueError(f"expected matrices, but got a tensor of shape {shape}")
    offset = scalar_tensor(bb, diagonal, "int64")
    fixed = constant(bb, offset)
    if fixed is not None and abs(int(fixed)) < 2**31:
        return bb.emit((op.triu if upper else op.tril)(x, int(fixed)))
    compare = op.greater_equal if upper else op.less_equal
    keeps = compare(diagonal_offsets(bb, *shape[-2:]), op.astype(offset, "int64"))
    return bb.emit(op.where(broadcast_to(bb, keeps, shape), x, like(x, 0)))
