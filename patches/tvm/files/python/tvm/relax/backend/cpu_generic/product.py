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
"""The loops around a micro-kernel: threads, blocks of rows, and panels of columns.

A matrix product and a convolution differ only in where the rows of their left operand are.
"""

import abc
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from tvm import ir, tirx

from .builder import Array, Int, KernelBuilder, divide_up, int64, static
from .gemm import Block
from .panels import Matrix, PanelFormat
from .tiling import divide, each_vector, even_part, offset_of, quotient, unravel

#: This many float32 elements stay in the second-level cache beside the other operand.
CACHED_ELEMENTS = 64 * 1024

_SHORT_BLOCK = 48
_LONG_BLOCK = 256

#: ``locate(batch, first, count, last, starts)`` writes where `count` rows start, and returns the
#: array that they are in. The thread will go on to the rows before `last`.
Locate: TypeAlias = Callable[[ir.Expr, ir.Expr, ir.Expr, ir.Expr, Array], Array]

#: ``write(row)`` returns a function that stores ``(column, value, count)`` in that row.
Write: TypeAlias = Callable[[ir.Expr], Callable[[ir.Expr, ir.Expr, Int | None], None]]


class Rows(abc.ABC):
    """The left operand: `batch` matrices of `count` rows.

    Each further row brings about `fresh_elements` elements into the cache.
    """

    batch: Int
    count: Int
    fresh_elements: Int

    @abc.abstractmethod
    def open(self, k: KernelBuilder, most_rows: ir.Expr) -> tuple[Array, Locate]:
        """Prepare a thread for blocks of up to `most_rows` rows. Return where the runs start."""


def write_row_starts(
    k: KernelBuilder,
    starts: Array,
    first: ir.Expr,
    count: ir.Expr,
    shape: list[Int],
    strides: list[Int],
    origin: Int,
) -> None:
    """Write where `count` rows from `first` on start, when the rows form a grid of `shape`."""
    line = k.let(shape[-1])
    with k.loop(quotient(first, line), quotient(first + count - 1, line) + 1) as index:
        start = k.let(origin + offset_of(unravel(k, index, shape[:-1] or [1]), strides[:-1]))
        row = k.let(index * line - first)
        with k.loop(tirx.max(-row, 0), tirx.min(count - row, line), name="x") as x:
            k.store(starts, row + x, start + x * strides[-1])


@dataclass(frozen=True)
class Columns:
    """The right operand.

    Parameters
    ----------
    format : PanelFormat
        How it is multiplied.

    count : Int
        The number of columns.

    source : Array | Matrix
        The packed panels, or the matrix that is still to be packed.

    start : Callable[[Expr], Int]
        Emits where in `source` a batch starts.

    group_columns, group_depth : Int
        With a `group_depth`, each `group_columns` columns have panels of their own, and read the
        runs that many elements further on than the columns before them.
    """

    format: PanelFormat
    count: Int
    source: Array | Matrix
    start: Callable[[ir.Expr], Int] = lambda batch: 0
    group_columns: int = 0
    group_depth: int = 0

    @property
    def panels(self) -> ir.Expr:
        """The number of panels."""
        if not self.group_columns:
            return divide_up(self.count, self.format.width)
        per_group = divide_up(self.group_columns, self.format.width)
        return divide_up(self.count, self.group_columns) * per_group

    def place(self, k: KernelBuilder, panel: ir.Expr) -> tuple[ir.Expr, ir.Expr, Int]:
        """Return a panel's first column, its number of columns, and where it reads a run."""
        width, end, shift = self.format.width, self.count, 0
        first = panel * width
        if self.group_columns:
            group, panel = divide(k, panel, divide_up(self.group_columns, width))
            first, shift = group * self.group_columns + panel * width, group * self.group_depth
            end = tirx.min((group + 1) * self.group_columns, end)
        first = k.let(first, "column")
        if self.are_multiples_of(width):
            return first, int64(width), shift
        return first, k.let(tirx.min(end - first, width)), shift

    def are_multiples_of(self, size: int) -> bool:
        """Return whether `size` divides the number of columns of each panel."""
        counts = static(self.count), self.group_columns, self.format.width
        return all(count is not None and count % size == 0 for count in counts)


