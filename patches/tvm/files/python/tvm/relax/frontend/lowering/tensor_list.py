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
"""Lists of tensors: TensorFlow's TensorArrays and TensorLists, and ONNX's sequences.

A list is an immutable Python object that names the cheapest way to hold its elements. Most lists
are cut from a tensor or filled by a loop, and never exist at run time. Elements have one type and
one rank. An element that was never written reads as zeros.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from tvm import ir, relax

from . import reshaping, scalars, slicing, slots
from .builder import Builder
from .loop_form import repeat
from .scalars import Int
from .subgraph import Subgraph, after, define_recursive, unpack
from .values import as_tensor, conform, dims, dtype_of

Shape: TypeAlias = tuple[Int | None, ...] | None
"""What is known of a shape: nothing, or the rank and some of the dims."""

_MOST_ITEMS = 256


@dataclass(frozen=True, eq=False)
class Blank:
    """No element was written."""


@dataclass(frozen=True, eq=False)
class Items:
    """The length is constant, and each element is a tensor of its own or None."""

    tensors: tuple[relax.Expr | None, ...]


@dataclass(frozen=True, eq=False)
class Rows:
    """The elements are the rows of a tensor."""

    tensor: relax.Expr


@dataclass(frozen=True, eq=False)
class Slots:
    """The elements are in an array that exists at run time; see :mod:`.slots`."""

    array: relax.Expr


@dataclass(frozen=True, eq=False)
class Write:
    """A write that has not been made. No index means at the end."""

    index: Int | None
    value: relax.Expr
    grow: bool


@dataclass(eq=False)
class Watched:
    """Stands for ``base`` in a loop body, to find out whether the body only writes to it."""

    base: "TensorList"
    pending: Write | None = None
    #: The lists that the body has looked into. All that derive from one list share this.
    inspected: list["Watched"] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class TensorList:
    """A list of tensors.

    Attributes
    ----------
    dtype : str
        The type of the elements.

    declared : Shape
        What every element must be like.

    shape : Shape
        What every element is known to be like, which writes add to.

    unwatched_length : Int
        The length, for code whose use of it need not keep the list in a loop.
    """

    dtype: str
    declared: Shape
    shape: Shape
    storage: Blank | Items | Rows | Slots | Watched
    unwatched_length: Int

    @property
    def length(self) -> Int:
        """The number of elements."""
        if isinstance(self.storage, Watched):
            self.storage.inspected.append(self.storage)
            self.storage.base.length  # An enclosing loop may be watching too.
        return self.unwatched_length


def reserve(
    bb: Builder, length: Int, dtype: str, shape: Sequence[Int | None] | None = None
) -> TensorList:
    """A list of elements that have not been written."""
    bb.require(length >= 0, "the length of a list is negative")
    declared = None if shape is None else tuple(shape)
    return TensorList(dtype, declared, declared, Blank(), scalars.simplify(length))


def from_tensor(bb: Builder, x: relax.Expr) -> TensorList:
    """The list of a tensor's rows."""
    x = as_tensor(bb, x)
    if not dims(bb, x):
        raise ValueError("cannot make a list from the rows of a scalar")
    length, *shape = dims(bb, x)
    return TensorList(dtype_of(x), None, tuple(shape), Rows(x), length)


def from_items(bb: Builder, tensors: Sequence[relax.Expr], dtype: str | None = None) -> TensorList:
    """The list of the given tensors. An empty one needs ``dtype``."""
    tensors = [as_tensor(bb, x) for x in tensors]
    if not tensors and dtype is None:
        raise ValueError("an empty list needs an element type")
    result = reserve(bb, 0, dtype or dtype_of(tensors[0]))
    for x in tensors:
        _, shape = _admit(bb, result, x)
        result = replace(result, shape=shape, storage=Items(()))
    return (
        replace(result, storage=Items(tuple(tensors)), unwatched_length=len(tensors))
        if tensors
        else result
    )


