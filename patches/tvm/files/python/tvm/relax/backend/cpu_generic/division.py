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
"""Divide the rows and the panels of a product among the threads."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from tvm import ir, tirx

from .builder import Int, KernelBuilder, divide_up, int64, static
from .tiling import divide, even_part


class Task(NamedTuple):
    """`count` rows of a batch from `first` on, by some panels. The rows before `last` follow."""

    batch: ir.Expr
    first: ir.Expr
    count: ir.Expr
    last: ir.Expr
    first_panel: ir.Expr
    end_panel: ir.Expr


@dataclass(frozen=True)
class Division:
    """How a product is divided among the threads.

    Parameters
    ----------
    batch, rows, panels : Int
        The size of the product.

    height, most_rows : Int
        A task has a multiple of `height` rows, or the last rows, and about `most_rows` at most.

    prefers_columns : Expr
        Whether the threads should take different panels if the rows make one task.
    """

    batch: Int
    rows: Int
    panels: Int
    height: int
    most_rows: Int
    prefers_columns: ir.Expr

    def run(
        self, k: KernelBuilder, work: Int, prepare: Callable[[ir.Expr], Callable[[Task], None]]
    ) -> None:
        """Emit the loops. ``prepare(most_rows)`` prepares a thread, and returns a task's body."""
        if static(self.rows) == 0:
            return
        tiles, panels = k.let(divide_up(self.rows, self.height)), k.let(self.panels)
        most_tiles = k.let(tirx.min(divide_up(self.most_rows, self.height), tiles))
        by_columns = tirx.all(tiles <= most_tiles, self.prefers_columns)
        shares = k.let(tirx.Select(by_columns, panels, tirx.min(panels, 1)))
        share_panels = k.let(tirx.Select(by_columns, int64(1), panels))

        def thread(begin: ir.Expr, end: ir.Expr) -> None:
            body = prepare(k.let(most_tiles * self.height))
            position = k.variable(begin)
            with k.repeat_while(lambda: position.get() < end):
                share, tile = divide(k, position.get(), tiles)
                batch, share = divide(k, share, shares)
                remaining = k.let(tirx.min(end - position.get(), tiles - tile))
                taken = k.let(even_part(remaining, most_tiles))
                position.set(position.get() + taken)
                first = k.let(tile * self.height, "first")
                count = k.let(tirx.min(taken * self.height, self.rows - first))
                last = k.let(tirx.min(first + remaining * self.height, self.rows))
                body(Task(batch, first, count, last, share, share + share_panels))

        k.parallel(self.batch * shares * tiles, work, thread)
