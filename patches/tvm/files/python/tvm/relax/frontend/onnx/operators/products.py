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

from tvm.relax import Expr, op

from ...lowering import Builder, broadcasting
from ...lowering.broadcasting import stretched
from ...lowering.einsum import einsum
from ...lowering.numeric import like
from ..operands import shape_of_rank
from ..registry import operator


@operator("MatMul")
def _mat_mul(bb: Builder, a: Expr, b: Expr) -> Expr:
    return broadcasting.matmul(bb, a, b)


@operator("Gemm")
def _gemm(
    bb: Builder,
    a: Expr,
    b: Expr,
    c: Expr | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
    broadcast: int = 0,
    opset: int,
) -> Expr:
    if transA or opset < 29:
        shape_of_rank(bb, a, 2, "input A")
    shape_of_rank(bb, b, 2, "input B")
    if alpha != 1:
        a = op.multiply(a, like(a, alpha))
    a = op.permute_dims(a, [1, 0]) if transA else a
    b = op.permute_dims(b, [1, 0]) if transB else b
    product = broadcasting.matmul(bb, a, b)
    if c is None or beta == 0:
        return product
    return op.add(
        product, stretched(bb, c if beta == 1 else op.multiply(c, like(c, beta)), product)
    )


@operator("Einsum")
def _einsum(bb: Builder, *inputs: Expr, equation: str) -> Expr:
    return einsum(bb, equation, inputs)
