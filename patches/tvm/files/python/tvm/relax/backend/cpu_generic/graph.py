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
"""A sequence of bindings as a graph that rules can search and edit."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tvm_ffi

from tvm import ir, relax, sym, tirx

from .builder import Int
from .machine import Machine

_SUBROUTINE_CALLS = ("invoke_closure", "invoke_pure_closure")
_IN_PLACE_CALLS = ("call_tir_inplace", "call_inplace_packed")


def operator_name(value: relax.Expr | None) -> str:
    """Return the name of the operator that `value` calls, such as "nn.relu", or ""."""
    if isinstance(value, ir.Call) and isinstance(value.op, ir.Op):
        return value.op.name.removeprefix("relax.")
    return ""


def has_shapes(call: ir.Call) -> bool:
    """Return whether each tensor that a call takes or returns has dims and an element type."""
    return all(_is_described(value.ty) for value in (call, *call.args))


def has_shape(value: relax.Expr) -> bool:
    """Return whether a value is a variable or a constant, and a tensor with dims."""
    return (
        isinstance(value, ir.Var | ir.GenericConst)
        and isinstance(value.ty, relax.TensorType)
        and isinstance(value.ty.shape, relax.ShapeExpr)
    )


def shape_of(tensor: relax.Expr) -> list[Int]:
    """Return a tensor's dims, as Python integers where they are constant."""
    return [as_int(dim) for dim in tensor.ty.shape.values]


def as_int(value: Int) -> Int:
    """Return a size as a Python integer if it is constant."""
    return value.value if isinstance(value, tirx.IntImm) else value


def is_constant(value: Int, number: int) -> bool:
    """Return whether a size is a certain constant."""
    value = as_int(value)
    return isinstance(value, int) and value == number


def element_type(tensor: relax.Expr) -> str:
    """Return the type of a tensor's elements, or "" if it is unknown."""
    dtype = tensor.ty.dtype if isinstance(tensor.ty, relax.TensorType) else None
    return "" if dtype is None else str(dtype.dtype)


def same_size(a: Int, b: Int) -> bool:
    """Return whether two sizes are sure to be equal."""
    if _factors(a) == _factors(b):
        return True
    is_symbolic = isinstance(a, ir.Expr) and isinstance(b, ir.Expr)
    return is_symbolic and _analyzer().can_prove_equal(a, b)


def same_shape(a: list[Int], b: list[Int]) -> bool:
    """Return whether two shapes are sure to be equal."""
    return len(a) == len(b) and all(map(same_size, a, b))


def substitute(node: Any, values: Mapping[ir.Var, ir.Expr]) -> Any:
    """Replace variables in an expression. An integer stays as it is."""
    if isinstance(node, int):
        return node
    return tvm_ffi.structural_map(node, (ir.Var, lambda var: values.get(var, var)))


def permutation(call: ir.Call) -> list[int]:
    """Return the axes of a `permute_dims`, counted from the front."""
    rank, axes = call.ty.ndim, call.attrs.axes
    return list(reversed(range(rank))) if axes is None else [int(axis) % rank for axis in axes]


def reduced_axes(call: ir.Call) -> list[int]:
    """Return the axes that a reduction goes over, in order."""
    rank, axes = call.args[0].ty.ndim, call.attrs.axis
    return list(range(rank)) if axes is None else sorted({int(axis) % rank for axis in axes})


def constant(array: np.ndarray) -> relax.Expr:
    """Return an array as a constant of the array's own type."""
    return relax.const(np.asarray(array, order="C"), array.dtype.name)


def reshaped(tensor: relax.Expr, shape: Sequence[Int]) -> ir.Call:
    """Return a reshape. `relax.op.reshape` would take a size of 0 for the operand's size."""
    return ir.Call("relax.reshape", [tensor, relax.ShapeExpr(shape)])


def typed(call: ir.Call, ty: ir.Type) -> ir.Call:
    """Return a call with a given type, where inference would find a longer form of it."""
    return ir.Call(call.op, call.args, call.attrs, call.ty_args, None, ty)


