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
"""Cut ranges of integers into the parts that fit registers and caches."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from tvm import ir, tirx

from .builder import Int, KernelBuilder, broadcast, divide_up, int64, static


def quotient(count: Int, size: Int) -> ir.Expr:
    """Return how many whole parts of `size` there are in `count`."""
    # The code for an empty tensor never runs, but TIR refuses to build a division by zero.
    return int64(0) if static(size) == 0 else tirx.truncdiv(int64(count), int64(size))


def even_part(count: Int, most: Int) -> ir.Expr:
    """Return the size, from 1 to `most`, that cuts `count` into the fewest and evenest parts."""
    count = tirx.max(int64(count), 1)
    return divide_up(count, divide_up(count, most))


@contextmanager
def parts(k: KernelBuilder, count: Int, size: Int) -> Iterator[tuple[ir.Expr, ir.Expr]]:
    """Loop over the start and length of each part of a range. An empty range has one part."""
    with k.loop(tirx.max(divide_up(count, size), 1), name="part") as part:
        start = k.let(part * size, "start")
        yield start, k.let(tirx.min(count - start, size), "length")


def zeros(lanes: int) -> ir.Expr:
    """Return a float32 vector of zeros."""
    return broadcast(tirx.FloatImm("float32", 0.0), lanes)


def divide(k: KernelBuilder, index: Int, size: Int) -> tuple[ir.Expr, ir.Expr]:
    """Return the quotient and the remainder of an index that is not negative."""
    whole = k.let(quotient(index, size))
    return whole, k.let(index - whole * size)


def unravel(k: KernelBuilder, index: Int, shape: Sequence[Int]) -> list[ir.Expr]:
    """Return the coordinates of an element from its index in row-major order."""
    coordinates: list[ir.Expr] = []
    for size in reversed(shape[1:]):
        index, coordinate = divide(k, index, size)
        coordinates.insert(0, coordinate)
    return [int64(index), *coordinates] if shape else []


def strides_of(shape: Sequence[Int]) -> list[ir.Expr]:
    """Return the distance between neighbours along each axis, in row-major order."""
    return [int64(math.prod(shape[axis + 1 :])) for axis in range(len(shape))]


def offset_of(coordinates: Sequence[Int], strides: Sequence[Int]) -> ir.Expr:
    """Return where an element is."""
    return int64(sum(coordinate * stride for coordinate, stride in zip(coordinates, strides)))


def each_vector(
    k: KernelBuilder,
    size: Int,
    lanes: int,
    body: Callable[[ir.Expr, ir.Expr | None], None],
    whole: bool = False,
) -> None:
    """Emit `body` for the start of each vector of a range, and the count of a partial one.

    `whole` says that `size` is a multiple of `lanes`.
    """
    vectors, rest = divide(k, size, lanes)
    if static(vectors) != 0:
        with k.loop(vectors, name="vector") as vector:
            body(k.let(vector * lanes), None)
    if not whole and static(rest) != 0:
        with k.when(rest > 0):
            body(k.let(vectors * lanes), rest)
