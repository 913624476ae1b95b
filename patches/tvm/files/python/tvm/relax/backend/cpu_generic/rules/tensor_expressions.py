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
"""Kernels for the operators that no rule knows, from the loops that legalization gives them.

The arithmetic stays as it is. The kernels gain threads where the work is worth them, skip the
lowering passes, and can be linked with their neighbours.
"""

import math
from dataclasses import dataclass
from functools import partial, reduce

import tvm_ffi

from tvm import ir, relax, s_tir, tirx

from .. import elementwise
from ..builder import Array, Int, int64
from ..fusion.axes import parallel_loops, serial_loops, without
from ..graph import Graph, as_int, element_type, is_constant, same_shape, shape_of, substitute
from ..interior import Interior, interior_of
from ..kernel import Kernel
from ..rewriting import Stage, rule

_SPATIAL, _REDUCED = tirx.IterVar.DataPar, tirx.IterVar.CommReduce
_PLAIN_STATEMENTS = (tirx.Bind, tirx.BufferStore, tirx.SeqStmt)


@dataclass(frozen=True)
class _Nest:
    """A block with one loop around it for each of its axes."""

    block: s_tir.SBlock
    spatial: dict[ir.Var, ir.Expr]
    reduced: dict[ir.Var, ir.Expr]


