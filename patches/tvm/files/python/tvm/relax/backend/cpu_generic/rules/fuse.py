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
"""Turns the operators that no other rule took into fused kernels."""

from collections.abc import Sequence

from tvm import ir, relax

from .. import elementwise
from ..builder import Array, Int
from ..fusion import group, views
from ..fusion.affine import Affine, index_over, offset_of
from ..fusion.group import Group
from ..fusion.nest import Nest
from ..fusion.terms import Apply, Load, Term
from ..graph import Graph, element_type, operator_name, shape_of
from ..kernel import Kernel
from ..rewriting import Stage, rule

_ROOTS = (*elementwise.OPERATORS, *views.OPERATORS, *group.GATHERS, *group.REDUCTIONS, *group.POOLS)


@rule(Stage.FUSE, "arange", *_ROOTS)
def fuse(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Compute an operator together with those before it."""
    if element_type(var) not in elementwise.TYPES:
        return None
    # Any other reshape is free. The caller does not expect a result to share memory with an input.
    if operator_name(call) == "reshape" and not _returns_an_input(graph, var, call):
        return None
    fused = Group(graph, var)
    definition, shape = fused.result.definition, shape_of(var)
    if isinstance(definition, Load) and definition.tensor.same_as(var):
        if operator_name(call) != "reshape":
            return None
        fused.result.definition = Load(call.args[0], definition.offset)
    k = Kernel(graph, operator_name(call).removeprefix("nn."))
    out, offset = k.output(var.ty), offset_of(index_over(shape), shape)
    Nest(k, fused.result, fused.extents, fused.reduced, out, offset).emit()
    return k.as_call()


@rule(Stage.FUSE, "concat")
def concat(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Compute each part in its place."""
    if call.attrs.axis is None or element_type(var) not in elementwise.TYPES:
        return None
    k, shape = Kernel(graph, "concat"), shape_of(var)
    out, corner = k.output(var.ty), [0] * len(shape)
    for part in graph.fields(call.args[0]):
        _place(k, part, var, out, corner)
        corner[call.attrs.axis] += shape_of(part)[call.attrs.axis]
    return k.as_call()


@rule(Stage.FUSE, "nn.pad")
def pad(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Compute the operand in its place, and fill the margins."""
    widths, dtype = [int(width) for width in call.attrs.pad_width], element_type(var)
    if call.attrs.pad_mode != "constant" or dtype not in elementwise.TYPES:
        return None
    if min(widths, default=0) < 0:
        return None
    k, shape, inner = Kernel(graph, "pad"), shape_of(var), shape_of(call.args[0])
    out, before, after = k.output(var.ty), widths[::2], widths[1::2]
    _place(k, call.args[0], var, out, before)
    filler = Term(dtype, Apply(lambda *_: elementwise.literal(call.attrs.pad_value, dtype)))
    for axis, size in enumerate(inner):
        for start, width in ((0, before[axis]), (before[axis] + size, after[axis])):
            if width:
                extents = [*inner[:axis], width, *shape[axis + 1 :]]
                corner = [*before[:axis], start, *[0] * (len(shape) - axis - 1)]
                Nest(k, filler, extents, [], out, _region(extents, corner, shape)).emit()
    return k.as_call()


def _place(
    k: Kernel, part: relax.Expr, whole: relax.Var, out: Array, corner: Sequence[Int]
) -> None:
    fused = Group(k.graph, part, whole)
    offset = _region(shape_of(part), corner, shape_of(whole))
    Nest(k, fused.result, fused.extents, fused.reduced, out, offset).emit()


def _region(extents: Sequence[Int], corner: Sequence[Int], shape: Sequence[Int]) -> Affine:
    index = [position + Affine(start) for position, start in zip(index_over(extents), corner)]
    return offset_of(index, shape)


def _returns_an_input(graph: Graph, var: relax.Var, call: ir.Call) -> bool:
    source = call.args[0]
    while (matched := graph.matched(source)) is not None:
        source = matched
    return graph.is_returned(var) and not graph.binds(source)
