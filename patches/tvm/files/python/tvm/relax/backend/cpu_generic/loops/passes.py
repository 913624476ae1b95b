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
"""Emits the code that computes some columns of one row, and stores them."""

from collections.abc import Callable, Mapping, Sequence

from tvm import ir, tirx
from tvm.relax.frontend.lowering import scalars

from .. import elementwise
from ..builder import Array, Int, KernelBuilder, broadcast, divide_up, first_lanes, int64
from ..fusion.reducers import Reducer
from ..graph import substitute
from .cell import Buffer, Load, Map, Node, Place, Reduction, Scalar, Store, ancestors


class RowPass:
    """One row at one step.

    Parameters
    ----------
    k : KernelBuilder
        Where to emit code.

    memory : Callable
        Returns a tensor's elements or a buffer's row, for reading or else for writing.

    position : Mapping[Var, Expr]
        The step's number, and the position in the batch.

    stored, sources : Mapping[Node, Place]
        The values that need no computing, and the source of each reduction.
    """

    def __init__(
        self,
        k: KernelBuilder,
        memory: Callable[..., Array],
        position: Mapping[ir.Var, ir.Expr],
        stored: Mapping[Node, Place],
        sources: Mapping[Node, Place],
    ) -> None:
        self._k, self._memory, self._position = k, memory, position
        self._stored, self._sources = stored, sources
        self._lanes = k.machine.lanes()

    def emit(self, stores: Sequence[Store], begin: ir.Expr, end: ir.Expr) -> None:
        """Emit stores of one width, for a range of vectors."""
        k, width = self._k, stores[0].width
        nodes = self._needed([store.value for store in stores])
        values: dict[Node, ir.Expr] = {}
        for node in nodes:
            if scalars.same(node.width, 1):
                values[node] = self._value(node, values, int64(0), 1)
        if scalars.same(width, 1):
            with k.when(begin < end):
                for store in stores:
                    k.store(self._array(store.place, write=True), 0, values[store.value])
            return
        with k.loop(begin, end, "vector") as vector:
            column = k.let(vector * self._lanes)
            for node in nodes:
                if node not in values:
                    values[node] = self._value(node, values, column, width)
            for store in stores:
                self._store(store, k.let(broadcast(values[store.value], self._lanes)), column)

    def _needed(self, nodes: list[Node]) -> list[Node]:
        def is_leaf(node: Node) -> bool:
            return node in self._stored or isinstance(node, Reduction)

        leaves = [node for node in ancestors(nodes) if is_leaf(node)]
        inner = list(ancestors(nodes, leaves))
        used = {*nodes, *(operand for node in inner for operand in node.operands)}
        return [leaf for leaf in leaves if leaf in used] + inner

    def _array(self, place: Place, write: bool = False) -> Array:
        return self._memory(place.memory, write).at(substitute(place.offset, self._position))

    def _value(
        self, node: Node, values: dict[Node, ir.Expr], column: ir.Expr, width: Int
    ) -> ir.Expr:
        if node in self._stored:
            return self._load(self._stored[node], column, width)
        if isinstance(node, Load):
            return self._load(node.place, column, width)
        if isinstance(node, Scalar):
            return self._k.let(substitute(node.value, self._position))
        if isinstance(node, Map):
            return elementwise.apply(self._k, node.call, [values[x] for x in node.inputs])
        assert isinstance(node, Reduction)
        return self._reduce(node)

    def _load(self, place: Place, column: ir.Expr, width: Int) -> ir.Expr:
        k, array, lanes = self._k, self._array(place), self._lanes
        if scalars.same(width, 1):
            return k.load(array, 0)
        if isinstance(place.memory, Buffer):
            return k.load(array, column * place.spacing, lanes)
        if not scalars.same(place.stride, 1):
            gathered = k.scratch(lanes, array.dtype, "gathered")
            k.store(gathered, 0, elementwise.literal(0, array.dtype, lanes))
            with k.loop(tirx.min(width - column, lanes), name="lane") as lane:
                k.store(gathered, lane, k.load(array, (column + lane) * self._stride(place)))
            return k.load(gathered, 0, lanes)
        if self._is_whole(width):
            return k.load(array, column, lanes)
        inside = k.let(first_lanes(width - column, lanes))
        loaded = k.load(array, column, lanes, mask=inside)
        return k.let(tirx.Select(inside, loaded, elementwise.literal(0, array.dtype, lanes)))

    def _store(self, store: Store, value: ir.Expr, column: ir.Expr) -> None:
        k, place, width, lanes = self._k, store.place, store.width, self._lanes
        array = self._array(place, write=True)
        # The end of a buffer is padded.
        is_last = isinstance(place.memory, Buffer) and scalars.same(
            scalars.simplify(place.offset + width), place.memory.size
        )
        if not scalars.same(place.stride, 1):
            scattered = k.scratch(lanes, array.dtype, "scattered")
            k.store(scattered, 0, value)
            with k.loop(tirx.min(width - column, lanes), name="lane") as lane:
                k.store(array, (column + lane) * self._stride(place), k.load(scattered, lane))
        elif is_last or self._is_whole(width):
            k.store(array, column, value)
        else:
            with k.when(column + lanes <= width):
                k.store(array, column, value)
            with k.otherwise():
                k.store(array, column, value, count=width - column)

    def _stride(self, place: Place) -> Int:
        return substitute(place.stride, self._position)

    def _is_whole(self, width: Int) -> bool:
        return scalars.is_static(width) and width % self._lanes == 0

    def _reduce(self, node: Reduction) -> ir.Expr:
        k, lanes = self._k, self._lanes
        source, reducer = self._array(self._sources[node]), Reducer(k, node.kind, node.dtype, lanes)
        with k.loop(divide_up(node.depth, lanes), name="vector") as vector:
            terms = k.load(source, vector * lanes, lanes)
            if not self._is_whole(node.depth):
                inside = first_lanes(node.depth - vector * lanes, lanes)
                terms = tirx.Select(inside, terms, broadcast(reducer.identity, lanes))
            reducer.add(terms)
        return reducer.result(node.depth, across_lanes=True)