@rule(Stage.FALLBACK, "call_tir")
def tensor_expression(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Rewrite a PrimFunc that is as `te.compute` made it. One that is scheduled is left alone."""
    function = graph.builder.get()[call.args[0]]
    if not isinstance(function, tirx.PrimFunc) or not isinstance(call.args[1], ir.Tuple):
        return None
    if function.attrs.get("tirx.is_scheduled") or not function.attrs.get("tirx.noalias"):
        return None
    nests = _nests(function.body)
    types = list(var.ty.fields) if isinstance(var.ty, relax.TupleType) else [var.ty]
    results = [ir.Var("result", ty) for ty in types]
    arguments = dict(zip(function.params, [*call.args[1].fields, *results]))
    sizes = _bind_sizes(arguments)
    if nests is None or sizes is None:
        return None
    temporaries = list(function.body.block.alloc_buffers)
    if not all(map(_is_plain, [*filter(tirx.is_buffer_var, arguments), *temporaries])):
        return None

    k = Kernel(graph, call.args[0].name_hint.rstrip("0123456789"))
    arrays = {
        buffer: k.output(x.ty) if any(map(x.same_as, results)) else k.input(x)
        for buffer, x in arguments.items()
        if tirx.is_buffer_var(buffer)
    }
    for buffer in temporaries:
        arrays[buffer] = k.scratch(math.prod(_dims(buffer, sizes)), str(buffer.dtype))
    for nest in nests:
        _emit(k, nest, arrays, sizes)
    return k.as_call()


def _nests(body: tirx.Stmt) -> list[_Nest] | None:
    if not isinstance(body, s_tir.SBlockRealize) or not _is_simple(body) or body.iter_values:
        return None
    inner = body.block.body
    nests = [_nest(part) for part in (inner.seq if isinstance(inner, tirx.SeqStmt) else [inner])]
    return [nest for nest in nests if nest is not None] if all(nests) else None


def _nest(statement: tirx.Stmt) -> _Nest | None:
    loops = []
    while isinstance(statement, tirx.For):
        is_plain = statement.kind == tirx.ForKind.SERIAL and not statement.annotations
        if not is_plain or not is_constant(statement.min, 0):
            return None
        loops.append(statement)
        statement = statement.body
    if not isinstance(statement, s_tir.SBlockRealize) or not _is_simple(statement):
        return None
    block = statement.block
    if block.alloc_buffers or not all(map(_only_stores, (block.body, block.init))):
        return None
    nest, remaining = _Nest(block, {}, {}), iter(loops)
    for axis, value in zip(block.iter_vars, statement.iter_values):
        # A scalar's block has an axis of size 1, but no loop.
        loop = None if is_constant(value, 0) else next(remaining, None)
        if axis.iter_type not in (_SPATIAL, _REDUCED):
            return None
        if not (is_constant(value, 0) if loop is None else value.same_as(loop.loop_var)):
            return None
        axes = nest.spatial if axis.iter_type == _SPATIAL else nest.reduced
        axes[axis.var] = int64(1) if loop is None else loop.extent
    used = {var for loop in loops for var in tirx.analysis.undefined_vars(loop.extent)}
    is_rectangular = not any(loop.loop_var in used for loop in loops)
    return nest if is_rectangular and next(remaining, None) is None else None


def _is_simple(realize: s_tir.SBlockRealize) -> bool:
    return is_constant(realize.predicate, 1) and not realize.block.match_buffers


def _only_stores(statement: tirx.Stmt | None) -> bool:
    if isinstance(statement, tirx.SeqStmt):
        return all(map(_only_stores, statement.seq))
    return statement is None or isinstance(statement, _PLAIN_STATEMENTS)


def _is_plain(buffer: tirx.Buffer) -> bool:
    is_dense = not buffer.strides and is_constant(buffer.elem_offset, 0)
    return is_dense and str(buffer.dtype) in elementwise.TYPES


def _bind_sizes(arguments: dict[ir.Var, relax.Expr]) -> dict[ir.Var, ir.Expr] | None:
    """Say what each scalar of a PrimFunc is for the caller, if its buffers are sure to fit."""
    sizes = {param: x for param, x in arguments.items() if not tirx.is_buffer_var(param)}
    buffers = {param: x for param, x in arguments.items() if param not in sizes}
    if not all(map(ir.is_prim_expr, sizes.values())):
        return None
    for buffer, x in buffers.items():
        for dim, actual in zip(buffer.shape, x.ty.shape.values):
            if isinstance(dim, ir.Var):
                sizes.setdefault(dim, actual.astype(dim.ty.dtype))
    fits = (
        same_shape(_dims(buffer, sizes), shape_of(x)) and str(buffer.dtype) == element_type(x)
        for buffer, x in buffers.items()
    )
    return sizes if all(fits) else None


def _dims(buffer: tirx.Buffer, sizes: dict[ir.Var, ir.Expr]) -> list[Int]:
    return [as_int(int64(substitute(dim, sizes))) for dim in buffer.shape]


def _emit(
    k: Kernel, nest: _Nest, arrays: dict[tirx.Buffer, Array], sizes: dict[ir.Var, ir.Expr]
) -> None:
    axes = [*nest.spatial, *nest.reduced]
    extents = [as_int(int64(substitute(n, sizes))) for n in (nest.spatial | nest.reduced).values()]
    if any(is_constant(extent, 0) for extent in extents[: len(nest.spatial)]):
        return
    spatial = dict(enumerate(extents[: len(nest.spatial)]))
    reduced = dict(enumerate(extents[len(nest.spatial) :], len(spatial)))

    def offset(buffer: tirx.Buffer, indices: list[ir.Expr]) -> Int:
        total: Int = 0
        for index, dim in zip(indices, _dims(buffer, sizes)):
            total = total * dim + int64(index)
        return total

    def values_at(position: dict[int, Int]) -> dict[ir.Var, ir.Expr]:
        return sizes | {v: int64(position.get(i, 0)).astype(v.ty.dtype) for i, v in enumerate(axes)}

    def run(statement: tirx.Stmt, position: dict[int, Int]) -> None:
        values = values_at(position)

        def translate(value: ir.Expr) -> ir.Expr:
            callbacks = [
                (ir.Var, lambda var: values.get(var, var)),
                (ir.TensorLoad, lambda x: arrays[x.source].element(offset(x.source, x.indices))),
            ]
            return tvm_ffi.structural_map(value, callbacks)

        for part in statement.seq if isinstance(statement, tirx.SeqStmt) else [statement]:
            if isinstance(part, tirx.Bind):
                values[part.var] = k.let(translate(part.value))
            else:
                place = offset(part.buffer, [translate(index) for index in part.indices])
                k.store(arrays[part.buffer], place, translate(part.value))

    def body(position: dict[int, Int]) -> None:
        if nest.block.init is not None:
            run(nest.block.init, position)
        with serial_loops(k, reduced) as inner:
            run(nest.block.body, position | inner)

    def reduced_row(position: dict[int, Int]) -> None:
        with k.loop(spatial[last]) as column:
            run(nest.block.init, position | {last: column})
        with serial_loops(k, reduced) as inner, k.loop(spatial[last]) as column:
            run(nest.block.body, position | inner | {last: column})

    def padded_row(interior: Interior, position: dict[int, Int]) -> None:
        width, values = int64(spatial[last]), values_at(position)
        start = reduce(tirx.max, interior.starts, int64(0))
        start = k.let(tirx.min(substitute(start, values), width))
        end = reduce(tirx.min, interior.ends, width)
        end = k.let(tirx.max(substitute(end, values), start))
        with k.loop(start, end) as column:
            run(interior.store, position | {last: column})
        with k.loop(width - (end - start)) as edge:
            column = k.let(tirx.Select(edge < start, edge, edge + end - start))
            run(nest.block.body, position | {last: column})

    last, work = len(spatial) - 1, math.prod(extents)
    if _reduces_rows(nest):
        parallel_loops(k, without(spatial, last), work, lambda: reduced_row)
    elif spatial and not reduced and (interior := interior_of(nest.block.body, axes[last])):
        parallel_loops(k, without(spatial, last), work, lambda: partial(padded_row, interior))
    else:
        parallel_loops(k, spatial, work, lambda: body)


def _reduces_rows(nest: _Nest) -> bool:
    """Whether each access that moves along the result's last axis reads consecutive elements.

    That axis then goes inside the reduced ones, where LLVM can vectorize it.
    """
    if not (nest.spatial and nest.reduced) or nest.block.init is None:
        return False
    last, loads = list(nest.spatial)[-1], list[ir.TensorLoad]()
    tvm_ffi.structural_walk(nest.block.body, (ir.TensorLoad, loads.append))
    outer = [index for load in loads for index in load.indices[:-1]]
    return not any(last in set(tirx.analysis.undefined_vars(index)) for index in outer)
