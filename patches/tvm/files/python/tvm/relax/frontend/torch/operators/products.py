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
"""Matrix products and attention."""

import functools
import math
from typing import Any

from tvm import relax, tirx

from ...lowering import Int, broadcasting, cast, conform, const, dims, dtype_of, scalars
from ...lowering.broadcasting import broadcast_shapes, broadcast_to, elementwise
from ...lowering.einsum import einsum
from ...lowering.numeric import like, widened
from ..builder import Builder
from ..operands import Tensor, promote
from ..registry import converts
from .arithmetic import scaled
from .shapes import reshaped

op = relax.op


def accumulator_type(x: Tensor) -> str:
    """The type in which products of a tensor's elements are summed."""
    return "float32" if dtype_of(x).endswith("float16") else dtype_of(x)


@converts("matmul", "mm", "bmm", "mv", "dot", "_sparse_mm")
def _matmul(bb: Builder, input: Tensor, other: Any = None, *, mat2: Any = None) -> Tensor:
    other = mat2 if other is None else other
    return cast(bb, broadcasting.matmul(bb, input, other, accumulator_type(input)), dtype_of(input))


@converts("linear")
def _linear(bb: Builder, input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    product = _matmul(bb, input, op.permute_dims(weight))
    return product if bias is None else elementwise(bb, op.add, product, bias)


def _terms(bb: Builder, input: Tensor, product: Tensor, beta: Any, alpha: Any) -> list[Tensor]:
    """A ``beta`` of zero leaves the input out, with any NaN in it."""
    product = scaled(bb, product, alpha)
    return [product] if scalars.same(beta, 0) else [scaled(bb, input, beta), product]


@converts("addmm", "addmv", "_sparse_addmm")
def _add_product(
    bb: Builder, input: Tensor, mat1: Tensor, mat2: Tensor, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    terms = _terms(bb, input, _matmul(bb, mat1, mat2), beta, alpha)
    return functools.reduce(functools.partial(elementwise, bb, op.add), terms)


@converts("baddbmm")
def _add_products(
    bb: Builder, input: Tensor, batch1: Tensor, batch2: Tensor, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    products = broadcasting.matmul(bb, widened(bb, batch1), widened(bb, batch2))
    terms = _terms(bb, input, cast(bb, products, dtype_of(batch1)), beta, alpha)
    return functools.reduce(functools.partial(elementwise, bb, op.add), terms[::-1])


@converts("einsum")
def _einsum(bb: Builder, equation: str, tensors: list[Tensor], path: Any = None) -> Tensor:
    return einsum(bb, equation, promote(bb, *tensors))


@converts("outer", "ger")
def _outer(bb: Builder, input: Tensor, vec2: Tensor) -> Tensor:
    return op.outer(*promote(bb, input, vec2))


def _with_heads(bb: Builder, x: Tensor, leading: list[Int]) -> Tensor:
    """A stack of matrices with the leading axes of the result, as [batch, heads, rows, columns]."""
    matrix = dims(bb, x)[-2:]
    if x.ty.ndim != len(leading) + 2 or not all(map(scalars.same, dims(bb, x), leading)):
        x = broadcast_to(bb, x, leading + matrix)
    return reshaped(bb, x, [scalars.product(leading[:-1]), *(leading[-1:] or [1]), *matrix])


def _share_heads(bb: Builder, x: Tensor, heads: Int) -> Tensor:
    *batch, own, rows, columns = dims(bb, x)
    copies = [*batch, own, scalars.floordiv(heads, own), rows, columns]
    return reshaped(
        bb, broadcast_to(bb, op.expand_dims(x, -3), copies), [*batch, heads, rows, columns]
    )


def _bias(bb: Builder, mask: Tensor, scores: list[Int], dtype: str) -> Tensor:
    """An attention mask as an addend of rank 4, each of whose sizes is 1 or that of the scores."""
    if dtype_of(mask) == "bool":
        mask = bb.emit(op.where(mask, const(0, dtype), const(-math.inf, dtype)))
    own = [1] * (len(scores) - mask.ty.ndim) + dims(bb, mask)
    shape = [1 if scalars.same(size, 1) else full for size, full in zip(own, scores, strict=True)]
    shape[-1] = scores[-1]
    mask = reshaped(bb, cast(bb, mask, dtype), own)
    if not all(map(scalars.same, own, shape)):
        mask = broadcast_to(bb, mask, shape)
    return _with_heads(bb, mask, scores[:-2] if len(scores) > 4 else shape[:-2])


@converts("scaled_dot_product_attention")
def _attention(
    bb: Builder,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: Any = False,
    scale: Any = None,
    enable_gqa: bool = False,
) -> Tensor:
    if enable_gqa:
        key, value = (_share_heads(bb, x, dims(bb, query)[-3]) for x in (key, value))
    *_, queries, depth = dims(bb, query)
    keys, width = dims(bb, key)[-2], dims(bb, value)[-1]
    key = conform(bb, key, [*dims(bb, key)[:-1], depth], "the keys do not fit the queries")
    value = conform(
        bb, value, [*dims(bb, value)[:-2], keys, width], "the values do not fit the keys"
    )
    if scale is not None and not isinstance(scale, int | float):
        query, scale = scaled(bb, query, scale), 1.0
    leading = broadcast_shapes(bb, *(dims(bb, x)[:-2] for x in (query, key, value)))
    swap = [0, 2, 1, 3]
    operands = [
        bb.emit(op.permute_dims(_with_heads(bb, x, leading), swap)) for x in (query, key, value)
    ]
    bias = None
    if attn_mask is not None:
        bias = _bias(bb, attn_mask, [*leading, queries, keys], dtype_of(query))
    causal = "TopLeft" if bb.decide(is_causal, "is_causal differs for these sizes") else None
    factor = None if scale is None else tirx.FloatImm("float32", scale)
    result = bb.emit(op.permute_dims(op.nn.attention(*operands, bias, factor, causal), swap))
    if bias is not None:
        # A query that may attend to nothing gives zeros, not NaN.
        is_blind = op.equal(op.max(bias, -1, keepdims=True), like(bias, -math.inf))
        result = bb.emit(op.where(is_blind, like(result, 0), result))
    return reshaped(bb, result, [*leading, queries, width])
