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
"""``softmax(q @ k) @ v`` for a block of queries at a time, whose scores stay in the cache."""

from collections.abc import Callable
from dataclasses import dataclass

from tvm import ir, tirx

from . import elementwise, vector_math
from .builder import Array, Int, broadcast, divide_up, first_lanes
from .contraction import apply_in_row
from .division import Division, Task
from .epilogue import Epilogue
from .fusion.reducers import Reducer
from .gemm import Block
from .kernel import Kernel
from .matrices import MatrixRows, Operand
from .product import Columns
from .tiling import divide, each_vector

_MOST_QUERIES = 48
# About how many vector operations the softmax takes for each vector.
_SOFTMAX_WORK = 30


@dataclass(frozen=True)
class Attention:
    """The parts of an attention.

    Parameters
    ----------
    queries, keys, values : MatrixRows, Columns, Columns
        The operands. The keys and the values are packed at run time.

    before, after : list[Epilogue]
        The elementwise operators on either side of the softmax, such as a scale and a mask.

    result : Operand
        Where the result goes, within `output`.
    """

    batch_shape: list[Int]
    queries: MatrixRows
    keys: Columns
    values: Columns
    before: list[Epilogue]
    after: list[Epilogue]
    result: Operand
    output: Array

    def emit(self, k: Kernel) -> None:
        """Emit the kernel's body."""
        queries, keys, values, lanes = self.queries, self.keys, self.values, k.machine.lanes()

        def prepare(most_rows: ir.Expr) -> Callable[[Task], None]:
            zero, locate = queries.open(k, most_rows)
            key_panel, value_panel = keys.open(k, keeps_all=True), values.open(k, keeps_all=True)
            stride = k.let(keys.panels * keys.format.width + lanes)
            starts, scores = k.scratch(most_rows, "int64"), k.scratch(most_rows * stride)
            sums_size = k.let(most_rows * keys.format.width)
            sums = k.scratch(tirx.max(keys.panels * sums_size, most_rows * values.format.width))

            def run(task: Task) -> None:
                rows = locate(task, starts), starts, task.count, zero, 1
                with k.loop(keys.panels, name="panel") as panel:
                    b, c = key_panel(task.batch, panel), sums.at(panel * sums_size)
                    k.call(keys.format.subroutine, *Block(*rows, keys.format.depth, b, c))
                self._softmax(k, task, sums, sums_size, scores, stride)
                with k.loop(task.count, name="row") as row:
                    k.store(starts, row, row * stride)
                with k.loop(values.panels, name="panel") as panel:
                    b = value_panel(task.batch, panel)
                    block = Block(scores, starts, task.count, zero, 1, keys.count, b, sums)
                    k.call(values.format.subroutine, *block)
                    self._write(k, task, panel, sums)

            return run

        products = keys.panels * keys.format.size + values.panels * values.format.size
        row_work = divide_up(products + keys.count * _SOFTMAX_WORK, lanes)
        height = keys.format.height
        division = Division(
            queries.batch, queries.count, 1, height, _MOST_QUERIES, tirx.convert(False)
        )
        division.run(k, queries.batch * (queries.count + 4) * row_work, prepare)

    def _softmax(
        self, k: Kernel, task: Task, sums: Array, sums_size: ir.Expr, scores: Array, stride: ir.Expr
    ) -> None:
        """Turn the panels of `sums` into rows of `scores`. Each step's rows overlap in the CPU."""
        lanes, width, count = k.machine.lanes(), self.keys.format.width, self.keys.count
        first = k.let(task.batch * self.queries.count + task.first)
        per_row = k.scratch(_MOST_QUERIES + self.keys.format.height)

        with k.loop(task.count, name="row") as row:
            apply, largest = (
                _chain(k, self.before, first + row),
                Reducer(k, "max", "float32", lanes),
            )

            def score(at: ir.Expr, rest: ir.Expr | None) -> None:
                panel, column = divide(k, at, width)
                value = apply(
                    at, k.load(sums, panel * sums_size + row * width + column, lanes), rest
                )
                if rest is not None:
                    lowest = broadcast(largest.identity, lanes)
                    value = k.let(tirx.Select(first_lanes(rest, lanes), value, lowest))
                largest.add(value)
                k.store(scores, row * stride + at, value)

            each_vector(k, count, lanes, score)
            k.store(per_row, row, largest.result(count, across_lanes=True))

        with k.loop(task.count, name="row") as row:
            shift, total = k.load(per_row, row), Reducer(k, "sum", "float32", lanes)
            with k.loop(divide_up(count, lanes), name="vector") as vector:
                offset = k.let(row * stride + vector * lanes)
                power = k.let(vector_math.exp(k, k.let(k.load(scores, offset, lanes) - shift)))
                total.add(power)
                k.store(scores, offset, power)
            k.store(per_row, row, elementwise.literal(1, "float32") / total.result(count, True))

        with k.loop(task.count, name="row") as row:
            apply, factor = _chain(k, self.after, first + row), k.load(per_row, row)

            def weigh(at: ir.Expr, rest: ir.Expr | None) -> None:
                value = k.let(k.load(scores, row * stride + at, lanes) * factor)
                k.store(scores, row * stride + at, apply(at, value, rest))

            each_vector(k, count, lanes, weigh)

    def _write(self, k: Kernel, task: Task, panel: ir.Expr, sums: Array) -> None:
        column, width, _ = self.values.place(k, panel)
        origin = self.result.batch_start(k, task.batch, self.batch_shape)
        with k.loop(task.count, name="row") as row:
            out = self.output.at(k.let(origin + (task.first + row) * self.result.strides[-2]))

            def store(at: ir.Expr, value: ir.Expr, count: Int | None) -> None:
                k.store(out, at, elementwise.cast(value, out.dtype), count)

            self.values.store(k, sums.at(row * self.values.format.width), column, width, store)


def _chain(
    k: Kernel, epilogues: list[Epilogue], row: ir.Expr
) -> Callable[[ir.Expr, ir.Expr, Int | None], ir.Expr]:
    steps = [apply_in_row(k, epilogue, k.let(row)) for epilogue in epilogues]

    def apply(column: ir.Expr, value: ir.Expr, count: Int | None) -> ir.Expr:
        for step in steps:
            value = step(column, value, count)
        return k.let(elementwise.cast(value, "float32"))

    return apply
