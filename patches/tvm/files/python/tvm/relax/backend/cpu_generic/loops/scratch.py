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

        # The signals are with the data, so that LLVM sees that a meeting can change the data.
        ends: dict[str, Int] = {"float32": MOST_THREADS * SIGNAL_SIZE * crews}
        starts = {}
        for buffer in buffers:
            starts[buffer] = k.let(ends.get(buffer.dtype, 0))
            ends[buffer.dtype] = starts[buffer] + self.slots * self._slot_size(buffer)
        arenas = {dtype: k.scratch(size, dtype, "arena") for dtype, size in ends.items()}
        self._buffers = {buffer: arenas[buffer.dtype].at(starts[buffer]) for buffer in buffers}
        self.signals = arenas["float32"]
        if crews:
            clear_signals(k, self.signals)

    def _slot_size(self, buffer: Buffer) -> Int:
        copies = {State: 2, HoistedBuffer: self.block}.get(type(buffer), 1)
        return copies * pitch(buffer)

    def rows(self, buffer: Buffer, slot: ir.Expr) -> Array:
        """Return a buffer's rows from a slot on. A slot has one for each copy of the buffer."""
        return self._buffers[buffer].at(slot * self._slot_size(buffer))
