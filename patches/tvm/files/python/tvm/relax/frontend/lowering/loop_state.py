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
"""What a loop assumes about each value of its state.

Tracing starts from the boldest guess, that nothing changes. Each trace of the body either
confirms a guess or replaces it with a weaker one, until all hold.
"""

from dataclasses import dataclass, field, replace

from tvm import ir, relax

from . import scalars, tensor_list
from .branch import Value, identical, outer_shape
from .builder import Builder
from .scalars import Int
from .subgraph import Subgraph
from .tensor_list import Blank, Shape, Slots, TensorList, Watched, Write
from .trip_count import linear_in
from .values import constant, dims, dtype_of, from_scalars, known_scalars


@dataclass
class Carried:
    """A guess about one value. This base class guesses that a tensor never changes."""

    bb: Builder
    initial: Value
    #: The parameters of the step that carry the value, and the symbols that their types define.
    params: list[ir.Var] = field(default_factory=list, init=False)
    symbols: list[ir.Var] = field(default_factory=list, init=False)

    def enter(self, step: ir.Var) -> Value:
        """Emit the value that the body sees."""
        return self.initial

    def revise(self, subgraph: Subgraph, following: Value) -> "Carried":
        """This guess if the body's result confirms it, or else a weaker one."""
        bb, initial = self.bb, self.initial
        if identical(initial, following):
            return self
        assert not isinstance(initial, TensorList) and not isinstance(following, TensorList)
        before = constant(bb, initial)
        after = None if before is None else constant(bb, following)
        if (
            before is not None
            and after is not None
            and after.shape == before.shape
            and after.tobytes() == before.tobytes()
        ):
            return self
        start, second = _counter_value(bb, initial), _counter_value(bb, following)
        if start is not None and second is not None and initial.ty.ndim == following.ty.ndim:
            stride = scalars.simplify(second - start)
            if scalars.is_static(stride):
                return Counter(bb, initial, start, int(stride))
        return Changing(bb, initial, tuple(dims(bb, initial))).revise(subgraph, following)

    def initial_leaves(self) -> list[relax.Expr]:
        """Emit the first values of ``params``."""
        return []

    def next_leaves(self, following: Value) -> list[relax.Expr]:
        """Emit the next values of ``params``."""
        return []

    def final(self, steps: Int, leaves: list[relax.Expr]) -> Value:
        """Emit the value after the loop."""
        return self.initial


def _counter_value(bb: Builder, tensor: relax.Expr) -> Int | None:
    shape = dims(bb, tensor)
    if dtype_of(tensor) not in ("int32", "int64") or not all(scalars.same(d, 1) for d in shape):
        return None
    known = known_scalars(bb, tensor)
    return None if known is None else known[0]


@dataclass
class Counter(Carried):
    """An integer that changes by a constant at each step."""

    start: Int
    stride: int

    def enter(self, step: Int) -> Value:
        assert not isinstance(self.initial, TensorList)
        value = self.start + self.stride * step
        for _ in range(self.initial.ty.ndim):
            value = [value]
        return from_scalars(self.bb, value, dtype_of(self.initial))

    def revise(self, subgraph: Subgraph, following: Value) -> Carried:
        value = _counter_value(self.bb, following)
        expected = self.start + self.stride * (subgraph.params[0] + 1)
        if value is not None and scalars.same(scalars.simplify(value - expected), 0):
            return self
        shape = tuple(dims(self.bb, self.initial))
        return Changing(self.bb, self.initial, shape).revise(subgraph, following)

    def final(self, steps: Int, leaves: list[relax.Expr]) -> Value:
        return self.enter(steps)


@dataclass
class Changing(Carried):
    """A tensor that keeps the dims in ``shape``."""

    shape: tuple[Int | None, ...]

    def __post_init__(self) -> None:
        fresh = self.bb.fresh_sizes(sum(dim is None for dim in self.shape))
        self.symbols = list(fresh)
        sizes = [fresh.pop() if dim is None else dim for dim in self.shape]
        self.params = [relax.Var("state", relax.TensorType(sizes, dtype_of(self.initial)))]

    def enter(self, step: ir.Var) -> Value:
        return self.params[0]

    def revise(self, subgraph: Subgraph, following: Value) -> Carried:
        sizes = dims(self.bb, following)
        if len(sizes) != len(self.shape):
            raise ValueError(
                f"a loop changes its state from rank {len(self.shape)} to {len(sizes)}"
            )
        shape = tuple(
            dim if dim is not None and self.bb.proves(scalars.equal(dim, size)) else None
            for dim, size in zip(self.shape, sizes)
        )
        return self if _same_shape(shape, self.shape) else replace(self, shape=shape)

    def initial_leaves(self) -> list[relax.Expr]:
        return [self.initial]

    def next_leaves(self, following: Value) -> list[relax.Expr]:
        return [following]

    def final(self, steps: Int, leaves: list[relax.Expr]) -> Value:
        return leaves[0]


