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
"""The operands of a matrix product, as they lie in their tensors."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tvm import ir, relax

from .builder import Array, Int, KernelBuilder, int64, static
from .contraction import as_float32
from .division import Task
from .graph import Graph, constant, shape_of
from .kernel import Kernel
from .panels import Matrix, PanelFormat, fastest_format
from .permutations import unpermuted
from .product import Columns, Locate, Rows, write_row_starts
from .tiling import offset_of, strides_of, unravel


@dataclass(frozen=True)
class Operand:
    """A tensor that is read with its axes in another order."""

    tensor: relax.Expr
    shape: list[Int]
    strides: list[Int]
    is_in_order: bool = True

    @staticmethod
    def of(graph: Graph, tensor: relax.Expr, *unit_axes: int) -> "Operand":
        """Look through a `permute_dims`, if one of `unit_axes` then has consecutive elements."""
        shape, (source, axes) = shape_of(tensor), unpermuted(graph, tensor)
        if axes:
            strides = [strides_of(shape_of(source))[axis] for axis in axes]
            if any(static(strides[axis]) == 1 for axis in unit_axes):
                return Operand(source, shape, strides, is_in_order=False)
        return Operand(tensor, shape, strides_of(shape))

    def batch_start(self, k: Kernel, batch: ir.Expr, batch_shape: list[Int]) -> ir.Expr:
        """Return where a matrix starts, when the other axes are broadcast to `batch_shape`."""
        pairs = zip(self.shape[:-2], self.strides)
        strides = [0 if static(size) == 1 else stride for size, stride in pairs]
        return k.let(offset_of(unravel(k, batch, batch_shape)[::-1], strides[::-1]))


class MatrixRows(Rows):
    """The left operand. Without a `batch_shape`, all its matrices are one."""

    def __init__(self, k: Kernel, operand: Operand, batch_shape: list[Int]) -> None:
        self._k, self._operand, self._batch_shape = k, operand, batch_shape
        self._array = k.input(as_float32(k.graph, operand.tensor))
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
            return self._array

        return run_starts, locate


def matrix_columns(
    k: Kernel,
    operand: Operand,
    batch_shape: list[Int],
    choose: Callable[..., PanelFormat] = fastest_format,
) -> Columns:
    """Return a right operand that is packed at run time."""
    *_, depth, count = operand.shape
    form = choose(k.machine, 1, depth, count)
    matrix = Matrix(k.input(as_float32(k.graph, operand.tensor)), *operand.strides[-2:])
    return Columns(form, count, matrix, lambda i: operand.batch_start(k, i, batch_shape))


def constant_columns(k: Kernel, weights: np.ndarray, batch_shape: list[Int]) -> Columns:
    """Return a right operand that is packed now."""
    *batch, depth, count = weights.shape
    form = fastest_format(k.machine, 1, depth, count)
    packed = form.pack(weights)
    size = packed.size // max(math.prod(batch), 1)
    stack = Operand.of(k.graph, constant(packed.reshape(*batch, 1, size)))
    return Columns(
        form, count, k.input(stack.tensor), lambda i: stack.batch_start(k, i, batch_shape)
    )