def items(bb: Builder, source: TensorList) -> list[relax.Expr] | None:
    """The elements, if their number is constant."""
    length = source.length
    return [read(bb, source, i) for i in range(length)] if scalars.is_static(length) else None


def common_shape(a: Shape, b: Shape) -> Shape:
    """What two shapes agree on. One that is None is that of no element."""
    if a is None or b is None:
        return b if a is None else a
    if len(a) != len(b):
        raise ValueError(f"the elements of a list have the ranks {len(a)} and {len(b)}")
    return tuple(
        x if x is not None and y is not None and scalars.same(x, y) else None for x, y in zip(a, b)
    )


def settle(bb: Builder, source: TensorList) -> TensorList:
    """The list itself, for one that a loop is watching."""
    watched = source.storage
    if not isinstance(watched, Watched):
        return source
    watched.inspected.append(watched)
    base = settle(bb, watched.base)
    return apply(bb, base, watched.pending) if watched.pending else base


def to_slots(bb: Builder, source: TensorList) -> relax.Expr:
    """The elements as an array that exists at run time."""
    storage = settle(bb, source).storage
    if isinstance(storage, Slots):
        return storage.array
    array = slots.empty(bb)
    if isinstance(storage, Items):
        for index, x in enumerate(storage.tensors):
            array = array if x is None else slots.put(bb, array, index, slots.filled_slot(x))
    if isinstance(storage, Rows):
        array = _put_rows(bb, array, 0, storage.tensor)
    return array


def _put_rows(bb: Builder, array: relax.Expr, first: Int, rows: relax.Expr) -> relax.Expr:
    def put_row(step: Int, state: list[relax.Expr]) -> tuple[list[relax.Expr], list[relax.Expr]]:
        slot = slots.filled_slot(slicing.select(bb, rows, 0, step))
        return [slots.put(bb, state[0], first + step, slot)], []

    count = dims(bb, rows)[0]
    require_room(bb, first + count)
    return repeat(bb, count, [array], put_row)[0][0]


def require_room(bb: Builder, length: Int) -> None:
    """Require that a list of this length can exist at run time."""
    bb.require(length <= slots.CAPACITY, f"a list has more than {slots.CAPACITY} elements")


def _require_index(bb: Builder, index: Int, length: Int) -> None:
    inside = scalars.all_of(index >= 0, index < length)
    bb.require(inside, "an index is out of range for a list")


def _refine(known: Shape, hint: Sequence[Int | None] | None) -> Shape:
    if known is None or hint is None:
        return known if hint is None else tuple(hint)
    if len(known) != len(hint):
        raise ValueError(f"the elements of a list have rank {len(known)}, not {len(hint)}")
    return tuple(other if dim is None else dim for dim, other in zip(known, hint))


def _zeros(bb: Builder, shape: Sequence[Int | None], dtype: str) -> relax.Expr:
    return bb.emit(relax.op.zeros([0 if dim is None else dim for dim in shape], dtype))


def _element_shape(source: TensorList, hint: Sequence[Int | None] | None) -> tuple[Int | None, ...]:
    shape = _refine(source.shape, hint)
    if shape is None:
        raise ValueError("a list is read before anything tells the rank of its elements")
    return shape


def read(
    bb: Builder, source: TensorList, index: Int, shape: Sequence[Int | None] | None = None
) -> relax.Expr:
    """An element. ``shape`` tells what the list may not know about an unwritten one."""
    source = settle(bb, source)
    storage, index = source.storage, scalars.simplify(index)
    _require_index(bb, index, source.length)
    if isinstance(storage, Rows):
        return slicing.select(bb, storage.tensor, 0, index)
    wanted = _element_shape(source, shape)
    is_vague = any(dim is None for dim in wanted)
    if isinstance(storage, Blank) and not is_vague:
        return _zeros(bb, wanted, source.dtype)
    if isinstance(storage, Items) and scalars.is_static(index) and 0 <= index < source.length:
        if storage.tensors[index] is not None:
            return storage.tensors[index]
    array = to_slots(bb, source)

    def tensor_in(slot: relax.Expr, default: Sequence[Int | None], known: Shape) -> relax.Expr:
        vague = relax.TensorType(ndim=len(wanted), dtype=source.dtype)
        x = bb.emit(slots.content(slot, _zeros(bb, default, source.dtype), vague))
        sizes = [bb.fresh_sizes(1)[0] if d is None else d for d in known or [None] * len(wanted)]
        return bb.match_cast(x, relax.TensorType(sizes, source.dtype))

    if is_vague:
        # An unwritten element is shaped like one that was written.
        sample = tensor_in(slots.latest(bb, array), wanted, None)
        wanted = tuple(_refine(wanted, dims(bb, sample)) or ())
    return tensor_in(slots.get(bb, array, index), wanted, source.shape)


