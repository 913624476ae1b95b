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
"""Giving tensors other shapes, and joining them."""

import itertools
from collections.abc import Sequence

from tvm import relax, te, tirx

from . import scalars
from .builder import Builder
from .scalars import Int
from .values import as_tensor, axis_index, conform, dims, dtype_of


def reshape(
    bb: Builder, x: relax.Expr, shape: Sequence[Int], *, zero_copies: bool = False
) -> relax.Expr:
    """Reshape; one size may be -1. With ``zero_copies``, 0 means the input's size on that axis.

    A size that is read from a tensor's contents may turn out to be -1 or 0 in that sense. One
    that is computed from dims must mean itself, or the run stops with an error.
    """
    x = as_tensor(bb, x)
    old = dims(bb, x)
    message = f"cannot reshape {old} to {list(shape)}"
    new = [scalars.simplify(size) for size in shape]
    if zero_copies:
        new[: len(old)] = [_copy_zero(bb, *pair, message) for pair in zip(new, old)]
    unknown = [
        scalars.equal(size, -1) if scalars.is_static(size) or _is_data(bb, size) else False
        for size in new
    ]
    unknown = [False if bb.proves(scalars.negate(flag)) else flag for flag in unknown]
    given = [scalars.select(flag, 1, size) for flag, size in zip(unknown, new)]
    bb.require(scalars.all_of(*(size >= 0 for size in given)), f"{message}: a size is negative")
    unknowns = sum(scalars.select(flag, 1, 0) for flag in unknown)
    bb.require(unknowns <= 1, f"{message}: more than one size is -1")
    given, unknowns = [_short(bb, size, old) for size in given], _short(bb, unknowns, old)

    have, want = _cancel(old, given)
    if all(scalars.same(flag, False) for flag in unknown):
        fits = scalars.equal(have, want)
        if not bb.proves(fits):  # a cancelled factor may be zero
            fits = scalars.equal(scalars.product(old), scalars.product(given))
    else:
        divides = scalars.all_of(want > 0, scalars.equal(scalars.floormod(have, want), 0))
        fits = scalars.select(unknowns > 0, divides, scalars.equal(have, want))
        if not bb.proves(fits):
            fits = scalars.any_of(fits, _is_empty_either_way(old, given, want, unknowns))
    bb.require(fits, message)
    rest = scalars.floordiv(have, want)
    sizes = [
        _short(bb, scalars.select(flag, rest, size), old) for flag, size in zip(unknown, given)
    ]
    return _resized(bb, x, sizes)


def _is_empty_either_way(old: list[Int], given: list[Int], want: Int, unknowns: Int) -> Int:
    """Whether a size that both shapes share is zero, which makes any other sizes fit."""
    return scalars.all_of(
        scalars.equal(scalars.product(old), 0),
        scalars.equal(scalars.product(given), 0),
        scalars.any_of(want > 0, scalars.equal(unknowns, 0)),
    )


def _is_data(bb: Builder, size: Int) -> bool:
    return not bb.data_variables.isdisjoint(scalars.variables(size))


def _short(bb: Builder, size: Int, old: list[Int]) -> Int:
    """Sizes that are read from a tensor are selects, whose products are very slow to compile."""
    # Under a new name, a dim that is kept would no longer match the tensors that share it.
    if any(scalars.same(size, dim) for dim in old):
        return size
    return bb.named_size(size) if _is_data(bb, size) else bb.size(size)


def _copy_zero(bb: Builder, size: Int, old: Int, message: str) -> Int:
    if scalars.same(size, old) or bb.proves(scalars.not_equal(size, 0)):
        return size
    if scalars.is_static(size) or (_is_data(bb, size) and not bb.proves(size >= 0)):
        return scalars.select(scalars.equal(size, 0), old, size)
    # A select here would make every later shape a different one from the dims it came from.
    unchanged = scalars.any_of(scalars.not_equal(size, 0), scalars.equal(old, 0))
    bb.require(unchanged, f"{message}: a computed size is 0, which stands for another size")
    return size


def _factors(sizes: Sequence[Int]) -> list[Int]:
    pending, found = list(sizes), []
    while pending:
        size = scalars.unwrap(pending.pop())
        if isinstance(size, tirx.Mul):
            pending += [size.a, size.b]
        else:
            found.append(size)
    return found[::-1]


def _cancel(old: Sequence[Int], new: Sequence[Int]) -> tuple[Int, Int]:
    """The products of two shapes, without the symbolic factors that they share."""
    left, right = _factors(old), []
    for factor in _factors(new):
        twin = next((i for i, other in enumerate(left) if scalars.same(other, factor)), None)
        if twin is None or (scalars.is_static(factor) and factor != 0):
            right.append(factor)
        else:
            del left[twin]
    return scalars.product(left), scalars.product(right)


def regrouped(bb: Builder, x: relax.Expr, shape: Sequence[Int]) -> relax.Expr:
    """Reshape to sizes that fit by construction, however hard that is to prove."""
    sizes = [bb.named_size(n) if isinstance(n, tirx.Select) else bb.size(n) for n in shape]
    return _resized(bb, x, sizes)