class Graph:
    """The bindings of one `SeqExpr`.

    A rule may compute a value later than its binding did, but not after a call that can write to
    its operands. So such calls cut the graph into parts, and a rule sees only the part that it
    was called for.

    Parameters
    ----------
    sequence : relax.SeqExpr
        The bindings, none of which is in a dataflow block.

    builder : relax.BlockBuilder
        Infers types, and collects the module's new functions.

    machine : Machine
        The CPU that will run the kernels.
    """

    def __init__(
        self, sequence: relax.SeqExpr, builder: relax.BlockBuilder, machine: Machine
    ) -> None:
        self.builder = builder
        self.machine = machine
        self._body = sequence.body
        self._bindings = {b.var: b for block in sequence.blocks for b in block.bindings}
        self._values: dict[relax.Var, relax.Expr] = {}
        self._operands: dict[relax.Var | None, list[relax.Var]] = {}
        self._users: dict[relax.Var, dict[relax.Var | None, None]] = defaultdict(dict)
        self._parts: dict[relax.Var, int] = {}
        self._positions: dict[relax.Var, int] = {}
        self._part = 0
        for var, binding in self._bindings.items():
            self._part += _may_write(binding.value)
            self._bind(var, binding.value)
        self._connect(None, sequence.body)

    def value(self, var: relax.Expr) -> relax.Expr | None:
        """Return what a variable of the current part is bound to, unless by a `match_cast`."""
        if self._parts.get(var) != self._part:
            return None
        return None if isinstance(self._bindings.get(var), relax.MatchCast) else self._values[var]

    def call(self, var: relax.Expr, *operators: str) -> ir.Call | None:
        """Return the call that a variable is bound to, if it is of `operators` and `has_shapes`."""
        value = self.value(var)
        return value if operator_name(value) in operators and has_shapes(value) else None

    def matched(self, var: relax.Var) -> relax.Expr | None:
        """Return the value that a `match_cast` binds to a variable, if one does."""
        return self._values[var] if isinstance(self._bindings.get(var), relax.MatchCast) else None

    def fields(self, value: relax.Expr) -> list[relax.Expr]:
        """Return the fields of a tuple, which may be a variable."""
        whole = self._original(value)
        if isinstance(whole, ir.Tuple):
            return list(whole.fields)
        return [self.emit(ir.TupleGetItem(value, i)) for i in range(len(value.ty.fields))]

    def constant(self, tensor: relax.Expr) -> np.ndarray | None:
        """Return a tensor's value if it is a constant. Do not write to it."""
        tensor = self._original(tensor)
        if isinstance(tensor, ir.GenericConst) and isinstance(tensor.ty, relax.TensorType):
            is_native = element_type(tensor) in np.sctypeDict
            return np.from_dlpack(tensor.value) if is_native else tensor.value.numpy()
        return None

    def may_write(self, var: relax.Var) -> bool:
        """Return whether a variable's binding may change a tensor that exists."""
        return _may_write(self._values[var])

    def operands(self, var: relax.Var) -> list[relax.Var]:
        """Return the variables that a variable's binding uses."""
        return self._operands[var]

    def users(self, var: relax.Expr) -> list[relax.Var | None]:
        """Return the variables whose bindings use `var`. None stands for the sequence's result."""
        return list(self._users.get(var, ()))

    def only_user(self, var: relax.Expr) -> relax.Var | None:
        """Return the one variable that uses `var`, if there is one and it is in this part."""
        users = self.users(var)
        return users[0] if len(users) == 1 and self.value(users[0]) is not None else None

    def binds(self, var: relax.Expr) -> bool:
        """Return whether a value is bound here, and so is neither a parameter nor a constant."""
        return var in self._values

    def is_returned(self, var: relax.Var) -> bool:
        """Return whether the sequence's result may share a variable's memory."""
        return any(user is None for user in self._users_of_memory(var))

    def is_written(self, var: relax.Var) -> bool:
        """Return whether a call, or whoever gets the result, may write to a variable's memory."""
        return any(user is None or self._writes(user) for user in self._users_of_memory(var))

    def _writes(self, user: relax.Var) -> bool:
        call = self._values[user]
        if not isinstance(call, ir.Call) or not _may_write(call):
            return False
        # A loop writes only to what it has allocated.
        is_function = isinstance(call.op, ir.GlobalVar)
        return not (is_function and "relax.loop" in self.builder.get()[call.op].attrs)

    def _users_of_memory(self, var: relax.Var) -> Iterator[relax.Var | None]:
        for user in self.users(var):
            yield user
            value = self._values.get(user)
            is_alias = isinstance(value, ir.Var | ir.Tuple | ir.TupleGetItem)
            if is_alias or operator_name(value) == "reshape" or _is_join(value):
                yield from self._users_of_memory(user)

    def position(self, var: relax.Var | None) -> float:
        """Return a number that grows with the order of the bindings. Emitted ones come last."""
        return self._positions.get(var, math.inf)

    def emit(self, value: relax.Expr, name: str = "lv") -> relax.Expr:
        """Bind a value, and each call within it. The binding goes just before its first use."""
        value = self._normalize(value)
        if isinstance(value, ir.Var | ir.GenericConst):
            return value
        var = ir.Var(name, value.ty)
        self._bind(var, value)
        return var

    def replace(self, var: relax.Var, value: relax.Expr) -> None:
        """Bind `var` to another value, and delete the bindings that only its old value needed.

        The value may use whatever is bound before `var`, and the results of `emit`.
        """
        old_operands = self._disconnect(var)
        self._bind(var, self._normalize(value))
        self._delete_unused(old_operands)

    def visit(self, backwards: bool = False) -> Iterator[relax.Var]:
        """Yield the variables that are still bound, and make each one's part the current part."""
        order = self._order()
        for var in reversed(order) if backwards else order:
            if var in self._values:
                self._part = self._parts[var]
                self._skip_aliases(var)
                yield var

    def reorder(self, order: list[relax.Var]) -> None:
        """Give all the bindings another order."""
        self._bindings = {var: self._bindings.get(var) for var in order}

    def sequence(self) -> relax.SeqExpr:
        """Return the bindings as they are now."""
        bindings = [
            relax.MatchCast(var, self._values[var], self._bindings[var].ty)
            if isinstance(self._bindings.get(var), relax.MatchCast)
            else relax.VarBinding(var, self._values[var])
            for var in self._order()
        ]
        return relax.SeqExpr([relax.BindingBlock(bindings)], self._body)

    def _order(self) -> list[relax.Var]:
        """Place each emitted binding before its first use, and delete those that have none."""
        order: dict[relax.Var, None] = {}
        pending = [var for var in reversed(self._bindings) if var in self._values]
        while pending:
            operands = self._operands[pending[-1]]
            missing = [var for var in operands if var in self._values and var not in order]
            if missing:
                pending.extend(reversed(missing))
            else:
                order[pending.pop()] = None
        self._delete_unused([var for var in self._values if var not in order])
        self._bindings = {var: self._bindings.get(var) for var in order if var in self._values}
        self._positions = {var: position for position, var in enumerate(self._bindings)}
        return list(self._bindings)

    def _skip_aliases(self, user: relax.Var) -> None:
        """Give a call the variables and constants that its arguments are other names for."""
        call = self.value(user)
        if not isinstance(call, ir.Call) or _may_write(call):
            return
        arguments = [self._original(argument) for argument in call.args]
        if not all(new.same_as(old) for new, old in zip(arguments, call.args)):
            self.replace(user, ir.Call(call.op, arguments, call.attrs, call.ty_args, None, call.ty))

    def _original(self, value: relax.Expr) -> relax.Expr:
        if isinstance(value, ir.Tuple):
            fields = [self._original(field) for field in value.fields]
            is_same = all(new.same_as(old) for new, old in zip(fields, value.fields))
            return value if is_same else self.builder.normalize(ir.Tuple(fields))
        bound = self._values.get(value)
        if bound is None or isinstance(self._bindings.get(value), relax.MatchCast):
            return value
        if isinstance(bound, ir.TupleGetItem):
            whole = self._original(bound.tuple_value)
            bound = whole.fields[bound.index] if isinstance(whole, ir.Tuple) else bound
        is_alias = isinstance(bound, ir.Var | ir.GenericConst | ir.Tuple)
        return self._original(bound) if is_alias and bound.ty == value.ty else value

    def _normalize(self, value: relax.Expr) -> relax.Expr:
        if isinstance(value, ir.Call) and not ir.is_prim_expr(value):
            arguments = [self._leaf(argument) for argument in value.args]
            value = ir.Call(value.op, arguments, value.attrs, value.ty_args, None, value.ty)
        elif isinstance(value, ir.TupleGetItem):
            value = ir.TupleGetItem(self._leaf(value.tuple_value), value.index)
        elif isinstance(value, ir.Tuple):
            value = self._leaf(value)
        return self.builder.normalize(value)

    def _leaf(self, value: relax.Expr) -> relax.Expr:
        if isinstance(value, ir.Tuple):
            return ir.Tuple([self._leaf(field) for field in value.fields])
        is_compound = isinstance(value, ir.Call | ir.TupleGetItem) and not ir.is_prim_expr(value)
        return self.emit(value) if is_compound else value

    def _bind(self, var: relax.Var, value: relax.Expr) -> None:
        self._values[var] = value
        self._parts.setdefault(var, self._part)
        self._connect(var, value)

    def _connect(self, user: relax.Var | None, value: relax.Expr) -> None:
        self._operands[user] = list(dict.fromkeys(_variables(value)))
        for operand in self._operands[user]:
            self._users[operand][user] = None

    def _disconnect(self, user: relax.Var) -> list[relax.Var]:
        operands = self._operands.pop(user)
        for operand in operands:
            del self._users[operand][user]
        return operands

    def _delete_unused(self, candidates: list[relax.Var]) -> None:
        while candidates:
            var = candidates.pop()
            if var in self._values and not self._users[var] and self._is_only_a_value(var):
                del self._values[var], self._parts[var]
                candidates.extend(self._disconnect(var))

    def _is_only_a_value(self, var: relax.Var) -> bool:
        """Whether a binding neither checks anything nor defines something that a type can name."""
        value = self._values[var]
        return (
            isinstance(var.ty, relax.TensorType | relax.TupleType)
            and not isinstance(self._bindings.get(var), relax.MatchCast)
            and not _may_write(value)
            and not operator_name(value).startswith("call_pure_packed")
        )


