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
"""Operators that onnxruntime's optimizer leaves in published models."""

from tvm.relax import Expr, op

from ...lowering import Builder, rank
from ...lowering.broadcasting import elementwise, matmul
from ...lowering.creation import full, iota
from ...lowering.gathering import take
from ...lowering.numeric import like
from ...lowering.reshaping import moved_axis
from ..operands import shape_of_rank
from ..registry import operator
from .normalization import layer_normalization, rms_normalization

operator("SimplifiedLayerNormalization")(rms_normalization)


def _skip(bb: Builder, x: Expr, skip: Expr, bias: Expr | None) -> Expr:
    total = elementwise(bb, op.add, x, skip)
    return total if bias is None else elementwise(bb, op.add, total, bias)


@operator("com.microsoft.SkipLayerNormalization")
def _skip_layer_normalization(
    bb: Builder,
    x: Expr,
    skip: Expr,
    gamma: Expr,
    beta: Expr | None = None,
    bias: Expr | None = None,
    *,
    epsilon: float = 1e-12,
) -> list[Expr]:
    total = _skip(bb, x, skip, bias)
    (y,) = layer_normalization(bb, total, gamma, beta, epsilon=epsilon, output_count=1)[:1]
    _, *statistics = layer_normalization(bb, total, gamma, beta, epsilon=epsilon, output_count=3)
    return [y, *statistics, total]


@operator("com.microsoft.EmbedLayerNormalization")
def _embed_layer_normalization(
    bb: Builder,
    tokens: Expr,
    segments: Expr | None = None,
    word_table: Expr | None = None,
    position_table: Expr | None = None,
    segment_table: Expr | None = None,
    gamma: Expr | None = None,
    beta: Expr | None = None,
    mask: Expr | None = None,
    positions: Expr | None = None,
    *,
    epsilon: float = 1e-12,
    mask_index_type: int = 1,
) -> list[Expr]:
    if word_table is None or position_table is None or gamma is None:
        raise ValueError("its word embedding, position embedding or gamma is missing")
    batch, length = shape_of_rank(bb, tokens, 2, "input_ids")
    positions = iota(bb, length) if positions is None else positions
    total = take(bb, word_table, tokens, negative=False)
    for table, indices in ((position_table, positions), (segment_table, segments)):
        if indices is not None:
            total = elementwise(bb, op.add, total, take(bb, table, indices, negative=False))
    y = layer_normalization(bb, total, gamma, beta, epsilon=epsilon, output_count=1)[0]
    lengths = full(bb, [batch], 0, "int32") if mask is None else op.sum(mask, 1)
    return [y, lengths, total]


@operator("com.microsoft.FusedMatMul")
def _fused_mat_mul(
    bb: Builder,
    a: Expr,
    b: Expr,
    *,
    alpha: float = 1.0,
    transA: int = 0,
    transB: int = 0,
    transBatchA: int = 0,
    transBatchB: int = 0,
) -> Expr:
    def turned(x: Expr, batch: int, matrix: int) -> Expr:
        x = moved_axis(bb, x, 0, -2) if batch else x
        return moved_axis(bb, x, -1, -2) if matrix and rank(bb, x) > 1 else x

    product = matmul(bb, turned(a, transBatchA, transA), turned(b, transBatchB, transB))
    return product if alpha == 1 else op.multiply(product, like(a, alpha))


@operator("com.microsoft.QuickGelu")
def _quick_gelu(bb: Builder, x: Expr, *, alpha: float = 1.702) -> Expr:
    return op.multiply(x, op.sigmoid(op.multiply(x, like(x, alpha))))