def _same_shape(a: Shape, b: Shape) -> bool:
    """For shapes of which one only lacks some dims of the other."""
    return (a and [d is None for d in a]) == (b and [d is None for d in b])


@dataclass
class WatchedList(Carried):
    """A list that the body either leaves alone, or writes once and never looks into.

    The write is not made in the loop. Its values become an output or a state, and are put in
    the list afterwards.
    """

    #: The write that the latest trace made, and how its index moves with the step.
    write: Write | None = None
    stride: int = 0
    first: Int = 0
    _view: TensorList = field(init=False)

    def __post_init__(self) -> None:
        self._view = replace(self.initial, storage=Watched(self.initial))

    def enter(self, step: ir.Var) -> Value:
        return self._view

    def revise(self, subgraph: Subgraph, following: Value) -> Carried:
        assert isinstance(self._view.storage, Watched)
        inspected = self._view.storage.inspected
        was_inspected = bool(inspected)
        inspected.clear()
        self.write = None
        if following is self._view or following is self.initial:
            return self
        storage = following.storage
        if (
            isinstance(storage, Watched)
            and storage.inspected is inspected
            and storage.pending is not None
            and not was_inspected
            and all(map(subgraph.is_outer, dims(self.bb, storage.pending.value)))
        ):
            self.write = storage.pending
            return self
        return self.weaken().revise(subgraph, following)

    def weaken(self) -> "SlotList":
        """The guess that holds for any list."""
        is_blank = isinstance(self.initial.storage, Blank)
        return SlotList(self.bb, self.initial, self.initial.shape, self.initial.length, is_blank)

    def can_defer(self, subgraph: Subgraph, is_counted: bool) -> bool:
        """Whether the write goes to consecutive places, or always to one that exists."""
        if self.write is None:
            return True
        index, length = self.write.index, self.initial.unwatched_length
        terms = (1, length) if index is None else linear_in(index, subgraph.params[0])
        if terms is None or not subgraph.is_outer(terms[1]):
            return False
        self.stride, self.first = terms
        if self.stride:
            return is_counted and abs(self.stride) == 1
        # With no step, zeros are written, which is what an unwritten element reads as.
        exists = scalars.all_of(self.first >= 0, self.first < length)
        return isinstance(self.initial.storage, Blank) and self.bb.proves(exists)

    def final(self, steps: Int, leaves: list[relax.Expr]) -> Value:
        if self.write is None:
            return self.initial
        if not self.stride:
            return tensor_list.write(self.bb, self.initial, self.first, leaves[0])
        lowest = self.first if self.stride > 0 else scalars.simplify(self.first - steps + 1)
        return tensor_list.write_rows(self.bb, self.initial, lowest, leaves[0], self.write.grow)


@dataclass
class SlotList(Carried):
    """A list that exists at run time. ``length`` is None if it changes."""

    shape: Shape
    length: Int | None
    #: Whether ``shape`` has yet to take in any element.
    is_blank: bool

    def __post_init__(self) -> None:
        self.params = [relax.Var("list", relax.AnyType())]
        if self.length is None:
            self.symbols = self.bb.fresh_sizes(1)
            self.params.append(relax.Var("length", relax.ShapeType(self.symbols)))

    def _list(self, leaves: list[relax.Expr]) -> TensorList:
        length = leaves[1].ty.values[0] if self.length is None else self.length
        return replace(
            self.initial, shape=self.shape, storage=Slots(leaves[0]), unwatched_length=length
        )

    def enter(self, step: ir.Var) -> Value:
        return self._list(self.params)

    def revise(self, subgraph: Subgraph, following: Value) -> Carried:
        shape = outer_shape(subgraph, following.shape)
        if not self.is_blank:
            shape = tensor_list.common_shape(self.shape, shape)
        keeps_length = self.length is None or scalars.same(self.length, following.unwatched_length)
        if keeps_length and _same_shape(shape, self.shape):
            return self
        length = self.length if keeps_length else None
        return replace(self, shape=shape, length=length, is_blank=False)

    def initial_leaves(self) -> list[relax.Expr]:
        return self.next_leaves(self.initial)

    def next_leaves(self, following: Value) -> list[relax.Expr]:
        array = tensor_list.to_slots(self.bb, following)
        return [array, relax.ShapeExpr([following.length])][: len(self.params)]

    def final(self, steps: Int, leaves: list[relax.Expr]) -> Value:
        return self._list(leaves)