def _is_described(ty: ir.Type) -> bool:
    if isinstance(ty, relax.TupleType):
        return all(map(_is_described, ty.fields))
    if isinstance(ty, relax.TensorType):
        return isinstance(ty.shape, relax.ShapeExpr) and ty.dtype is not None
    return not isinstance(ty, relax.AnyType)


def _variables(value: relax.Expr) -> Iterator[relax.Var]:
    if isinstance(value, ir.Var):
        yield value
    elif isinstance(value, ir.Call):
        for operand in (value.op, *value.args):
            yield from _variables(operand)
    elif isinstance(value, ir.Tuple):
        for field in value.fields:
            yield from _variables(field)
    elif isinstance(value, ir.TupleGetItem):
        yield from _variables(value.tuple_value)
    elif isinstance(value, relax.If | relax.Function | relax.SeqExpr):
        yield from relax.analysis.free_vars(value)


def _is_join(value: relax.Expr) -> bool:
    """Whether a call returns a field of a tuple, as the one that keeps run-time checks does."""
    is_packed = operator_name(value) == "call_pure_packed"
    return is_packed and getattr(value.args[0], "global_symbol", "") == "vm.builtin.tuple_getitem"


def _may_write(value: relax.Expr) -> bool:
    if not isinstance(value, ir.Call) or ir.is_prim_expr(value):
        return isinstance(value, relax.If)
    if not isinstance(value.op, ir.Op):
        return True
    writes = operator_name(value) in _SUBROUTINE_CALLS + _IN_PLACE_CALLS
    return writes or not value.op.get_attr("FPurity")


def _factors(size: Int) -> tuple[int, Counter]:
    """Split a product into a constant and the rest, whose order the analyzer cares about."""
    size = as_int(size)
    if isinstance(size, int):
        return size, Counter()
    if not isinstance(size, tirx.Mul):
        return 1, Counter([tvm_ffi.StructuralKey(size)])
    (a, a_symbols), (b, b_symbols) = _factors(size.a), _factors(size.b)
    return a * b, a_symbols + b_symbols


@functools.cache
def _analyzer() -> sym.Analyzer:
    return sym.Analyzer()
