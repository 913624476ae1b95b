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
"""The memory of a cell's buffers. It does not grow with the batch or with the number of steps."""

from tvm import DataType, ir, tirx

from ..builder import Array, Int, KernelBuilder, divide_up, int64
from .cell import Buffer, HoistedBuffer, State
from .crew import MOST_THREADS, SIGNAL_SIZE, clear_signals

#: The number of float32 elements in a cache line.
LINE = 16

_USUAL_BYTES = 384 << 10
# Fewer rows would not be worth reading the matrix of a hoisted product for.
_LEAST_ROWS = 128
_LEAST_STEPS = 4
# A core's prefetcher runs past the end of its crew's memory, and would take the next crew's.
_GAP = 1024


def pitch(buffer: Buffer) -> Int:
    """Return the distance between a buffer's rows.

    A spare line lets a vector start at any column, and spreads rows over the cache's sets.
    """
    return (buffer.size + 2 * LINE - 1) // LINE * LINE


class Scratch:
    """Allocates an arena for each type, with a part for each buffer.

    Attributes
    ----------
    slots : Expr
        The number of rows of the batch that there is room for.

    block : Expr
        The number of steps that hoisted buffers have room for.

    signals : Array
        The signals of the first thread, if there can be `crews`.
    """

    def __init__(
        self, k: KernelBuilder, buffers: list[Buffer], rows: ir.Expr, count: ir.Expr, crews: bool
    ) -> None:
        def rows_that_fit(kind: type[Buffer]) -> ir.Expr:
            sizes = (pitch(b) * DataType(b.dtype).itemsize for b in buffers if isinstance(b, kind))
            return tirx.max(int64(_USUAL_BYTES) // sum(sizes, 1), _LEAST_ROWS)

        self.slots = k.let(tirx.max(tirx.min(rows, rows_that_fit(Buffer)), 1))
        longest = tirx.max(tirx.truncdiv(rows_that_fit(HoistedBuffer), self.slots), _LEAST_STEPS)
        steps = k.let(tirx.max(count, 1))
        self.block = k.let(divide_up(steps, k.let(divide_up(steps, k.let(longest)))))

        self._starts: dict[Buffer, Int] = {}
        self._slot_sizes: dict[str, Int] = {"float32": 0}
        for buffer in sorted(buffers, key=lambda buffer: isinstance(buffer, HoistedBuffer)):
            copies = {State: 2, HoistedBuffer: self.block}.get(type(buffer), 1)
            self._starts[buffer] = self._slot_sizes.get(buffer.dtype, 0)
            self._slot_sizes[buffer.dtype] = k.let(self._starts[buffer] + copies * pitch(buffer))
        gaps = _GAP * (tirx.min(self.slots, MOST_THREADS) - 1)
        # The signals are with the data, so that LLVM sees that a meeting can change the data.
        reserved = MOST_THREADS * SIGNAL_SIZE * crews
        self._arenas = {
            dtype: k.scratch(reserved + self.slots * size + gaps, dtype, "arena").at(reserved)
            for dtype, size in self._slot_sizes.items()
        }
        self.signals = self._arenas["float32"].at(-reserved)
        if crews:
            clear_signals(k, self.signals)

    def part(
        self, k: KernelBuilder, crew: ir.Expr, slot: ir.Expr, slots: ir.Expr
    ) -> dict[Buffer, Array]:
        """Return the buffers of a crew that has some slots. Each copy of a row is a row."""
        return {
            buffer: self._arenas[buffer.dtype].at(
                k.let(crew * _GAP + slot * self._slot_sizes[buffer.dtype] + slots * start)
            )
            for buffer, start in self._starts.items()
        }
