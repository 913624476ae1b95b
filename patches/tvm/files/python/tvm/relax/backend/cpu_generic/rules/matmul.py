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

import math

from tvm import ir, relax

from ..builder import Array, Int, KernelBuilder, int64, static
from ..contraction import Operand, Result, as_float32, is_supported, require_equal
from ..division import Task
from ..graph import Graph, constant, shape_of
from ..kernel import Kernel
from ..panels import Matrix, fastest_format
from ..product import Columns, Locate, Rows, emit_product, write_row_starts
from ..rewriting import Stage, rule


@rule(Stage.CONTRACT, "matmul")
def _matmul(graph: Graph, var: relax.Var, call: ir.Call) -> None:
    if is_supported(call):
        emit_matmul(graph, var, *call.args)


def emit_matmul(graph: Graph, var: relax.Var, a: relax.Expr, b: relax.Expr) -> None:
    """Replace `var`, which is the product of `a` and `b`, by a kernel."""
    k = Kernel(graph, "matmul")
    left, weights = Operand.of(graph, as_float32(graph, a), -1), graph.constant(b)
    if b.ty.ndim == 1:
        right = Operand(b, [*shape_of(b), 1], [1, 1])
    else:
        right = Operand.of(graph, b, -1, -2)
    *right_batch, depth, count = right.shape
    require_equal(k, left.shape[-1], depth, "matmul: the inner sizes differ")
    # With one matrix on the right, all the matrices on the left are one.
    is_batched = any(static(size) != 1 for size in right_batch)
    batch_shape = shape_of(var)[: max(a.ty.ndim, b.ty.ndim) - 2] if is_batched else []

    form = fastest_format(graph.machine, 1, depth, count)
    if weights is None:
        matrix = Matrix(k.input(as_float32(graph, right.tensor)), *right.strides[-2:])
        columns = Columns(form, count, matrix, lambda i: right.batch_start(k, i, batch_shape))
    else:
        packed = form.pack(weights.reshape(right.shape))
        size = packed.size // max(math.prod(right_batch), 1)
        stack = Operand.of(graph, constant(packed.reshape(*right_batch, 1, size)))
        panels = k.input(stack.tensor)
        columns = Columns(form, count, panels, lambda i: stack.batch_start(k, i, batch_shape))
    result = Result(k, var, count)
    emit_product(k, _MatrixRows(k, left, batch_shape), columns, result.write)
    result.finish()


class _MatrixRows(Rows):
    """Rows of one run each."""

    def __init__(self, k: Kernel, operand: Operand, batch_shape: list[Int]) -> None:
        self._k, self._operand, self._batch_shape = k, operand, batch_shape
        axes = slice(-2 if batch_shape else 0, -1)
        self._shape, self._strides = operand.shape[axes] or [1], operand.strides[axes] or [0]
        self.batch, self.count = math.prod(batch_shape), math.prod(self._shape)
        self.fresh_elements = operand.shape[-1]
        if operand.is_in_order:
            self._shape, self._strides = [self.count], operand.shape[-1:]

    def open(self, k: KernelBuilder, most_rows: ir.Expr) -> tuple[Array, Locate]:
        run_starts = k.scratch(1, "int64")
        k.store(run_starts, 0, int64(0))

        def locate(task: Task, starts: Array) -> Array:
            origin = self._operand.batch_start(self._k, task.batch, self._batch_shape)
            write_row_starts(k, starts, task, self._shape, self._strides, origin)
            return self._k.input(self._operand.tensor)

        return run_starts, locate