def emit_product(k: KernelBuilder, rows: Rows, columns: Columns, write: Write) -> None:
    """Emit a product. The rows that `write` gets are numbered through all the batches."""
    form = columns.format
    tiles, panels = k.let(divide_up(rows.count, form.height)), k.let(columns.panels)
    # A long block reads large weights fewer times, and a short one writes its result in order.
    are_weights_large = panels * form.size > CACHED_ELEMENTS
    cached_rows = quotient(CACHED_ELEMENTS, tirx.max(int64(rows.fresh_elements), 1))
    long_block = tirx.max(tirx.min(cached_rows, _LONG_BLOCK), _SHORT_BLOCK)
    most_rows = tirx.Select(are_weights_large, long_block, int64(_SHORT_BLOCK))
    most_tiles = k.let(divide_up(most_rows, form.height))
    # The threads share out the larger operand, so that each reads only its part of it.
    by_columns = tirx.all(
        tiles <= most_tiles, panels * form.size > rows.count * rows.fresh_elements
    )
    shares = k.let(tirx.Select(by_columns, panels, tirx.min(panels, 1)))
    share_panels = k.let(tirx.Select(by_columns, int64(1), panels))

    def multiply(begin: ir.Expr, end: ir.Expr) -> None:
        block_rows = k.let(tirx.min(most_tiles, tiles) * form.height)
        run_starts, locate = rows.open(k, block_rows)
        starts, sums = k.scratch(block_rows, "int64"), k.scratch(block_rows * form.width)
        panel_of = _open_panels(k, columns)
        position = k.variable(begin)
        with k.repeat_while(lambda: position.get() < end):
            share, tile = divide(k, position.get(), tiles)
            batch, share = divide(k, share, shares)
            remaining = k.let(tirx.min(end - position.get(), tiles - tile))
            taken = k.let(even_part(remaining, most_tiles))
            position.set(position.get() + taken)
            first = k.let(tile * form.height, "first")
            count = k.let(tirx.min(taken * form.height, rows.count - first))
            last = k.let(tirx.min(first + remaining * form.height, rows.count))
            a = locate(batch, first, count, last, starts)
            with k.loop(share, share + share_panels, name="panel") as panel:
                column, width, shift = columns.place(k, panel)
                b = panel_of(batch, panel, column, width)
                block = Block(
                    a.at(shift), starts, count, run_starts, form.runs, form.depth, b, sums
                )
                k.call(form.subroutine, *block)
                write_block(
                    k, columns, sums, batch * rows.count + first, count, column, width, write
                )

    steps = divide_up(form.size, k.machine.lanes()) + 4
    k.parallel(
        rows.batch * shares * tiles, rows.batch * (rows.count + 1) * panels * steps, multiply
    )


def write_block(
    k: KernelBuilder,
    columns: Columns,
    sums: Array,
    first: ir.Expr,
    count: ir.Expr,
    column: ir.Expr,
    width: ir.Expr,
    write: Write,
) -> None:
    """Store the sums of `count` rows from `first` on, and `width` columns from `column` on."""
    stride = columns.format.width
    lanes = min(stride, k.machine.lanes())
    with k.loop(count, name="row") as row:
        store = write(k.let(first + row))

        def vector(at: ir.Expr, rest: ir.Expr | None) -> None:
            store(column + at, k.load(sums, row * stride + at, lanes), rest)

        each_vector(k, width, lanes, vector, whole=columns.are_multiples_of(lanes))


def _open_panels(k: KernelBuilder, columns: Columns) -> Callable[..., Array]:
    """Prepare a thread, and return a function that emits a panel, packing it if need be."""
    form, source = columns.format, columns.source
    if isinstance(source, Array):
        return lambda batch, panel, *_: source.at(columns.start(batch) + panel * form.size)
    packed, held = k.scratch(form.size), k.variable(-1)

    def panel_of(batch: ir.Expr, panel: ir.Expr, column: ir.Expr, width: ir.Expr) -> Array:
        start = k.let(columns.start(batch) + column * source.column_stride)
        with k.when(held.get() != start):
            held.set(start)
            form.emit_pack(k, replace(source, array=source.array.at(start)), width, packed)
        return packed

    return panel_of