def _resized(bb: Builder, x: relax.Expr, sizes: list[Int]) -> relax.Expr:
    if any(scalars.same(size, 0) for size in sizes):  # Relax would copy the input's size there.
        return bb.emit(relax.op.zeros(relax.ShapeExpr(sizes), dtype_of(as_tensor(bb, x))))
    return bb.emit(relax.op.reshape(x, relax.ShapeExpr(sizes)))


def flattened(bb: Builder, x: relax.Expr) -> relax.Expr:
    """The tensor as a vector."""
    shape = dims(bb, x)
    return as_tensor(bb, x) if len(shape) == 1 else reshape(bb, x, [scalars.product(shape)])


def permuted(bb: Builder, x: relax.Expr, order: Sequence[int]) -> relax.Expr:
    """The tensor with its axes in an order that may be their own."""
    is_same = list(order) == list(range(len(dims(bb, x))))
    return as_tensor(bb, x if is_same else relax.op.permute_dims(x, list(order)))


def moved_axis(bb: Builder, x: relax.Expr, source: int, target: int) -> relax.Expr:
    """The tensor with one axis in another place."""
    ndim = len(dims(bb, x))
    order = list(range(ndim))
    order.insert(axis_index(target, ndim), order.pop(axis_index(source, ndim)))
    return permuted(bb, x, order)


def squeeze(bb: Builder, x: relax.Expr, axes: Sequence[int] | None = None) -> relax.Expr:
    """Drop the given axes, which must have size 1, or else every axis of size 1.

    The rank is fixed at import, so without ``axes`` a symbolic size of 1 is an error.
    """
    x = as_tensor(bb, x)
    shape = dims(bb, x)
    if axes is None and not scalars.is_static(*shape):
        axes = [axis for axis, size in enumerate(shape) if bb.proves(scalars.equal(size, 1))]
        kept = [scalars.not_equal(size, 1) for axis, size in enumerate(shape) if axis not in axes]
        bb.require(scalars.all_of(*kept), "a size of 1 would change the rank of a squeeze")
    if axes is None:
        return bb.emit(relax.op.squeeze(x))
    if not axes:
        return x
    for axis in axes:
        shape[axis_index(axis, len(shape))] = 1
    x = conform(bb, x, shape, f"cannot squeeze the axes {list(axes)}")
    return bb.emit(relax.op.squeeze(x, list(axes)))


def _agreed_shape(bb: Builder, tensors: Sequence[relax.Expr]) -> list[Int]:
    """For each axis the most telling of the tensors' sizes: a constant, or else the first."""
    shapes = [dims(bb, x) for x in tensors]
    if len({len(shape) for shape in shapes}) != 1:
        raise ValueError(f"cannot join tensors of the shapes {shapes}")
    return [next(filter(scalars.is_static, sizes), sizes[0]) for sizes in zip(*shapes)]


def concat(bb: Builder, tensors: Sequence[relax.Expr], axis: int = 0) -> relax.Expr:
    """Join tensors along an axis. Their other sizes must agree."""
    tensors = [as_tensor(bb, x) for x in tensors]
    shape = _agreed_shape(bb, tensors)
    position = axis_index(axis, len(shape))
    parts = []
    for x in tensors:
        shape[position] = dims(bb, x)[position]
        parts.append(conform(bb, x, shape, "cannot concatenate"))
    filled = [x for x in parts if not scalars.same(dims(bb, x)[position], 0)]
    return bb.emit(relax.op.concat(filled, axis)) if filled else parts[0]


def stack(bb: Builder, tensors: Sequence[relax.Expr], axis: int = 0) -> relax.Expr:
    """Join tensors of one shape along a new axis."""
    tensors = [as_tensor(bb, x) for x in tensors]
    shape = _agreed_shape(bb, tensors)
    parts = [conform(bb, x, shape, "cannot stack") for x in tensors]
    axis_index(axis, len(shape) + 1)
    return bb.emit(relax.op.stack(parts, axis))


def tile(bb: Builder, x: relax.Expr, repeats: Sequence[Int]) -> relax.Expr:
    """NumPy's ``tile``: the shape and the counts are aligned at their ends."""
    x = as_tensor(bb, x)
    bb.require(scalars.all_of(*(count >= 0 for count in repeats)), "a repeat count is negative")
    pairs = itertools.zip_longest(dims(bb, x)[::-1], repeats[::-1], fillvalue=1)
    sizes = [bb.size(size * count) for size, count in pairs][::-1]
    if not repeats:
        return x
    if scalars.is_static(*repeats) and not any(scalars.same(size, 0) for size in sizes):
        return bb.emit(relax.op.tile(x, list(repeats)))
    return bb.emit_te(_tile, x, sizes, primfunc_name_hint="tile")


def _tile(x: te.Tensor, sizes: list[Int]) -> te.Tensor:
    def element(*index: Int) -> Int:
        own = index[len(sizes) - len(x.shape) :]
        return x(*(i % tirx.max(size, 1) for i, size in zip(own, x.shape)))

    return te.compute(sizes, element, name="tile")
