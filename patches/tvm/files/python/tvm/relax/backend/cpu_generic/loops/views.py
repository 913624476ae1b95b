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
"""Where the elements come from, for operators that only move them."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from tvm import ir, relax, s_tir, tirx
from tvm.relax.frontend.lowering import scalars

from ..builder import Int, int64
from ..fusion import views
from ..fusion.affine import Affine
from ..graph import has_shapes, operator_name, same_size, shape_of, substitute

Index: TypeAlias = Sequence[Int]
Element: TypeAlias = tuple[relax.Expr, Index]


def is_one(size: Int) -> bool:
    """Return whether a size is the constant 1."""
    return scalars.same(size, 1)


def flatten(index: Index, shape: Index) -> Int:
    """Return the row-major position of an element."""
    offset: Int = 0
    for position, size in zip(index, shape, strict=True):
        offset = offset * size + position
    return offset


def unflatten(offset: Int, shape: Index) -> list[Int]:
    """Return the index of the element at a row-major position."""
    index = []
    for size in shape[:0:-1]:
        index.append(offset % size)
        offset = offset // size
    return [offset, *index[::-1]][: len(shape)]


def broadcast_index(tensor: relax.Expr, index: Index) -> list[Int]:
    """Return the index into a tensor that broadcasts to a larger one."""
    return [position.start for position in views.broadcast_index(tensor, [*map(Affine, index)])]


def source_of(mod: ir.IRModule, value: relax.Expr, index: Index) -> Element | None:
    """Return the element that one of a result's is a copy of, if the operator is a view."""
    name = operator_name(value)
    if name == "call_tir" and isinstance(value.ty, relax.TensorType):
        return _copying_kernel(mod[value.args[0]], value, index)
    if not name or not has_shapes(value):
        return None
    if name in _VIEWS:
        return _VIEWS[name](value, list(index))
    source = views.source_index(value, [*map(Affine, index)])
    return None if source is None else (value.args[0], [position.start for position in source])


def _concat(call: ir.Call, index: list[Int]) -> Element | None:
    parts = call.args[0]
    is_copy = isinstance(parts, ir.Tuple) and len(parts.fields) == 1 and call.attrs.axis is not None
    return (parts.fields[0], index) if is_copy else None


def _reshape(call: ir.Call, index: list[Int]) -> Element:
    source = shape_of(call.args[0])
    old = [size for size in source if not is_one(size)]
    new = [(position, size) for position, size in zip(index, shape_of(call)) if not is_one(size)]
    front: list[Int] = []
    back: list[Int] = []
    for end, kept in ((0, front), (-1, back)):
        while old and new and same_size(old[end], new[end][1]):
            kept.append(new.pop(end)[0])
            old.pop(end)
    middle = unflatten(flatten([i for i, _ in new], [size for _, size in new]), old)
    positions = iter([*front, *middle, *back[::-1]])
    return call.args[0], [0 if is_one(size) else next(positions) for size in source]


def _take(call: ir.Call, index: list[Int]) -> Element | None:
    x, indices = call.args
    if call.attrs.axis is None or not isinstance(indices, ir.GenericConst):
        return None
    picked, axis = indices.value.numpy(), int(call.attrs.axis) % len(shape_of(x))
    if picked.size != 1 or picked.item() < 0 or call.attrs.mode != "fast":
        return None
    return x, [*index[:axis], picked.item(), *index[axis + np.ndim(picked) :]]


def _copying_kernel(function: tirx.PrimFunc, call: ir.Call, index: Index) -> Element | None:
    """Read a kernel of the form ``output[i] = input[f(i)]``, as importers emit for a slice."""
    body, counters = function.body, []
    while isinstance(body, tirx.For | s_tir.SBlockRealize):
        if isinstance(body, tirx.For):
            counters.append(body.loop_var)
            body = body.body
        else:
            realize, body = body, body.block.body
    if not (counters and isinstance(body, tirx.BufferStore) and "s_tir" in function.attrs):
        return None
    axes, load = [axis.var for axis in realize.block.iter_vars], body.value
    if not (
        isinstance(load, ir.TensorLoad)
        and all(
            scalars.same(a, b) for a, b in ((body.indices, axes), (realize.iter_values, counters))
        )
    ):
        return None
    arguments = dict(zip(function.params, [*call.args[1].fields, call]))
    values = dict(zip(axes, map(int64, index)))
    for param, argument in arguments.items():
        if not tirx.is_buffer_var(param):
            values[param] = argument
        elif not isinstance(argument.ty.shape, relax.ShapeExpr):
            return None
        else:
            sizes = zip(param.shape, argument.ty.shape.values)
            values.update((var, size) for var, size in sizes if isinstance(var, ir.Var))
    if not set(scalars.variables(*load.indices)) <= set(values):
        return None
    return arguments[load.source], [substitute(position, values) for position in load.indices]


# An index here need not be affine, and so can follow more operators than a fused kernel's.
_VIEWS: dict[str, Callable[[ir.Call, list[Int]], Element | None]] = {
    "concat": _concat,
    "reshape": _reshape,
    "take": _take,
}
