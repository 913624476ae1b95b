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
"""Finds the axes of a loop's tensors that are its batch, and describes the loop as a cell."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tvm import ir, relax
from tvm.relax.frontend.lowering import scalars

from ..builder import Int
from ..graph import element_type, same_size, shape_of
from .cell import Cell, Load, Place, Result, State, Store, Unsupported, ancestors
from .reader import Reader, StateReader
from .scope import Scope
from .views import Index, flatten, is_one

# The code for a tensor is repeated for each index of the axes that are neither rows nor columns.
_MOST_REPEATS = 8


@dataclass(frozen=True)
class Output:
    """A result of the loop that is used, and where each of its elements goes."""

    position: int
    result: Result
    offset: Callable[[Index], Int]


@dataclass(frozen=True)
class Loop:
    """A call of a loop. Its results are the final states, and then the stacked rows."""

    scope: Scope
    count: Int
    initial: Sequence[relax.Expr]
    backward: Sequence[bool]
    outputs: Sequence[Output]


def describe(loop: Loop) -> Cell:
    """Return a loop's cell, or raise `Unsupported`."""
    fields = loop.scope.definition(loop.scope.result)
    if not isinstance(fields, ir.Tuple):
        raise Unsupported("the step's results are unknown")
    tensors = [*loop.scope.states, *fields.fields]
    if not all(element_type(x) and isinstance(x.ty.shape, relax.ShapeExpr) for x in tensors):
        raise Unsupported("the state is more than tensors")
    if not loop.scope.is_outer([x.ty for x in tensors]):
        raise Unsupported("the shape of a result is known only in the step")
    if any(scalars.same(size, 0) for x in tensors for size in shape_of(x)):
        raise Unsupported("a tensor is empty")
    reasons = []
    for batch in _batches([shape_of(x) for x in tensors]):
        try:
            return _Description(loop, fields.fields, batch).cell()
        except Unsupported as error:
            reasons.append(error)
    raise reasons[0]


def _batches(shapes: list[list[Int]]) -> Iterator[list[Int]]:
    """Yield the sizes of the batch's axes for each way to see the largest tensor."""
    sizes = max(([n for n in shape if not is_one(n)] for shape in shapes), key=len)
    unknown = [size for size in sizes if not scalars.is_static(size)]
    tried: list[list[Int]] = []
    for batch in (sizes[:-1], unknown, sizes[:1], sizes[1:], []):
        if not any(len(batch) == len(b) and all(map(same_size, batch, b)) for b in tried):
            tried.append(batch)
            yield batch


class _Layout:
    """The axes of a tensor that are the batch. The others are flattened into its columns."""

    def __init__(
        self, shape: list[Int], batch: dict[ir.Var, Int], same: Callable[[Int, Int], bool]
    ) -> None:
        self.shape = shape
        self.rows: dict[int, ir.Var] = {}
        for row, size in batch.items():
            axes = (a for a, n in enumerate(shape) if a not in self.rows and same(n, size))
            self.rows.update(dict.fromkeys(itertools.islice(axes, 1), row))
        self.has_batch = len(self.rows) == len(batch)
        self.others = [a for a, n in enumerate(shape) if a not in self.rows and not is_one(n)]
        self.size = scalars.product(shape[axis] for axis in self.others)

    def column(self, index: Index) -> Int:
        """Return the position of an element in its row."""
        if not all(scalars.same(index[axis], row) for axis, row in self.rows.items()):
            raise Unsupported("the rows of the batch meet")
        return flatten([index[a] for a in self.others], [self.shape[a] for a in self.others])

    def ranges(self) -> Iterator[tuple[Int, Callable[[Int], Index]]]:
        """Yield the length of each run of columns, and the index of a column of that run."""
        counts = [self.shape[axis] for axis in self.others[:-1]]
        if not scalars.is_static(*counts) or math.prod(counts) > _MOST_REPEATS:
            raise Unsupported("a tensor has too many axes besides the batch")
        for outer in itertools.product(*map(range, counts)):

            def index(column: Int, outer: Index = outer) -> Index:
                positions = {**self.rows, **dict(zip(self.others, (*outer, column)))}
                return [positions.get(axis, 0) for axis in range(len(self.shape))]

            yield self.shape[self.others[-1]] if self.others else 1, index


class _Description:
    def __init__(self, loop: Loop, fields: Sequence[relax.Expr], sizes: list[Int]) -> None:
        self._loop, self._fields = loop, fields
        self._batch = {ir.Var("row", "int64"): size for size in sizes}
        states = loop.scope.states
        # Rows exist only if there is a step, but states even if there is none.
        self._layouts = [_Layout(shape_of(x), self._batch, same_size) for x in states] + [
            _Layout(shape_of(x), self._batch, loop.scope.is_same_size)
            for x in fields[len(states) :]
        ]
        self._states = [
            State(element_type(var), layout.size) for var, layout in zip(states, self._layouts)
        ]
        places: dict[ir.Var, StateReader] = {
            var: functools.partial(self._state_place, i) for i, var in enumerate(states)
        }
        self._reader = Reader(loop.scope, list(self._batch), places)

    def _state_place(self, position: int, index: Index) -> Place:
        return Place(self._states[position], self._layouts[position].column(index))

    def _stores(
        self, position: int, tensor: relax.Expr, place: Callable[[Index], Place]
    ) -> list[Store]:
        reader, stores = self._reader, []
        for width, index_of in self._layouts[position].ranges():

            def store(start: Int, count: Int, index_of: Callable[[Int], Index] = index_of) -> Store:
                index = index_of(reader.column + start)
                target = place(index)
                value = reader.read(tensor, index, count)
                return Store(reader.place(target.memory, target.offset), count, value)

            stores += reader.pieces(width, store)
        return stores

    def cell(self) -> Cell:
        loop, scope = self._loop, self._loop.scope
        cell = Cell(loop.count, scope.step, self._batch, [], [], [], scope.checks)
        for output in loop.outputs:
            position = output.position
            if not self._layouts[position].has_batch:
                raise Unsupported("a result lacks the batch")
            is_state = position < len(self._states)
            leading = []
            if not is_state:
                is_backward = loop.backward[position - len(self._states)]
                leading = [loop.count - 1 - scope.step if is_backward else scope.step]
            (cell.exit if is_state else cell.body).extend(
                self._stores(
                    position,
                    scope.states[position] if is_state else self._fields[position],
                    lambda index: Place(output.result, output.offset([*leading, *index])),
                )
            )
        self._add_states(cell)
        return cell

    def _add_states(self, cell: Cell) -> None:
        """Update the states that the results need."""
        waiting = dict(zip(self._states, itertools.count()))
        stores = [*cell.body, *cell.exit]
        while stores:
            nodes = ancestors(store.value for store in stores)
            loaded = [node.place.memory for node in nodes if isinstance(node, Load)]
            stores = []
            for position in [waiting.pop(memory) for memory in loaded if memory in waiting]:
                place = functools.partial(self._state_place, position)
                cell.entry += self._stores(position, self._loop.initial[position], place)
                stores += self._stores(position, self._fields[position], place)
            cell.body += stores
