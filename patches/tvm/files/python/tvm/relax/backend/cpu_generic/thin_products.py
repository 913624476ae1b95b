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
"""Micro-kernels for the products that would leave most of a GEMM tile idle."""

import functools
import itertools

from tvm import ir, tirx

from .builder import KernelBuilder, Subroutine, divide_up, first_lanes, lanes_of, shuffle
from .gemm import Block, declare
from .machine import Machine
from .tiling import each_vector, parts, zeros
from .vector_math import fma


@functools.cache
def dot_products(machine: Machine, columns: int) -> Subroutine:
    """Return the subroutine for a :class:`Block` with few columns, a power of two.

    Its vectors lie along the runs. `b` holds one column after the other, with each run padded to
    whole vectors. `c` is filled up to a whole vector.
    """
    k, lanes = KernelBuilder(machine), machine.lanes()
    block = declare(k, Block)
    padded_depth = k.let(divide_up(block.depth, lanes) * lanes)
    with k.when(block.rows > 0), parts(k, block.rows, lanes // columns) as (first, count):
        starts = [
            k.load(block.row_starts, first + tirx.min(row, count - 1))
            for row in range(lanes // columns)
        ]
        sums = [k.variable(zeros(lanes)) for _ in range(lanes)]
        with k.loop(block.runs, name="run") as run:
            a = block.a.at(k.load(block.run_starts, run))

            def step(at: ir.Expr, rest: ir.Expr | None) -> None:
                left = [k.load(a, start + at, lanes, rest) for start in starts]
                if rest is not None:
                    mask = k.let(first_lanes(rest, lanes))
                    left = [k.let(tirx.Select(mask, value, zeros(lanes))) for value in left]
                right = [
                    k.load(block.b, (column * block.runs + run) * padded_depth + at, lanes)
                    for column in range(columns)
                ]
                for total, pair in zip(sums, itertools.product(left, right)):
                    total.set(fma(*pair, total.get()))

            each_vector(k, block.depth, lanes, step)
        k.store(block.c, first * columns, _sum_each(k, [total.get() for total in sums]))
    return k.finish_subroutine(f"dot_products_{columns}")


def _sum_each(k: KernelBuilder, vectors: list[ir.Expr]) -> ir.Expr:
    """Return the sums of as many vectors as they have lanes, as one vector."""
    lanes = lanes_of(vectors[0])
    bit = 1
    while len(vectors) > 1:
        # The lanes without this bit go on with the first of a pair, the others with the second.
        own = [lane + (lanes if lane & bit else 0) for lane in range(lanes)]
        partner = [index ^ bit for index in own]
        vectors = [
            k.let(shuffle(pair, own) + shuffle(pair, partner))
            for pair in zip(vectors[::2], vectors[1::2])
        ]
        bit *= 2
    return vectors[0]


@functools.cache
def channel_products(machine: Machine, rows: int, vectors: int) -> Subroutine:
    """Return the subroutine for a :class:`Block` of a depthwise convolution.

    A run has one element for each column, and `b` one row for each run. `c` is filled up to a
    multiple of `rows`.
    """
    k, lanes = KernelBuilder(machine), machine.lanes()
    block = declare(k, Block)
    with k.when(block.rows > 0), parts(k, block.rows, rows) as (first, count):
        starts = [k.load(block.row_starts, first + tirx.min(row, count - 1)) for row in range(rows)]
        sums = [[k.variable(zeros(lanes)) for _ in range(vectors)] for _ in starts]
        with k.loop(block.runs, name="run") as run:
            a = block.a.at(k.load(block.run_starts, run))
            for v in range(vectors):
                weight = k.load(block.b, (run * vectors + v) * lanes, lanes)
                for start, totals in zip(starts, sums):
                    value = k.load(a, start + v * lanes, lanes)
                    totals[v].set(fma(value, weight, totals[v].get()))
        for row, v in itertools.product(range(rows), range(vectors)):
            k.store(block.c, ((first + row) * vectors + v) * lanes, sums[row][v].get())
    return k.finish_subroutine(f"channel_products_{vectors * lanes}")
