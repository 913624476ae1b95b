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
"""An array of tensors that the VM updates without changing or copying it.

It is a tree of fixed depth. A write copies the few nodes on one path and shares the rest, so it
takes constant time, and every earlier version stays valid whatever a pass shares or reorders.
A leaf is a *slot*: the pair ``(1, tensor)``, or ``(0, None)`` until it is written.
"""

from tvm import ir, relax

from .builder import Builder
from .scalars import Int, to_expr
from .subgraph import after, define_recursive, item

_WIDTH = 128
_DEPTH = 4
_SETTER = "set_slot"
_ANY = relax.AnyType()

CAPACITY = _WIDTH**_DEPTH


def _call(name: str, *arguments: relax.Expr | Int) -> relax.Expr:
    return relax.call_pure_packed(name, *arguments, ty_args=_ANY)


def effect(name: str, *arguments: relax.Expr) -> relax.Binding:
    """The binding of a call that makes or changes a container."""
    call = relax.Call(relax.ExternFunc(name), arguments, ty_args=[_ANY])
    return relax.VarBinding(relax.Var("value", _ANY), call)


def empty_slot() -> relax.Expr:
    """The slot of an element that was never written."""
    return relax.Tuple([to_expr(0), relax.op.null_value()])


def filled_slot(tensor: relax.Expr) -> relax.Expr:
    """The slot that holds a tensor."""
    return relax.Tuple([to_expr(1), tensor])


def content(slot: relax.Expr, default: relax.Expr, ty: ir.Type) -> relax.Expr:
    """A slot's tensor, or ``default`` if it is empty."""
    is_filled = item(slot, 0, ir.PrimType("int64"))
    return item(relax.Tuple([default, item(slot, 1)]), is_filled, ty)


def empty(bb: Builder) -> relax.Expr:
    """An array of empty slots."""
    node = slot = bb.emit(empty_slot())
    for _ in range(_DEPTH):
        node = bb.emit(_call("ffi.List", *[node] * _WIDTH))
    return bb.emit(_call("vm.builtin.make_tuple", node, slot))


def latest(bb: Builder, array: relax.Expr) -> relax.Expr:
    """The slot that was set last."""
    return bb.emit(item(array, 1))


def get(bb: Builder, array: relax.Expr, index: Int) -> relax.Expr:
    """The slot at an index below ``CAPACITY``."""
    node = item(array, 0)
    for level in reversed(range(_DEPTH)):
        node = _call("ffi.ListGetItem", node, index // _WIDTH**level % _WIDTH)
    return bb.emit(node)


def put(bb: Builder, array: relax.Expr, index: Int, slot: relax.Expr) -> relax.Expr:
    """The array with another slot at an index below ``CAPACITY``."""
    span = to_expr(CAPACITY // _WIDTH)
    root = _setter(bb)(item(array, 0), to_expr(index), span, slot)
    return bb.emit(_call("vm.builtin.make_tuple", root, slot))


def _setter(bb: Builder) -> ir.GlobalVar:
    """``set_slot(node, index, span, slot)``, where each child of ``node`` has ``span`` slots."""
    for gvar, function in bb.get().functions_items():
        if _SETTER in function.attrs:
            return gvar
    node, slot = relax.Var("node", _ANY), relax.Var("slot", _ANY)
    index, span = ir.Var("index", "int64"), ir.Var("span", "int64")

    def body(set_slot: ir.GlobalVar) -> relax.Expr:
        zero, position = to_expr(0), index // span % _WIDTH
        below = set_slot(_call("ffi.ListGetItem", node, position), index, span // _WIDTH, slot)
        copy = effect("ffi.List")
        steps = [
            copy,
            effect("ffi.ListReplaceSlice", copy.var, zero, zero, node),
            effect("ffi.ListSetItem", copy.var, position, relax.If(span > 1, below, slot)),
        ]
        return after(steps, copy.var)

    # It changes only the node that it has just made. Being recursive, it is never inlined.
    attrs = {"relax.force_pure": True, _SETTER: True}
    return define_recursive(bb, _SETTER, [node, index, span, slot], _ANY, body, attrs)
