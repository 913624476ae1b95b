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
"""Matrix products."""

from __future__ import annotations

from tvm.relax import Expr

from ...lowering import Builder, cast
from ...lowering.broadcasting import matmul
from ...lowering.reshaping import moved_axis
from ..registry import operator


def _transposed(bb: Builder, x: Expr, wanted: bool) -> Expr:
    return moved_axis(bb, x, -1, -2) if wanted else x


@operator("MatMul")
def _matmul(bb: Builder, a: Expr, b: Expr, *, transpose_a: bool, transpose_b: bool) -> Expr:
    return matmul(bb, _transposed(bb, a, transpose_a), _transposed(bb, b, transpose_b))


@operator("BatchMatMul", "BatchMatMulV2")
def _batch_matmul(bb: Builder, a: Expr, b: Expr, *, adj_x: bool, adj_y: bool) -> Expr:
    return _matmul(bb, a, b, transpose_a=adj_x, transpose_b=adj_y)


@operator("BatchMatMulV3")
def _mixed_matmul(bb: Builder, a: Expr, b: Expr, *, adj_x: bool, adj_y: bool, Tout: str) -> Expr:
    return _batch_matmul(bb, cast(bb, a, Tout), cast(bb, b, Tout), adj_x=adj_x, adj_y=adj_y)


@operator("SparseMatMul")
def _hinted_matmul(bb: Builder, a: Expr, b: Expr, *, transpose_a: bool, transpose_b: bool) -> Expr:
    """Both matrices are dense; the operator only expects many zeros."""
    a, b = cast(bb, a, "float32"), cast(bb, b, "float32")
    return _matmul(bb, a, b, transpose_a=transpose_a, transpose_b=transpose_b)
