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
"""NumPy's broadcasting, where an unknown size may turn out to be 1 or to equal the other."""

import functools
from collections.abc import Callable, Sequence

from tvm import relax, te, tirx

from . import scalars
from .builder import Builder
from .scalars import Int
from .values import as_tensor, conform, const, dims, dtype_of, require_all

_DIVISIONS = (relax.op.divide, relax.op.floor_divide, relax.op.mod, relax.op.floor_mod)


def members(size: Int) -> list[Int]:
    """The sizes that were broadcast to give this one."""
    if isinstance(size, tirx.Select) and scalars.same(
        size.condition, scalars.equal(size.false_value, 1)
    ):
        return members(size.true_value) + members(size.false_value)
    return [size]


def covers(a: Int, b: Int) -> bool:
    """Whether the size ``a`` was broadcast from, among others, all that ``b`` was."""
    known = members(a)
    return all(any(scalars.same(size, other) for other in known) for size in members(b))


def _broadcast_size(bb: Builder, a: Int, b: Int, message: str) -> Int:
    if scalars.same(b, 1) or covers(a, b):
        return a
    if scalars.same(a, 1) or covers(b, a):
        return b
    if scalars.is_static(b):
        a, b = b, a
    a_is_one, b_is_one, agree = scalars.equal(a, 1), scalars.equal(b, 1), scalars.equal(a, b)
    if bb.proves(agree):
        return a
    a_is_one, b_is_one = (
        False if bb.proves(scalars.negate(flag)) else flag for flag in (a_is_one, b_is_one)
    )
    bb.require(scalars.any_of(agree, a_is_one, b_is_one), message)
    if scalars.same(b_is_one, False) and not scalars.same(a_is_one, False):
        return b
    return bb.size(scalars.select(a_is_one, b, a))


def broadcast_shapes(bb: Builder, *shapes: Sequence[Int]) -> list[Int]:
    """The shape that tensors of these shapes broadcast to."""
    message = f"cannot broadcast the shapes {' and '.join(str(list(shape)) for shape in shapes)}"
    ndim = max(map(len, shapes))
    padded = [[1] * (ndim - len(shape)) + list(shape) for shape in shapes]
    combine = functools.partial(_broadcast_size, bb, message=message)
    return [functools.reduce(combine, sizes) for sizes in zip(*padded)]


def _stretch(bb: Builder, x: relax.Expr, shape: Sequence[Int]) -> relax.Expr:
    """Make each size of a tensor either the literal 1 or the very size that ``shape`` has.

    Relax broadcasts the former by itself. The caller has required that the shapes broadcast.
    """
    own = dims(bb, x)
    wanted = [
        size if scalars.same(size, 1) else target
        for size, target in zip(own, shape[len(shape) - len(own) :])
    ]
    unsure = [not bb.proves(scalars.equal(a, b)) for a, b in zip(own, wanted)]
    if any(unsure):
        return bb.emit_te(_repeat_ones, x, wanted, unsure, primfunc_name_hint="stretch")
    return conform(bb, x, wanted, "cannot broadcast")


def _repeat_ones(x: te.Tensor, shape: list[Int], unsure: list[bool]) -> te.Tensor:
    def element(*index: Int) -> Int:
        steps = [
            scalars.select(scalars.equal(scalars.unwrap(size), 1), 0, 1) if flag else 1
            for size, flag in zip(x.shape, unsure)
        ]
        return x(*(i * step for i, step in zip(index, steps)))

    return te.compute(shape, element, name="stretch")


def broadcast(bb: Builder, *tensors: relax.Expr) -> list[relax.Expr]:
    """The tensors, made ready for a Relax operator that broadcasts them against each other."""
    bound = [as_tensor(bb, x) for x in tensors]
    shape = broadcast_shapes(bb, *(dims(bb, x) for x in bound))
    return [_stretch(bb, x, shape) for x in bound]


def elementwise(bb: Builder, op: Callable[..., relax.Expr], *tensors: relax.Expr) -> relax.Expr:
    """Apply a broadcasting Relax operator, such as ``relax.op.add`` or ``relax.op.where``."""
    operands = broadcast(bb, *tensors)
    if op in _DIVISIONS and "int" in dtype_of(divisor := operands[1]):
        # The processor would end the process.
        usable = relax.op.not_equal(divisor, const(0, dtype_of(divisor)))
        require_all(bb, usable, "an integer is divided by zero")
    return bb.emit(op(*operands))


def broadcast_to(bb: Builder, x: relax.Expr, shape: Sequence[Int]) -> relax.Expr:
    """Broadcast a tensor to exactly this shape."""
    x = as_tensor(bb, x)
    own = dims(bb, x)
    message = f"cannot broadcast the shape {own} to {list(shape)}"
    if len(own) > len(shape):
        raise ValueError(message)
    fits = [
        scalars.any_of(scalars.equal(size, target), scalars.equal(size, 1))
        for size, target in zip(own[::-1], shape[::-1])
        if not covers(target, size)
    ]
    bb.require(scalars.all_of(*fits, *(size >= 0 for size in shape)), message)
    shape = [bb.size(size) for size in shape]
    return bb.emit(relax.op.broadcast_to(_stretch(bb, x, shape), relax.ShapeExpr(shape)))


def stretched(bb: Builder, x: relax.Expr, target: relax.Expr) -> relax.Expr:
    """A tensor that broadcasts to the shape of ``target``, ready for a Relax operator."""
    own, shape = dims(bb, x), dims(bb, target)
    pairs = list(zip(own[::-1], shape[::-1]))[::-1]
    if len(own) <= len(shape) and all(scalars.same(a, 1) or scalars.same(a, b) for a, b in pairs):
        return x
    return broadcast_to(bb, x, [1 if scalars.same(a, 1) else b for a, b in pairs])


def matmul(bb: Builder, a: relax.Expr, b: relax.Expr, out_dtype: str | None = None) -> relax.Expr:
    """NumPy's matrix product."""
    a, b = as_tensor(bb, a), as_tensor(bb, b)
    left, right = dims(bb, a), dims(bb, b)
    message = f"cannot multiply matrices of the shapes {left} and {right}"
    if not left or not right:
        raise ValueError(message)
    inner = max(len(right) - 2, 0)
    depth = right[inner] if scalars.is_static(right[inner]) else left[-1]
    left[-1] = right[inner] = depth
    a, b = conform(bb, a, left, message), conform(bb, b, right, message)
    batch = broadcast_shapes(bb, left[:-2], right[:-2])
    a, b = _stretch(bb, a, batch + left[-2:]), _stretch(bb, b, batch + right[-2:])
    return bb.emit(relax.op.matmul(a, b, out_dtype))
