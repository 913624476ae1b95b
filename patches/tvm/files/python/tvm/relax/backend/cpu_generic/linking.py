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
"""Joins each run of kernels into one, so that the VM neither calls them nor allocates for them."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, field

import tvm_ffi

from tvm import DataType, ir, relax, tirx
from tvm.ir.transform import Pass, PassContext, module_pass
from tvm.target import Target

from .builder import Array, Int, Subroutine, divide_up, int64
from .graph import (
    Graph,
    as_int,
    element_type,
    has_shape,
    operator_name,
    reshaped,
    same_size,
    shape_of,
)
from .kernel import Kernel, subroutine_of
from .machine import Machine
from .rewriting import rewrite_graphs

_ALIGNMENT = 64
# Code reaches only the data that is within 2 GB of it.
_MOST_EMBEDDED_BYTES = 2**30
# Tensors share memory with others of about their size. This stands in for each unknown dim.
_TYPICAL_DIM = 64
_ARITHMETIC: dict[type, Callable[[int, int], int]] = {
    tirx.Add: operator.add,
    tirx.Sub: lambda a, b: max(a - b, 1),
    tirx.Mul: operator.mul,
    tirx.FloorDiv: lambda a, b: a // max(b, 1),
    tirx.Min: min,
    tirx.Max: max,
}


def LinkKernels(target: Target) -> Pass:
    """Replace consecutive calls of generated kernels by one call, which has one workspace.

    The kernels' constants become read-only data of the library.

    Parameters
    ----------
    target : Target
        An LLVM target.

    Returns
    -------
    fpass : tvm.transform.Pass
        The result pass
    """

    @module_pass(opt_level=0, name="relax.cpu.LinkKernels")
    def _pass(mod: ir.IRModule, _ctx: PassContext) -> ir.IRModule:
        embed = _constant_bytes(mod) <= _MOST_EMBEDDED_BYTES
        return rewrite_graphs(mod, Machine.of(target), lambda graph: _link(graph, mod, embed))

    return _pass


def _constant_bytes(mod: ir.IRModule) -> int:
    constants: set[ir.GenericConst] = set()
    for func in mod.functions.values():
        if isinstance(func, relax.Function):
            tvm_ffi.structural_walk(func.body, (ir.GenericConst, constants.add))
    return sum(_guess(_bytes(x.ty)) for x in constants if isinstance(x.ty, relax.TensorType))


def _link(graph: Graph, mod: ir.IRModule, embed: bool) -> None:
    """A run goes on until something else needs one of its results, or may write to a tensor."""
    order: list[relax.Var] = []
    run = _Run(graph)
    for var in graph.visit():
        if not run.add(var, mod):
            if graph.may_write(var) or any(x in run.members for x in graph.operands(var)):
                order += run.finish(embed)
                run = _Run(graph)
            order.append(var)
    graph.reorder(order + run.finish(embed))


@dataclass(eq=False)
class _Storage:
    """The memory of one result of a kernel, and the variables that name it."""

    ty: relax.TensorType
    first_step: int
    last_step: int
    names: list[relax.Var] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class _Step:
    subroutine: Subroutine
    tensors: list[_Storage | relax.Expr]
    sizes: list[ir.Expr]


class _Run:
    """Kernels that will be called together, and the bindings that only rename their results."""

    def __init__(self, graph: Graph) -> None:
        self.members: dict[relax.Var, _Storage | list[_Storage]] = {}
        self._graph = graph
        self._steps: list[_Step] = []
        self._storages: list[_Storage] = []
        self._reshapes: list[ir.Call] = []

    def add(self, var: relax.Var, mod: ir.IRModule) -> bool:
        """Take a binding into the run, if it can be part of one."""
        value = self._graph.value(var)
        if value is None:
            return False
        if operator_name(value) == "call_tir":
            subroutine = subroutine_of(mod[value.args[0]])
            if subroutine is not None:
                self._add_step(var, subroutine, list(value.args[1].fields))
        elif isinstance(value, ir.TupleGetItem):
            results = self.members.get(value.tuple_value)
            if isinstance(results, list):
                self._name(var, results[value.index])
        elif isinstance(value, ir.Var) or self._graph.call(var, "reshape") is not None:
            source = value if isinstance(value, ir.Var) else value.args[0]
            storage = self.members.get(source)
            if isinstance(storage, _Storage) and has_shape(var) and element_type(var):
                self._reshapes += [] if isinstance(value, ir.Var) else [value]
                self._name(var, storage)
        return var in self.members

    def _add_step(self, var: relax.Var, subroutine: Subroutine, arguments: list[ir.Expr]) -> None:
        number, is_tuple = len(self._steps), isinstance(var.ty, relax.TupleType)
        inputs = [self._source(x) for x in arguments if not ir.is_prim_expr(x)]
        for tensor in inputs:
            if isinstance(tensor, _Storage):
                tensor.last_step = number
        results = [_Storage(ty, number, number) for ty in (var.ty.fields if is_tuple else [var.ty])]
        sizes = [x for x in arguments if ir.is_prim_expr(x)]
        self._steps.append(_Step(subroutine, inputs + results, sizes))
        self._storages += results
        if is_tuple:
            self.members[var] = results
        else:
            self._name(var, results[0])

    def _source(self, tensor: relax.Expr) -> _Storage | relax.Expr:
        if tensor in self.members:
            return self.members[tensor]
        if (reshape := self._graph.call(tensor, "reshape")) is None:
            return tensor
        self._reshapes.append(reshape)
        return self._source(reshape.args[0])

    def _name(self, var: relax.Var, storage: _Storage) -> None:
        self.members[var] = storage
        storage.names.append(var)

    def finish(self, embed: bool) -> list[relax.Var]:
        """Bind the members that are needed elsewhere to the results of one call. List all anew."""
        graph = self._graph
        needed = [
            var for var in self.members if any(u not in self.members for u in graph.users(var))
        ]
        types: dict[_Storage, relax.TensorType] = {}
        for var in needed:
            held = self.members[var]
            for storage in held if isinstance(held, list) else [held]:
                types.setdefault(storage, storage.ty if isinstance(held, list) else var.ty)
        if not types:
            return list(self.members)
        results = graph.emit(self._kernel(types).as_call(embed), "run")
        tensors = dict(zip(types, graph.fields(results) if len(types) > 1 else [results]))

        def view(storage: _Storage, ty: relax.TensorType) -> relax.Expr:
            tensor = tensors[storage]
            return tensor if tensor.ty == ty else reshaped(tensor, ty.shape.values)

        for var in reversed(needed):
            held = self.members[var]
            if isinstance(held, list):
                graph.replace(var, ir.Tuple([view(storage, storage.ty) for storage in held]))
            else:
                graph.replace(var, view(held, var.ty))
        return [results, *self.members]

    def _kernel(self, types: dict[_Storage, relax.TensorType]) -> Kernel:
        k = Kernel(self._graph, "run")
        for reshape in self._reshapes:
            before, after = (math.prod(shape_of(x)) for x in (reshape.args[0], reshape))
            if not same_size(before, after):
                k.require(int64(after) <= int64(before), "a reshape has too few elements")
        arrays = {storage: k.output(ty) for storage, ty in types.items()}
        arrays |= _workspace(k, [storage for storage in self._storages if storage not in types])
        for step in self._steps:
            tensors = [arrays[x] if isinstance(x, _Storage) else k.input(x) for x in step.tensors]
            k.call(step.subroutine, *tensors, *step.sizes)
        return k


def _workspace(k: Kernel, storages: list[_Storage]) -> dict[_Storage, Array]:
    """Put tensors that are never alive together in one slot, which fits the largest of them."""
    guesses = {storage: _guess(_bytes(storage.ty)) for storage in storages}
    slots: list[list[_Storage]] = []
    for storage in sorted(storages, key=guesses.__getitem__, reverse=True):
        free = (slot for slot in slots if not any(_overlap(storage, other) for other in slot))
        slot = next(free, None)
        if slot is None:
            slots.append([storage])
        else:
            slot.append(storage)

    offsets, end = {}, int64(0)
    for slot in slots:
        offsets.update(dict.fromkeys(slot, end))
        size = int64(0)
        for key in dict.fromkeys(
            tvm_ffi.StructuralKey(int64(_bytes(storage.ty))) for storage in slot
        ):
            size = k.let(tirx.max(size, key.key))
        end = k.let(end + divide_up(size, _ALIGNMENT) * _ALIGNMENT)
    workspace = k.scratch(end, "uint8", "workspace") if slots else None
    return {storage: workspace.at(offset) for storage, offset in offsets.items() if workspace}


def _bytes(ty: relax.TensorType) -> Int:
    return math.prod(ty.shape.values) * DataType(str(ty.dtype.dtype)).itemsize


def _overlap(a: _Storage, b: _Storage) -> bool:
    return a.first_step <= b.last_step and b.first_step <= a.last_step


def _guess(size: Int) -> int:
    size = as_int(size)
    if isinstance(size, int):
        return size
    combine = _ARITHMETIC.get(type(size))
    return combine(_guess(size.a), _guess(size.b)) if combine else _TYPICAL_DIM
