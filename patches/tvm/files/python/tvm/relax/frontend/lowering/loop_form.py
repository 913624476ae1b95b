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
"""The one form that every loop has in the IR.

A loop is a call ``entry(count, *captured, *state)``, which returns a tuple of the final state and
the stacked outputs. The entry has the attribute ``LOOP_ATTR``, and reaches a function
``step(*captured, step, *state)`` that returns the next state and one row of each output. A
pipeline may compile the call from those two alone. The functions in between make it run as it is
on the VM, which has no loops: they recurse, to a depth that is the logarithm of the step count.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tvm import ir, relax, s_tir, tirx
from tvm.relax.analysis import get_static_type

from . import scalars
from .builder import Builder
from .scalars import Int
from .subgraph import Subgraph, after, define, define_recursive, item, symbols_first, unpack
from .values import as_tensor, dims, dtype_of

LOOP_ATTR = "relax.loop"
"""Maps "states" to their number, "backward" to a flag for each output that is filled from its
end, and "conditional" to whether the loop can stop before its count."""

STEP_ATTR = "relax.loop_step"

UNBOUNDED = 2**61
"""The count of a loop that only its condition stops."""

_ANY = relax.AnyType()
_OPAQUE_PATTERN = 8


@dataclass
class Step:
    """A traced loop body, whose parameters are the step's number and the state."""

    subgraph: Subgraph
    state: list[relax.Expr]
    rows: list[relax.Expr] = field(default_factory=list)
    backward: list[bool] = field(default_factory=list)


def emit_loop(
    bb: Builder,
    count: Int,
    initial: Sequence[relax.Expr],
    step: Step,
    condition: tuple[Subgraph, relax.Expr] | None = None,
) -> tuple[list[relax.Expr], list[relax.Expr]]:
    """Emit a loop of ``count`` steps, which is not negative, and return its state and outputs.

    ``condition`` has the parameters of the step, and is tested before it. A loop with a condition
    has no outputs.
    """
    subgraph = step.subgraph
    body = subgraph.lift("step", relax.Tuple(step.state + step.rows), {STEP_ATTR: True})
    test = condition[0].lift("condition", condition[1]) if condition else None
    captured = symbols_first(body[1] + (test[1] if test else []))
    run = _define_run(bb, _define_advance(bb, step, captured, body, test))

    def outer_dims(tensor: relax.Expr, unknown: Callable[[], Int]) -> list[Int]:
        return [dim if subgraph.is_outer(dim) else unknown() for dim in dims(bb, tensor)]

    def fresh() -> Int:
        return bb.fresh_sizes(1)[0]

    # Only with no step at all are these the results.
    empty = [relax.op.zeros([0, *outer_dims(r, lambda: 0)], dtype_of(r)) for r in step.rows]
    total = ir.Var("count", "int64")
    outer = [var if ir.is_prim_var(var) else relax.Var(var.name, _ANY) for var in captured]
    state = [relax.Var("state", _ANY) for _ in initial]
    start = relax.Tuple(state + [relax.op.null_value() for _ in step.rows])
    finished = run(scalars.to_expr(0), total, start, relax.Tuple([total, *outer]))
    entry = relax.If(total > 0, relax.TupleGetItem(finished, 1), relax.Tuple(state + empty))
    description = {"states": len(state), "backward": step.backward, "conditional": bool(test)}
    loop = define(bb, "loop", [total, *outer, *state], entry, {LOOP_ATTR: description})

    def final_type(ty: ir.Type, param: ir.Var) -> ir.Type:
        if isinstance(ty, relax.TensorType):
            return relax.TensorType(outer_dims(param, fresh), ty.dtype)
        return relax.ShapeType([fresh()]) if isinstance(ty, relax.ShapeType) else ty

    types = [final_type(param.ty, param) for param in subgraph.params[1:]]
    types += [relax.TensorType([count, *outer_dims(r, fresh)], dtype_of(r)) for r in step.rows]
    call = bb.emit(loop(scalars.to_expr(count), *captured, *initial), "loop")
    subgraph.keep_checks(call)
    results = bb.match_cast(call, relax.TupleType(types))
    values = [bb.emit(results[index]) for index in range(len(types))]
    return values[: len(state)], values[len(state) :]


def repeat(
    bb: Builder,
    count: Int,
    state: Sequence[relax.Expr],
    body: Callable[[Int, list[relax.Expr]], tuple[list[relax.Expr], list[relax.Expr]]],
) -> tuple[list[relax.Expr], list[relax.Expr]]:
    """A counted loop whose state keeps its types. ``body`` is called once."""
    number = ir.Var("step", "int64")
    subgraph = Subgraph(bb, [number, *(relax.Var("state", value.ty) for value in state)])
    with subgraph.open():
        bb.assume(number < count)
        following, rows = body(number, subgraph.params[1:])
        rows = [as_tensor(bb, row) for row in rows]
    return emit_loop(bb, count, state, Step(subgraph, following, rows, [False] * len(rows)))


_Lifted = tuple[ir.GlobalVar, list[ir.Var]]


