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
"""Emits the loops that evaluate a group's terms and store the result."""

import math
from collections.abc import Callable
from dataclasses import replace

from tvm import DataType, ir, tirx

from .. import elementwise
from ..builder import Array, Int, broadcast, int64, lanes_of
from ..graph import element_type, is_constant
from ..kernel import Kernel
from . import access
from .access import Site
from .affine import Affine, offset_of
from .axes import Axes, blocks, parallel_loops, serial_loops, without
from .reducers import Reducer
from .terms import Apply, Load, Position, Reduce, Term

# A vector has room for this many rows of an axis that is no longer.
_SHORT_AXIS = 7
# A later pass over a row recomputes a value that costs less than to keep it.
_WORTH_KEEPING = 6

Values = dict[Term, ir.Expr]


class Nest:
    """The loops of one fused kernel.

    At each position on the kept axes, the nest makes one pass over the reduced axes for each
    reduction, and one more if the result has those axes too.

    Parameters
    ----------
    k : Kernel
        Where to emit the loops.

    result : Term
        What to store.

    extents, reduced : List[Int], List[int]
        The size of each axis, and the axes that the reductions go over.

    out, offset : Array, Affine
        Where to store the result.
    """

    def __init__(
        self,
        k: Kernel,
        result: Term,
        extents: list[Int],
        reduced: list[int],
        out: Array,
        offset: Affine,
    ) -> None:
        self._k, self._result, self._out, self._offset = k, result, out, offset
        self._terms = list(result.walk())
        self._offsets = {
            term: term.definition.offset
            for term in self._terms
            if isinstance(term.definition, Load | Position)
        }
        self._axes = Axes.merged(extents, reduced, [offset, *self._offsets.values()])
        self._extents = {**self._axes.kept, **self._axes.reduced}
        self._reductions = [term for term in self._terms if isinstance(term.definition, Reduce)]
        self._fills_rows = any(axis in offset.steps for axis in reduced)
        self._cost = _cost(self._terms)
        self._lanes = k.machine.lanes()
        self._axis = self._vector_axis()
        self._width = self._vector_width()
        self._kept_rows: dict[Term, Array] = {}

    def emit(self) -> None:
        """Emit the loops."""
        kept, axis = self._axes.kept, self._axis
        if any(is_constant(extent, 0) for extent in kept.values()):
            return
        row_axis, tile_axis = self._row_axis(), self._tile_axis()
        if row_axis is not None:
            sizes, body = {row_axis: self._lanes, axis: self._width}, self._emit_rows
        elif tile_axis is not None:
            sizes, body = {tile_axis: self._lanes, axis: self._lanes}, self._emit_tile
        elif axis in kept:
            sizes, body = {axis: self._width}, self._emit_vector
        else:
            sizes, body = {}, lambda position: self._emit_passes(Site(position))
        loops = {**without(kept, *sizes), **{a: blocks(kept[a], n) for a, n in sizes.items()}}

        def prepare() -> Callable[[dict[int, Int]], None]:
            self._allocate_kept_rows()
            return lambda at: body({a: self._k.let(i * sizes.get(a, 1)) for a, i in at.items()})

        elements = math.prod(self._extents.values())
        work = blocks(elements * (self._cost + 2), self._lanes)
        parallel_loops(self._k, loops, work, prepare)

    def _vector_axis(self) -> int:
        """The axis along which the result is stored or, failing that, most is read."""
        kept, reduced = self._axes.kept, self._axes.reduced
        leading = [self._offset] if self._fills_rows else list(self._offsets.values())
        if reduced:
            last = list(reduced)[-1]
            is_short = isinstance(reduced[last], int) and reduced[last] <= _SHORT_AXIS
            is_dense = any(is_constant(offset.step(last), 1) for offset in leading)
            if not kept or (is_dense and not is_short):
                return last
        return list(kept)[-1] if kept else -1

    def _vector_width(self) -> int:
        """Several registers at once hide the latency of a reduction."""
        extent = self._extents.get(self._axis, 1)
        most = 4 if self._reductions and self._cost < 16 else 1
        if not isinstance(extent, int):
            return self._lanes * (most if len(self._extents) == 1 else 1)
        if extent < self._lanes:
            return max(extent, 1)
        widths = [self._lanes * registers for registers in (4, 2, 1) if registers <= most]
        return next((n for n in widths if extent % n == 0 or extent > 16 * n), self._lanes)

    def _row_axis(self) -> int | None:
        """The axis whose steps share a vector, if the vector axis is too short to fill one."""
        kept = self._axes.kept
        if len(kept) < 2 or self._width > _SHORT_AXIS:
            return None
        if not is_constant(kept.get(self._axis, 0), self._width):
            return None
        axis = list(kept)[-2]
        is_dense = is_constant(self._offset.step(axis), self._width)
        is_short = isinstance(kept[axis], int) and kept[axis] < self._lanes
        return axis if is_dense and not is_short else None

    def _tile_axis(self) -> int | None:
        """The axis along which a tensor lies that the vectors would cut across."""
        if self._reductions or self._width != self._lanes:
            return None
        for axis, extent in without(self._axes.kept, self._axis).items():
            if self._transposed(axis) and not (isinstance(extent, int) and extent < self._lanes):
                return axis
        return None

    def _transposed(self, axis: int) -> list[tuple[Term, Load]]:
        def is_far(step: Int) -> bool:
            return not isinstance(step, int) or abs(step) > access.DENSE_STEP

        return [
            (term, load)
            for term in self._offsets
            if isinstance(load := term.definition, Load)
            and not load.operands
            and is_constant(load.offset.step(axis), 1)
            and is_far(load.offset.step(self._axis))
            and DataType(element_type(load.tensor)).bits >= 16
        ]

    def _emit_vector(self, position: dict[int, Int]) -> None:
        k, extent = self._k, self._extents[self._axis]
        site = Site(position, self._axis, self._width)
        with k.when(self._is_whole() or position[self._axis] + self._width <= extent):
            self._emit_passes(site)
        if not self._is_whole():
            with k.otherwise():
                self._emit_passes(replace(site, count=self._rest()))

    def _is_whole(self) -> bool:
        """Whether the vector axis is sure to end where a vector does."""
        return is_constant(self._extents[self._axis] % self._width, 0)

    def _rest(self) -> Int:
        """The number of lanes after the last whole vector."""
        extent = self._extents[self._axis]
        return (
            extent % self._width if isinstance(extent, int) else self._k.let(extent % self._width)
        )

    def _emit_rows(self, position: dict[int, Int]) -> None:
        k, axis = self._k, list(self._axes.kept)[-2]
        first, site = position[axis], Site(position, self._axis, self._width)
        with k.when(first + self._lanes <= self._extents[axis]):
            self._emit_passes(replace(site, row_axis=axis, rows=self._lanes))
        with k.otherwise(), k.loop(first, self._extents[axis]) as row:
            self._emit_passes(site.moved({axis: row}))

    def _emit_tile(self, position: dict[int, Int]) -> None:
        k, size, axis = self._k, self._lanes, self._tile_axis()
        assert axis is not None
        site, rows = Site(position, self._axis, size), self._extents[axis] - position[axis]
        columns = self._extents[self._axis] - position[self._axis]
        with k.when(tirx.all(rows >= size, columns >= size)):
            tiles = {}
            for term, load in self._transposed(axis):
                source = k.input(load.tensor).at(load.offset.at(position))
                tiles[term] = k.scratch(size * size, source.dtype, "tile")
                transpose = access.transposition(k.machine, source.dtype, size)
                k.call(transpose, source, load.offset.step(self._axis), tiles[term])
            with k.loop(size) as row:
                known = {term: k.load(tile, row * size, size) for term, tile in tiles.items()}
                self._store(site.moved({axis: position[axis] + row}), known)
        with k.otherwise(), k.loop(tirx.min(rows, size)) as row:
            with k.loop(tirx.min(columns, size)) as column:
                at = {axis: position[axis] + row, self._axis: position[self._axis] + column}
                self._store(Site({**position, **at}), {})

    def _emit_passes(self, site: Site) -> None:
        known: Values = {}
        filled: set[Term] = set()
        for term in self._reductions:
            known[term] = self._reduce(term, site, known, filled)
        if self._fills_rows:
            self._pass(site, self._result, known, filled, self._store)
        else:
            self._store(site, known)

    def _reduce(self, term: Term, site: Site, known: Values, filled: set[Term]) -> ir.Expr:
        reduction = term.definition
        assert isinstance(reduction, Reduce)
        (operand,), is_along = reduction.operands, self._axis in self._axes.reduced
        lanes = self._width if is_along else site.lanes
        reducer = Reducer(self._k, reduction.operator, term.dtype, lanes)

        def add(inner: Site, values: Values) -> None:
            value = elementwise.widen(self._value(operand, inner, values))
            reducer.add(inner.filled(value, reducer.identity) if is_along else value)

        self._pass(site, operand, known, filled, add)
        return reducer.result(math.prod(self._axes.reduced.values()), across_lanes=is_along)

    def _pass(
        self,
        site: Site,
        goal: Term,
        known: Values,
        filled: set[Term],
        use: Callable[[Site, Values], None],
    ) -> None:
        """Loop over the reduced axes. `filled` has the terms whose rows earlier passes kept."""
        k, reduced = self._k, self._axes.reduced
        rows = {t: self._kept_rows[t] for t in goal.walk(False) if t in self._kept_rows}
        place = offset_of([Affine.along(axis) for axis in reduced], list(reduced.values()))

        def step(inner: Site) -> None:
            start = place.at(inner.position) * site.lanes
            values = known | {t: k.load(rows[t], start, inner.lanes) for t in rows if t in filled}
            use(inner, values)
            for term, row in rows.items():
                if term in values and term not in filled:
                    k.store(row, start, broadcast(values[term], inner.lanes))

        with serial_loops(k, without(reduced, self._axis)) as position:
            if self._axis in reduced:
                self._along_vector_axis(site.moved(position), step)
            else:
                step(site.moved(position))
        filled.update(rows)

    def _along_vector_axis(self, row: Site, step: Callable[[Site], None]) -> None:
        k, axis, extent = self._k, self._axis, self._extents[self._axis]
        whole = Site(row.position, axis, self._width)
        with k.loop(extent // self._width) as vector:
            step(whole.moved({axis: k.let(vector * self._width)}))
        if not self._is_whole():
            rest = self._rest()
            with k.when(rest > 0):
                step(replace(whole, count=rest).moved({axis: k.let(extent - rest)}))

    def _allocate_kept_rows(self) -> None:
        """Make room for the costly terms that more than one pass needs."""
        goals = [term.definition.operands[0] for term in self._reductions]
        goals += [self._result] * self._fills_rows
        is_along = self._axis in self._axes.reduced
        lanes = 1 if is_along else self._width * (1 if self._row_axis() is None else self._lanes)
        size = math.prod(self._axes.reduced.values()) * lanes + self._width
        earlier: set[Term] = set()
        for goal in goals:
            pending = [goal]
            while pending:
                term = pending.pop()
                if not isinstance(term.definition, Apply) or term in self._kept_rows:
                    continue
                if term in earlier and _cost(list(term.walk(False))) >= _WORTH_KEEPING:
                    self._kept_rows[term] = self._k.scratch(size, term.dtype, "row")
                else:
                    pending += term.definition.operands
            earlier.update(goal.walk(False))

    def _store(self, site: Site, known: Values) -> None:
        value = self._value(self._result, site, known)
        access.store(self._k, self._out, self._offset, site, value)

    def _value(self, term: Term, site: Site, values: Values) -> ir.Expr:
        if term not in values:
            k, definition = self._k, term.definition
            operands = [self._value(operand, site, values) for operand in definition.operands]
            if isinstance(definition, Apply):
                values[term] = k.let(definition.function(k, operands))
            elif isinstance(definition, Load):
                values[term] = self._load(definition, operands, site)
            else:
                values[term] = k.let(site.offsets(self._offsets[term]))
        return values[term]

    def _load(self, load: Load, indices: list[ir.Expr], site: Site) -> ir.Expr:
        k, array = self._k, self._k.input(load.tensor)
        spread = []
        for index, stride in zip(indices, load.strides):
            distance = elementwise.cast(index, "int64") * broadcast(int64(stride), lanes_of(index))
            if lanes_of(index) == 1:
                array = array.at(distance)
            else:
                spread.append(site.filled(distance, int64(0)))
        if not spread:
            return access.load(k, array, load.offset, site)
        offsets = sum(spread, broadcast(site.offsets(load.offset), site.lanes))
        return k.load(array, k.let(offsets))


def _cost(terms: list[Term]) -> int:
    return sum(t.definition.cost if isinstance(t.definition, Apply) else 1 for t in terms)
