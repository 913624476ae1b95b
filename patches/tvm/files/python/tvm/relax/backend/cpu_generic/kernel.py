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
"""A generated kernel that takes the place of some bindings."""

from tvm import ir, relax, tirx
from tvm.tirx.transform.embedded import EMBEDDED_TENSORS, embedded_name
from tvm.tirx.transform.lowered import SUBROUTINES

from .builder import Array, KernelBuilder, Subroutine
from .graph import Graph, element_type

_SUBROUTINE = "relax.cpu_kernel"


class Kernel(KernelBuilder):
    """Builds a kernel for a graph. Its code may use the graph's symbolic variables as they are.

    Parameters
    ----------
    graph : Graph
        The graph that will call the kernel.

    name : str
        What the kernel does.
    """

    def __init__(self, graph: Graph, name: str) -> None:
        super().__init__(graph.machine)
        self.graph = graph
        self._name = name
        self._inputs: dict[relax.Expr, Array] = {}
        self._outputs: list[tuple[relax.TensorType, Array]] = []

    def input(self, tensor: relax.Expr) -> Array:
        """Return the elements of a variable or a constant, in row-major order."""
        if tensor not in self._inputs:
            self._inputs[tensor] = self.pointer(element_type(tensor), "input")
        return self._inputs[tensor]

    def output(self, ty: relax.TensorType) -> Array:
        """Add a result, and return its elements in row-major order."""
        self._outputs.append((ty, self.pointer(str(ty.dtype.dtype), "output")))
        return self._outputs[-1][1]

    def as_call(self, embed: bool = False) -> ir.Call:
        """Finish the kernel, and return its `call_tir`. Several results make a tuple.

        With `embed`, constants become part of the kernel instead of being its arguments.
        """
        pointers = [*self._inputs.values(), *(array for _, array in self._outputs)]
        subroutine, sizes = self.finish_closure(self._name, pointers)
        types = [ty for ty, _ in self._outputs]

        constants = [x for x in self._inputs if embed and isinstance(x, ir.GenericConst)]
        names = {x: embedded_name(x.value) for x in constants}

        k = KernelBuilder(self.machine)
        inputs = [
            k.external(names[x], element_type(x)) if x in names else _tensor(k, x.ty)
            for x in self._inputs
        ]
        scalars = [k.scalar(ir.Var("size", size.ty)) for size in sizes]
        k.call(subroutine, *inputs, *(_tensor(k, ty) for ty in types), *scalars)
        if constants:
            entry = k.finish().with_attr(EMBEDDED_TENSORS, {names[x]: x.value for x in constants})
        else:
            entry = k.finish().with_attr(_SUBROUTINE, subroutine.name)
        arguments = [x for x in self._inputs if x not in names] + sizes
        function = self.graph.builder.add_func(entry, self._name)
        return relax.call_tir(function, ir.Tuple(arguments), types)


def subroutine_of(function: ir.BaseFunc) -> Subroutine | None:
    """Return a kernel's code, if it is a `Kernel`'s. It takes inputs, outputs and then sizes."""
    if _SUBROUTINE not in function.attrs:
        return None
    return Subroutine(str(function.attrs[_SUBROUTINE]), dict(function.attrs[SUBROUTINES]))


def _tensor(k: KernelBuilder, ty: relax.TensorType) -> Array:
    dims = [n if isinstance(n, tirx.IntImm) else ir.Var("dim", "int64") for n in ty.shape.values]
    return k.tensor(dims, str(ty.dtype.dtype))
