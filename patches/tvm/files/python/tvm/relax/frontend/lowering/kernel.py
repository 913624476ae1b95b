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
"""Emitting a serial kernel, for an operator that no tensor expression can describe."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from tvm import relax, te, tirx
from tvm.script.ir_builder import IRBuilder
from tvm.script.ir_builder import tirx as T

from . import scalars
from .builder import Builder
from .scalars import Int


class Flat:
    """A kernel's tensor, indexed by its row-major position."""

    def __init__(self, buffer: tirx.Buffer) -> None:
        self.shape = [dim.astype("int64") for dim in buffer.shape]
        if len(self.shape) > 1:  # The proxy would divide each position among the axes.
            buffer = T.decl_buffer([self.size()], buffer.dtype, data=buffer.data, layout=None)
        self._elements = T.buffer_proxy(buffer)

    def __getitem__(self, position: Int) -> tirx.Expr:
        return self._elements[position]

    def __setitem__(self, position: Int, value: tirx.Expr) -> None:
        self._elements[position] = value

    def size(self, start: int = 0, stop: int | None = None) -> tirx.Expr:
        """The number of elements that a range of axes spans."""
        return scalars.to_expr(math.prod(self.shape[start:stop]))


def counter() -> Flat:
    """An int64 variable of the kernel, at position 0. It starts at zero."""
    variable = Flat(T.decl_buffer([1], "int64", scope="local"))
    variable[0] = scalars.to_expr(0)
    return variable


def emit_kernel(
    bb: Builder,
    name: str,
    body: Callable[..., None],
    inputs: Sequence[relax.Expr],
    shape: Sequence[Int],
    dtype: str,
) -> relax.Expr:
    """Emit ``body(*inputs, output)``, which writes its statements with TIR's IR builder."""

    def statements(buffers: list[tirx.Buffer], outputs: list[tirx.Buffer]) -> tirx.Stmt:
        with IRBuilder() as builder:
            with T.seq_scope():
                body(*map(Flat, [*buffers, *outputs]))
            # The scope is a pragma, which the code generator would warn of.
            return builder.get().body

    def declare(dims: Any, element: str) -> tirx.Buffer:
        return tirx.decl_buffer(list(map(scalars.to_expr, dims)), element, name, layout=None)

    def operator(tensors: list[te.Tensor], dims: list[Int]) -> te.Tensor:
        buffers = [declare(tensor.shape, tensor.dtype) for tensor in tensors]
        return te.extern([dims], tensors, statements, name, None, buffers, [declare(dims, dtype)])

    return bb.emit_te(operator, list(inputs), list(shape), primfunc_name_hint=name)
