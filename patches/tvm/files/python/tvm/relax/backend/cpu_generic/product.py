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
from typing import Protocol, TypeAlias

from tvm import ir, tirx

from .builder import Array, Int, KernelBuilder, divide_up, int64, static
from .division import Division, Task
from .gemm import Block
from .panels import Matrix, PanelFormat
from .tiling import divide, each_vector, offset_of, quotient, unravel

# This many float32 elements stay in the second-level cache beside the other operand.
_CACHED_ELEMENTS = 64 * 1024

_SHORT_BLOCK = 24
_LONG_BLOCKS = 48, 256

#: Writes where a task's rows start, and returns the array that they are in.
Locate: TypeAlias = Callable[[Task, Array], Array]

Store: TypeAlias = Callable[[ir.Expr, ir.Expr, Int | None], None]


class Target(Protocol):
    """Where a product goes."""

    def write(self, row: ir.Expr) -> Store:
        """Return a function that stores ``(column, value, count)`` in a row."""

    def prefetch(self, row: ir.Expr, column: ir.Expr, width: int) -> None:
        """Start to fetch the memory that storing a part of a row will touch."""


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
    task: Task,
    shape: list[Int],
    strides: list[Int],
    origin: Int,
) -> None:
    """Write where a task's rows start, when all the rows form a grid of `shape`."""
    first, count, line = task.first, task.count, k.let(shape[-1])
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

    def open(
        self, k: KernelBuilder, keeps_all: bool = False
    ) -> Callable[[ir.Expr, ir.Expr], Array]:
        """Prepare a thread, and return a function that emits a panel of a batch.

        A panel is packed if need be. The thread keeps the last one, or the last of each place.
        """
        form, source = self.format, self.source
        if isinstance(source, Array):
            return lambda batch, panel: source.at(self.start(batch) + panel * form.size)
        slots = k.let(self.panels if keeps_all else 1)
        packed, held = k.scratch(slots * form.size), k.scratch(slots, "int64")
        with k.loop(slots) as slot:
            k.store(held, slot, int64(-1))

        def panel_of(batch: ir.Expr, panel: ir.Expr) -> Array:
            slot, (column, width, _) = panel if keeps_all else 0, self.place(k, panel)
            start = k.let(self.start(batch) + column * source.column_stride)
            target = packed.at(slot * form.size)
            with k.when(k.load(held, slot) != start):
                k.store(held, slot, start)
                form.emit_pack(k, replace(source, array=source.array.at(start)), width, target)
            return target

        return panel_of

    def store(
        self, k: KernelBuilder, sums: Array, column: ir.Expr, width: ir.Expr, store: Store
    ) -> None:
        """Store one row of a panel's sums."""
        lanes = min(self.format.width, k.machine.lanes())

        def vector(at: ir.Expr, rest: ir.Expr | None) -> None:
            store(column + at, k.load(sums, at, lanes), rest)

        each_vector(k, width, lanes, vector, whole=self.are_multiples_of(lanes))


def emit_product(k: KernelBuilder, rows: Rows, columns: Columns, target: Target) -> None:
    """Emit a product. The rows that `target` gets are numbered through all the batches."""
    form, panels = columns.format, k.let(columns.panels)

    def prepare(most_rows: ir.Expr) -> Callable[[Task], None]:
        run_starts, locate = rows.open(k, most_rows)
        starts, sums = k.scratch(most_rows, "int64"), k.scratch(most_rows * form.width)
        panel_of = columns.open(k)

        def multiply(task: Task) -> None:
            a, first = locate(task, starts), k.let(task.batch * rows.count + task.first)
            with k.loop(task.first_panel, task.end_panel, name="panel") as panel:
                column, width, shift = columns.place(k, panel)
                b = panel_of(task.batch, panel)
                # Another core may hold the result's cache lines, and takes long to give them up.
                with k.loop(task.count, name="row") as row:
                    target.prefetch(first + row, column, form.width)
                runs = run_starts, form.runs, form.depth
                k.call(form.subroutine, *Block(a.at(shift), starts, task.count, *runs, b, sums))
                with k.loop(task.count, name="row") as row:
                    part = sums.at(row * form.width)
                    columns.store(k, part, column, width, target.write(k.let(first + row)))

        return multiply

    # A long block fetches or packs the weights less often. A short one writes its result in order.
    weights = k.let(panels * form.size)
    cached_rows = quotient(_CACHED_ELEMENTS, tirx.max(int64(rows.fresh_elements), 1))
    most_rows = tirx.min(tirx.max(cached_rows, _LONG_BLOCKS[0]), _LONG_BLOCKS[1])
    if isinstance(columns.source, Array):
        most_rows = tirx.Select(weights > _CACHED_ELEMENTS, most_rows, int64(_SHORT_BLOCK))
    # The threads share out the larger operand, so that each reads only its part of it.
    prefers_columns = weights > rows.count * rows.fresh_elements
    work = rows.batch * (rows.count + 1) * panels * (divide_up(form.size, k.machine.lanes()) + 4)
    Division(rows.batch, rows.count, panels, form.height, most_rows, prefers_columns).run(
        k, work, prepare
    )
