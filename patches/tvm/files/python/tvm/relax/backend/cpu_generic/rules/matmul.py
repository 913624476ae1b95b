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

from tvm import ir, relax

from ..builder import static
from ..column_scales import absorb_scales
from ..contraction import Result, is_supported, require_equal
from ..graph import Graph, shape_of
from ..kernel import Kernel
from ..matrices import MatrixRows, Operand, constant_columns, matrix_columns
from ..product import emit_product
from ..rewriting import Stage, rule


@rule(Stage.CONTRACT, "matmul")
def _matmul(graph: Graph, var: relax.Var, call: ir.Call) -> None:
    if not is_supported(call):
        return
    k, (a, b) = Kernel(graph, "matmul"), call.args
    left = Operand.of(graph, a, -1)
    right = Operand.of(graph, b, -1, -2) if b.ty.ndim > 1 else Operand(b, [*shape_of(b), 1], [1, 1])
    *right_batch, depth, count = right.shape
    require_equal(k, left.shape[-1], depth, "matmul: the inner sizes differ")
    is_batched = any(static(size) != 1 for size in right_batch)
    batch_shape = shape_of(var)[: max(a.ty.ndim, b.ty.ndim) - 2] if is_batched else []

    if (weights := graph.constant(b)) is None:
        columns = matrix_columns(k, right, batch_shape)
    else:
        weights = absorb_scales(graph, var, weights).reshape(right.shape)
        columns = constant_columns(k, weights, batch_shape)
    result = Result(k, var, count)
    emit_product(k, MatrixRows(k, left, batch_shape), columns, result)
    result.finish()