def _admit(bb: Builder, target: TensorList, x: relax.Expr) -> tuple[relax.Expr, Shape]:
    """Check a new element, and return it with the shape that the elements then have."""
    x = as_tensor(bb, x)
    if dtype_of(x) != target.dtype:
        raise ValueError(f"cannot put a {dtype_of(x)} tensor in a list of {target.dtype}")
    shape = _refine(target.declared, dims(bb, x)) or ()
    x = conform(bb, x, shape, "an element does not fit its list")
    return x, shape if isinstance(target.storage, Blank) else common_shape(target.shape, shape)


def write(
    bb: Builder, target: TensorList, index: Int, x: relax.Expr, grow: bool = False
) -> TensorList:
    """The list with another element at an index, which ``grow`` allows to be past the end."""
    return apply(bb, target, Write(scalars.simplify(index), x, grow))


def append(bb: Builder, target: TensorList, x: relax.Expr) -> TensorList:
    """The list with one more element at its end."""
    return apply(bb, target, Write(None, x, grow=True))


def apply(bb: Builder, target: TensorList, change: Write) -> TensorList:
    """The list after a write."""
    watched = target.storage
    if isinstance(watched, Watched) and watched.pending is None:
        x, shape = _admit(bb, replace(target, storage=watched.base.storage), change.value)
    else:
        target = settle(bb, target)
        x, shape = _admit(bb, target, change.value)
    index = target.unwatched_length if change.index is None else change.index
    length = (
        scalars.maximum(target.unwatched_length, index + 1)
        if change.grow
        else target.unwatched_length
    )
    storage = target.storage
    if isinstance(storage, Watched):
        storage = replace(storage, pending=replace(change, value=x))
        return replace(target, shape=shape, storage=storage, unwatched_length=length)
    _require_index(bb, index, length)
    tensors = _short_items(bb, target) if scalars.is_static(index, length) else None
    if tensors is not None and 0 <= index < length <= _MOST_ITEMS:
        tensors += [None] * (int(length) - len(tensors))
        tensors[index] = x
        return replace(target, shape=shape, storage=Items(tuple(tensors)), unwatched_length=length)
    require_room(bb, index + 1)
    array = slots.put(bb, to_slots(bb, target), index, slots.filled_slot(x))
    return replace(target, shape=shape, storage=Slots(array), unwatched_length=bb.size(length))


def _short_items(bb: Builder, source: TensorList) -> list[relax.Expr | None] | None:
    storage, length = source.storage, source.length
    if isinstance(storage, Items):
        return list(storage.tensors)
    if isinstance(storage, Blank) and scalars.is_static(length) and length <= _MOST_ITEMS:
        return [None] * length
    return None


