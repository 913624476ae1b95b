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
"""The matrix products of a cell: their packed weights, and the code that multiplies by them."""

import functools
import math

import numpy as np

from tvm import ir, tirx
from tvm.relax.frontend.lowering import scalars

from .. import elementwise, gemm
from ..builder import Array, KernelBuilder, Subroutine, divide_up, int64
from ..graph import constant
from ..kernel import Kernel
from ..machine import Machine
from .cell import Buffer, Node, Place, Product

CACHE_LINE = 64
#: The bytes of a matrix that a core can expect to keep in its first and its second cache.
FIRST_CACHE, SECOND_CACHE = 32 << 10, 640 << 10

_MOST_ROWS = 8
_PREFETCH_DISTANCE = 512
# This many sums at once hide the latency of a multiply-add.
_SUMS_IN_FLIGHT = 8


class Group:
    """Products of one source and one width, which are computed as one.

    Their columns are interleaved a vector at a time. So any range of the packed matrix gives the
    same columns of each product, such as all four gates of some of an LSTM's units.

    Parameters
    ----------
    machine : Machine
        The CPU.

    products : List[Product]
        The members.

    source : Place
        Where their source is.

    kind : Type[Buffer]
        The kind of buffer that takes the results.
    """

    def __init__(
        self, machine: Machine, products: list[Product], source: Place, kind: type[Buffer]
    ) -> None:
        self.products, self.source = products, source
        assert isinstance(source.memory, Buffer)
        self.source_buffer = source.memory
        self.depth, self.width = int(products[0].depth), int(products[0].width)
        lanes, count = machine.lanes(), len(products)
        self._vectors = -(-self.width // lanes)
        self.tile = _choose_tile(machine, self._vectors, count)
        self.panels = -(-self._vectors * count // self.tile.vectors)
        #: This many vectors of each product fill whole panels.
        self.granule = math.lcm(count, self.tile.vectors) // count
        self.target = kind("float32", self.panels * self.tile.width)
        self.places: dict[Node, Place] = {
            product: Place(self.target, position * lanes, spacing=count)
            for position, product in enumerate(products)
        }

    @property
    def work(self) -> int:
        """The number of vectors in the packed matrix."""
        return self.panels * self.tile.vectors * self.depth

    @functools.cached_property
    def constant(self) -> np.ndarray | None:
        """The packed matrix, if it is known now."""
        lanes = self.tile.lanes
        columns: np.ndarray = np.zeros(
            (self.depth, len(self.products), self._vectors * lanes), "float32"
        )
        for position, product in enumerate(self.products):
            place, strides = product.weights, (product.row_stride, product.weights.stride)
            if not (
                isinstance(place.memory, ir.GenericConst)
                and scalars.is_static(place.offset, *strides)
            ):
                return None
            elements = np.from_dlpack(place.memory.value).ravel()[place.offset :]
            columns[:, position, : self.width] = np.lib.stride_tricks.as_strided(
                elements, (self.depth, self.width), [n * elements.itemsize for n in strides]
            )
        interleaved = columns.reshape(self.depth, -1, self._vectors, lanes).swapaxes(1, 2)
        return gemm.pack(interleaved.reshape(self.depth, -1), self.tile.width)

    def weights(self, k: Kernel) -> Array:
        """Return the packed matrix. Unless that is a constant, emit the code that packs it."""
        if self.constant is not None:
            return k.input(constant(self.constant))
        tile, count = self.tile, len(self.products)
        packed = k.scratch(self.work * tile.lanes, name="packed")

        def pack_rows(begin: ir.Expr, end: ir.Expr) -> None:
            with k.loop(begin, end) as row, k.loop(self.panels * tile.vectors) as vector:
                panel_row = vector // tile.vectors * self.depth + row
                target = packed.at(panel_row * tile.width + vector % tile.vectors * tile.lanes)
                first = k.let(vector // count * tile.lanes)
                k.store(target, 0, elementwise.literal(0, "float32", tile.lanes))
                for position, product in enumerate(self.products):
                    place = product.weights
                    source = k.input(place.memory).at(place.offset + row * product.row_stride)
                    with (
                        k.when(tirx.EQ(vector % count, int64(position))),
                        k.loop(tirx.min(self.width - first, tile.lanes)) as lane,
                    ):
                        value = k.load(source, (first + lane) * place.stride)
                        k.store(target, lane, elementwise.cast(value, "float32"))

        k.parallel(self.depth, 4 * self.work, pack_rows)
        return packed

    def panel_at(self, vector: ir.Expr) -> ir.Expr:
        """Return the panel that starts at a multiple of the granule, or that ends the matrix."""
        return divide_up(vector * len(self.products), self.tile.vectors)


def _choose_tile(machine: Machine, vectors: int, count: int) -> gemm.Tile:
    """Prefer a wide tile, that leaves few lanes unused and lets threads share the columns."""

    def cost(width: int) -> float:
        padded = -(-vectors * count // width) * width
        granule = math.lcm(count, width) // count
        return padded * (1 + 0.5 / width) * (1 + 0.25 * (granule - 1) / vectors)

    width = min(range(1, 4 if machine.registers < 32 else 5), key=cost)
    rows = min((machine.registers - width - 1) // width, _MOST_ROWS)
    return gemm.Tile(rows, width, machine.lanes())


@functools.cache
def multiplier(
    machine: Machine,
    tile: gemm.Tile,
    depth: int,
    source_pitch: int,
    target_pitch: int,
    is_streamed: bool,
) -> Subroutine:
    """Return ``multiply(source, weights, target, rows, begin, end, backward)``.

    It computes the panels from `begin` to `end`. Taking them `backward` at every other step
    starts with those that are still in the cache. A matrix `is_streamed` if it outgrows that.
    """
    k = KernelBuilder(machine)
    source, weights, target = (k.pointer("float32", name) for name in ("a", "b", "c"))
    rows, begin, end, backward = (
        k.scalar(ir.Var(name, "int64")) for name in ("rows", "begin", "end", "backward")
    )

    def multiply_tile(height: int, row: ir.Expr, panel: ir.Expr) -> None:
        a, b = source.at(row * source_pitch), weights.at(panel * (depth * tile.width))

        def load_weights(step: ir.Expr, vector: int) -> ir.Expr:
            offset = step * tile.width + vector * tile.lanes
            if is_streamed and vector * machine.vector_bytes % CACHE_LINE == 0:
                k.prefetch(b, offset + _PREFETCH_DISTANCE, level=1)
            return k.load(b, offset, tile.lanes)

        sums = gemm.accumulate(
            k,
            height,
            tile.vectors,
            depth,
            lambda i, step: k.load(a, i * source_pitch + step),
            load_weights,
            chains=min(-(-_SUMS_IN_FLIGHT // (height * tile.vectors)), -(-depth // 4)),
        )
        for i, vectors in enumerate(sums):
            for v, total in enumerate(vectors):
                k.store(
                    target, (row + i) * target_pitch + panel * tile.width + v * tile.lanes, total
                )

    with k.loop(begin, end, "panel") as turn:
        panel = k.let(tirx.Select(backward > 0, begin + end - 1 - turn, turn))
        done = k.variable(0, "done")
        with k.repeat_while(lambda: done.get() < rows):
            row = done.get()
            left = k.let(rows - row)
            # Two tiles of middling height are faster than a full one and a sliver.
            height = tirx.Select(left < 2 * tile.rows, divide_up(left, 2), int64(tile.rows))
            height = k.let(tirx.Select(left <= tile.rows, left, height))
            for variant in range(1, tile.rows + 1):
                with k.when(tirx.EQ(height, int64(variant))):
                    multiply_tile(variant, row, panel)
            done.set(row + height)
    return k.finish_subroutine(f"loop_product_{depth}x{tile.width}")