def _driver_params() -> list[ir.Var]:
    """The state is followed by the outputs so far, and the context starts with the count."""
    return [relax.Var("state", _ANY), relax.Var("context", _ANY)]


def _define_run(bb: Builder, advance: ir.GlobalVar) -> ir.GlobalVar:
    """``run(first, count, state, context)`` takes steps, and returns what ``advance`` does."""
    first, count = ir.Var("first", "int64"), ir.Var("count", "int64")
    state, context = _driver_params()
    result_type = relax.TupleType([ir.PrimType("bool"), _ANY])

    def body(run: ir.GlobalVar) -> relax.Expr:
        # Never more steps than have been taken, so a loop that stops early stays shallow.
        half = tirx.min(count // 2, tirx.max(first, 1))
        front = relax.Var("front", result_type)
        back = run(first + half, count - half, relax.TupleGetItem(front, 1), context)
        both = after(
            [relax.VarBinding(front, run(first, half, state, context))],
            relax.If(relax.TupleGetItem(front, 0), back, front),
        )
        return relax.If(count > 1, both, advance(first, state, context))

    return define_recursive(bb, "loop_run", [first, count, state, context], result_type, body)


def _define_advance(
    bb: Builder, step: Step, captured: list[ir.Var], body: _Lifted, test: _Lifted | None
) -> ir.GlobalVar:
    """``advance(number, state, context)`` returns whether it took the step, and the new state."""
    number, *params = step.subgraph.params
    state, context = _driver_params()
    count = ir.Var("count", "int64")
    unpacked = unpack(context, [count, *captured])
    unpacked += [relax.MatchCast(p, item(state, i), p.ty) for i, p in enumerate(params)]

    types = [get_static_type(value.ty) for value in step.state]
    types += [relax.TensorType(bb.fresh_sizes(row.ty.ndim), dtype_of(row)) for row in step.rows]
    results = relax.Var("results", relax.TupleType(types))
    fields = [relax.TupleGetItem(results, index) for index in range(len(types))]
    for index, backward in enumerate(step.backward, len(step.state)):
        position = count - 1 - number if backward else number
        earlier = item(state, index)
        fields[index] = _store_row(
            bb, number, count, position, earlier, fields[index], types[index]
        )
    taken = relax.MatchCast(results, body[0](*body[1], number, *params), results.ty)
    result = after([taken], relax.Tuple([relax.prim_value(True), relax.Tuple(fields)]))
    if test:
        stopped = relax.Tuple([relax.prim_value(False), state])
        result = relax.If(test[0](*test[1], number, *params), result, stopped)
    return define(bb, "loop_advance", [number, state, context], after(unpacked, result))


def _store_row(
    bb: Builder,
    number: Int,
    count: Int,
    position: Int,
    earlier: relax.Expr,
    row: relax.Expr,
    row_type: relax.TensorType,
) -> relax.Expr:
    """Write a row of an output in place.

    The first step allocates the output from its row, so no pass can share that memory with
    another loop or another run.
    """
    dtype = row_type.dtype.dtype
    store = bb.add_func(_row_writer(row_type.ndim, dtype), "store_row")
    ty = relax.TensorType([count, *row_type.shape], dtype)
    stacked = relax.Var("stacked", ty)
    in_place = after(
        [relax.MatchCast(stacked, earlier, ty)],
        relax.call_tir_inplace(store, [row, position, stacked], 2, ty),
    )
    return relax.If(number > 0, in_place, relax.call_tir(store, [row, position], ty))


def _row_writer(ndim: int, dtype: str) -> tirx.PrimFunc:
    shape = [ir.Var(f"size{axis}", "int64") for axis in range(ndim)]
    position = ir.Var("position", "int64")
    row = tirx.decl_buffer(shape, dtype, "row", layout=None)
    rows = tirx.decl_buffer([ir.Var("count", "int64"), *shape], dtype, "rows", layout=None)
    counters = [ir.Var(f"i{axis}", "int64") for axis in range(ndim)]
    index = [ir.Var(f"v{axis}", "int64") for axis in range(ndim)]
    zero, one = scalars.to_expr(0), scalars.to_expr(1)

    def region(buffer: tirx.Buffer, point: list[Int]) -> ir.TensorRegion:
        return tirx.BufferRegion(buffer, [ir.Range.from_min_extent(i, one) for i in point])

    axes = [tirx.IterVar(ir.Range(zero, n), v, tirx.IterVar.DataPar) for v, n in zip(index, shape)]
    copy = tirx.BufferStore(rows, tirx.BufferLoad(row, index), [position, *index])
    block = s_tir.SBlock(
        axes, [region(row, index)], [region(rows, [position, *index])], "store_row", copy
    )
    body: tirx.Stmt = s_tir.SBlockRealize(counters, True, block)
    for counter, size in zip(counters[::-1], shape[::-1]):
        body = tirx.For(counter, zero, size, tirx.ForKind.SERIAL, body)
    root = s_tir.SBlockRealize([], True, s_tir.SBlock([], [], [], "root", body))
    function = tirx.PrimFunc([row, position, rows], root)
    return function.with_attr({"s_tir": True, "op_pattern": _OPAQUE_PATTERN})