def write_rows(
    bb: Builder, target: TensorList, first: Int, rows: relax.Expr, grow: bool = False
) -> TensorList:
    """The list with a tensor's rows as its elements from ``first`` on."""
    target = settle(bb, target)
    count, *shape = dims(bb, rows)
    shape = list(_refine(target.declared, shape) or ())
    rows = conform(bb, rows, [count, *shape], "an element does not fit its list")
    # With no row, nothing is written and `first` does not matter.
    first = first if scalars.same(first, 0) else scalars.select(count > 0, first, 0)
    end = scalars.simplify(first + count)
    length = scalars.maximum(target.length, end) if grow else target.length
    bb.require(scalars.all_of(first >= 0, end <= length), "an index is out of range for a list")
    if not isinstance(target.storage, Blank):
        array = _put_rows(bb, to_slots(bb, target), first, rows)
        common = common_shape(target.shape, tuple(shape))
        return replace(target, shape=common, storage=Slots(array), unwatched_length=length)
    front, back = (
        [] if bb.proves(size <= 0) else [_zeros(bb, [size, *shape], target.dtype)]
        for size in (first, scalars.simplify(length - end))
    )
    if front or back:
        rows = reshaping.concat(bb, [*front, rows, *back])
    rows = conform(bb, rows, [length, *shape], "a list has another length than its rows")
    return replace(target, shape=tuple(shape), storage=Rows(rows), unwatched_length=length)


def _rearrange(
    bb: Builder, source: TensorList, length: Int, count: Int, move: Callable[[Int], tuple[Int, Int]]
) -> TensorList:
    """A new list. ``move`` gives the old and the new index of each of ``count`` elements."""
    tensors = _short_items(bb, source)
    if (
        tensors is not None
        and scalars.is_static(length, count, *move(0))
        and 0 <= count <= len(tensors)
    ):
        moved: list[relax.Expr | None] = [None] * length
        for old, new in map(move, range(count)):
            moved[new] = tensors[old]
        return replace(source, storage=Items(tuple(moved)), unwatched_length=length)
    old_array = to_slots(bb, source)

    def copy(step: Int, state: list[relax.Expr]) -> tuple[list[relax.Expr], list[relax.Expr]]:
        old, new = move(step)
        return [slots.put(bb, state[0], new, slots.get(bb, old_array, old))], []

    (array,), _ = repeat(bb, count, [slots.empty(bb)], copy)
    return replace(source, storage=Slots(array), unwatched_length=length)


def insert(bb: Builder, target: TensorList, index: Int, x: relax.Expr) -> TensorList:
    """The list with one more element, in front of the one at ``index``."""
    target = settle(bb, target)
    length = target.length
    if bb.proves(scalars.equal(index, length)):
        return append(bb, target, x)
    _require_index(bb, index, length + 1)
    x, shape = _admit(bb, target, x)
    spread = _rearrange(
        bb, target, length + 1, length, lambda i: (i, scalars.select(i < index, i, i + 1))
    )
    return write(bb, replace(spread, shape=shape), index, x)


def erase(bb: Builder, target: TensorList, index: Int) -> TensorList:
    """The list without the element at ``index``."""
    target = settle(bb, target)
    _require_index(bb, index, target.length)
    length = scalars.maximum(target.length - 1, 0)
    if isinstance(target.storage, Slots) and bb.proves(scalars.equal(index + 1, target.length)):
        array = slots.put(bb, target.storage.array, length, slots.empty_slot())
        return replace(target, storage=Slots(array), unwatched_length=length)
    return _rearrange(
        bb, target, length, length, lambda i: (scalars.select(i < index, i, i + 1), i)
    )


def resize(bb: Builder, target: TensorList, length: Int) -> TensorList:
    """The list cut to a length, or extended by unwritten elements."""
    target = settle(bb, target)
    bb.require(length >= 0, "the length of a list is negative")
    storage, length = target.storage, scalars.simplify(length)
    if isinstance(storage, Blank) or (
        isinstance(storage, Slots) and bb.proves(length >= target.length)
    ):
        return replace(target, unwatched_length=length)
    if bb.proves(scalars.equal(length + 1, target.length)):
        return erase(bb, target, length)
    return _rearrange(bb, target, length, scalars.minimum(length, target.length), lambda i: (i, i))


