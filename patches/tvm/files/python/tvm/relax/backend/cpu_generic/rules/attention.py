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
"""Attention, as an operator or as two matrix products with a softmax between them."""

import math

from tvm import ir, relax, tirx
from tvm.relax import op

from ..attention_kernel import Attention
from ..builder import int64
from ..contraction import as_float32, is_supported, require_equal
from ..epilogue import Epilogue
from ..graph import Graph, element_type, has_shapes, permutation, same_shape, shape_of
from ..kernel import Kernel
from ..matrices import MatrixRows, Operand, matrix_columns
from ..panels import gemm_format
from ..permutations import inverse, permuted
from ..rewriting import Stage, rule
from ..tiling import strides_of


@rule(Stage.SIMPLIFY, "nn.attention", "nn.attention_bias")
def _decompose(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    attrs, (_, length, heads, depth) = call.attrs, shape_of(call.args[0])
    _, key_length, key_heads, _ = shape_of(call.args[1])
    is_static = all(isinstance(size, int) and size for size in (heads, key_heads, depth))
    if not is_supported(call) or not is_static or attrs.window_size is not None:
        return None
    q, k, v, *bias = (as_float32(graph, x) for x in call.args)
    if key_heads != heads:
        k, v = (graph.emit(op.repeat(x, heads // key_heads, 2)) for x in (k, v))
    scores = op.matmul(permuted(graph, q, [0, 2, 1, 3]), permuted(graph, k, [0, 2, 3, 1]))
    scale = depth**-0.5 if attrs.scale is None else attrs.scale.value
    scores = op.multiply(scores, relax.const(scale, "float32"))
    if bias:
        scores = op.add(scores, bias[0])
    if attrs.causal_mask is not None:
        ahead = {"TopLeft": 0, "BottomRight": tirx.abs(int64(length - key_length))}[
            attrs.causal_mask
        ]
        last = op.expand_dims(op.arange(ahead, ahead + length, dtype="int64"), 1)
        is_seen = op.less_equal(op.arange(0, key_length, dtype="int64"), last)
        scores = op.where(is_seen, scores, relax.const(-math.inf, "float32"))
    result = op.matmul(op.nn.softmax(scores), permuted(graph, v, [0, 2, 1, 3]), element_type(var))
    return op.permute_dims(result, [0, 2, 1, 3])


@rule(Stage.CONTRACT, "matmul", priority=1)
def _attention(graph: Graph, var: relax.Var, call: ir.Call) -> None:
    if not is_supported(call) or min(x.ty.ndim for x in call.args) < 2:
        return
    before = _epilogues(graph, var)
    normalized = graph.only_user(before[-1].result)
    softmax = graph.call(normalized, "nn.softmax")
    if (
        softmax is None
        or not is_supported(softmax)
        or softmax.attrs.axis not in (-1, softmax.ty.ndim - 1)
    ):
        return
    after = _epilogues(graph, normalized)
    last = graph.only_user(after[-1].result)
    product = graph.call(last, "matmul")
    if product is None or not is_supported(product) or product.args[1].same_as(after[-1].result):
        return
    (q, keys), (weights, values) = call.args, product.args
    *batch_shape, length, _ = shape_of(var)
    if values.ty.ndim < 2 or not batch_shape or graph.constant(keys) is not None:
        return
    if not same_shape(shape_of(last)[:-1], [*shape_of(weights)[:-2], length]):
        return

    k = Kernel(graph, "attention")
    operands = (
        Operand.of(graph, q, -1),
        Operand.of(graph, keys, -1, -2),
        Operand.of(graph, values, -1, -2),
    )
    for left, right in ((q, keys), (weights, values)):
        require_equal(k, shape_of(left)[-1], shape_of(right)[-2], "matmul: the inner sizes differ")
    result = _destination(graph, last)
    Attention(
        shape_of(last)[:-2],
        MatrixRows(k, operands[0], batch_shape),
        matrix_columns(k, operands[1], batch_shape, gemm_format),
        matrix_columns(k, operands[2], shape_of(last)[:-2], gemm_format),
        before,
        after,
        result,
        k.output(result.tensor.ty),
    ).emit(k)
    graph.replace(result.tensor, k.as_call())


def _epilogues(graph: Graph, var: relax.Var) -> list[Epilogue]:
    """Return the elementwise operators after a matrix, through reshapes that keep its rows."""
    epilogues = [Epilogue.after(graph, var)]
    while graph.call(user := graph.only_user(epilogues[-1].result), "reshape") is not None:
        if not has_shapes(graph.value(user)) or not same_shape(
            shape_of(user)[-1:], shape_of(var)[-1:]
        ):
            break
        epilogues.append(Epilogue.after(graph, user))
    return epilogues


def _destination(graph: Graph, var: relax.Var) -> Operand:
    """Return where a result goes: straight into the permutation of its heads, if it has one."""
    user = graph.only_user(var)
    call = graph.call(user, "permute_dims")
    if call is None or permutation(call)[-1] != var.ty.ndim - 1:
        return Operand.of(graph, var)
    strides = strides_of(shape_of(user))
    return Operand(
        user, shape_of(var), [strides[axis] for axis in inverse(permutation(call))], False
    )