def stack(bb: Builder, source: TensorList, shape: Sequence[Int | None] | None = None) -> relax.Expr:
    """The elements, which must have one shape, along a new first axis."""
    source = settle(bb, source)
    storage = source.storage
    if isinstance(storage, Rows):
        return storage.tensor
    if isinstance(storage, Blank) or scalars.same(source.length, 0):
        return _zeros(bb, [source.length, *_element_shape(source, shape)], source.dtype)
    if isinstance(storage, Items):
        return reshaping.stack(bb, [read(bb, source, i, shape) for i in range(source.length)])
    return repeat(bb, source.length, [], lambda i, _: ([], [read(bb, source, i, shape)]))[1][0]


def concat(bb: Builder, source: TensorList, axis: int = 0) -> relax.Expr:
    """The elements joined along an axis, in which alone they may differ."""
    source = settle(bb, source)
    shape = _element_shape(source, None)
    if not -len(shape) <= axis < len(shape):
        raise ValueError(f"axis {axis} is out of range for rank {len(shape)}")
    axis %= len(shape)
    if isinstance(source.storage, Items) and source.length:
        return reshaping.concat(bb, items(bb, source) or [], axis)
    if shape[axis] is None and isinstance(source.storage, Slots):
        return _concat_ragged(bb, source, shape, axis)
    stacked = stack(bb, source)
    count, *sizes = dims(bb, stacked)
    sizes[axis] *= count
    return reshaping.reshape(bb, reshaping.moved_axis(bb, stacked, 0, axis), sizes)


def _concat_ragged(
    bb: Builder, source: TensorList, shape: tuple[Int | None, ...], axis: int
) -> relax.Expr:
    vague = relax.TensorType(ndim=len(shape), dtype=source.dtype)
    joiner = Subgraph(bb, [relax.Var("front", vague), relax.Var("back", vague)])
    with joiner.open():
        joined = reshaping.concat(bb, [as_tensor(bb, half) for half in joiner.params], axis)
    join, _ = joiner.lift("join", joined)
    nothing = relax.op.zeros([d if isinstance(d, int) else 0 for d in shape], source.dtype)
    return as_tensor(bb, _by_halves(bb, source, vague, join, lambda element: element, nothing))


def to_container(bb: Builder, source: TensorList) -> relax.Expr:
    """The list as a function's result: a tuple if its length is constant, or else an ffi.List."""
    tensors = items(bb, source)
    if tensors is not None:
        return relax.Tuple(tensors)
    anything, zero = relax.AnyType(), scalars.to_expr(0)

    def new(*elements: relax.Expr) -> relax.Expr:
        return relax.call_pure_packed("ffi.List", *elements, ty_args=anything)

    def join(front: relax.Expr, back: relax.Expr) -> relax.Expr:
        whole = relax.Var("whole", anything)  # Nothing else sees it, so it may be changed.
        insert = slots.effect("ffi.ListReplaceSlice", whole, zero, zero, front)
        return after([relax.VarBinding(whole, back), insert], whole)

    return bb.emit(_by_halves(bb, source, anything, join, new, new()))


def _by_halves(
    bb: Builder,
    source: TensorList,
    ty: ir.Type,
    join: Callable[..., relax.Expr],
    single: Callable[[relax.Expr], relax.Expr],
    nothing: relax.Expr,
) -> relax.Expr:
    """Join the halves of a list, so that an element is copied a logarithmic number of times."""
    first, count = ir.Var("first", "int64"), ir.Var("count", "int64")
    reader = Subgraph(bb, [first])
    with reader.open():
        element = read(bb, source, first)
    fetch, captured = reader.lift("element", element)
    context = relax.Var("context", relax.AnyType())

    def body(itself: ir.GlobalVar) -> relax.Expr:
        half = count // 2
        halves = itself(first, half, context), itself(first + half, count - half, context)
        one = after(unpack(context, captured), single(fetch(*captured, first)))
        return relax.If(count > 1, join(*halves), relax.If(count > 0, one, nothing))

    pure = {"relax.force_pure": True}
    function = define_recursive(bb, "join_halves", [first, count, context], ty, body, pure)
    return function(scalars.to_expr(0), scalars.to_expr(source.length), relax.Tuple(captured))
