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
"""Chooses the loops of a nest, and the axis along which its vectors lie."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tvm import tirx

from ..builder import Int, KernelBuilder, divide_up, int64
from ..graph import is_constant, same_size
from .affine import Affine

# A static loop that is no longer is not shared among threads, so that it has no bounds to find.
_SHORT_LOOP = 32


@dataclass(frozen=True)
class Axes:
    """The axes that need a loop. Each dictionary maps them, outermost first, to their extents."""

    kept: dict[int, Int]
    reduced: dict[int, Int]

    @staticmethod
    def merged(extents: Sequence[Int], reduced: Sequence[int], offsets: Sequence[Affine]) -> "Axes":
        """Drop the axes of size 1, and each axis that all offsets treat as more of the next."""

        def merge(axes: Sequence[int]) -> dict[int, Int]:
            loops: dict[int, Int] = {}
            for axis in axes:
                extent, outer = extents[axis], next(reversed(loops), None)
                if is_constant(extent, 1):
                    continue
                if outer is not None and all(
                    same_size(offset.step(outer), offset.step(axis) * extent) for offset in offsets
                ):
                    extent = loops.pop(outer) * extent
                loops[axis] = extent
            return loops

        return Axes(merge([a for a in range(len(extents)) if a not in reduced]), merge(reduced))


def without(loops: Mapping[int, Int], *axes: int) -> dict[int, Int]:
    """Return all loops but some."""
    return {axis: extent for axis, extent in loops.items() if axis not in axes}


def blocks(extent: Int, size: int) -> Int:
    """Return how many blocks of `size` cover an extent."""
    return -(-extent // size) if isinstance(extent, int) else divide_up(extent, size)


@contextlib.contextmanager
def serial_loops(k: KernelBuilder, loops: Mapping[int, Int]) -> Iterator[dict[int, Int]]:
    """Nest some loops, and yield the position on each."""
    with contextlib.ExitStack() as stack:
        yield {axis: stack.enter_context(k.loop(extent)) for axis, extent in loops.items()}


def parallel_loops(
    k: KernelBuilder,
    loops: Mapping[int, Int],
    work: Int,
    prepare: Callable[[], Callable[[dict[int, Int]], None]],
) -> None:
    """Share the positions of some loops among the threads, if `work` is worth it.

    `prepare` emits what a thread does once, and returns what emits the code for one position.
    """
    *outer, last = loops or {-1: 1}
    inner = {}
    if outer and isinstance(loops[last], int) and loops[last] <= _SHORT_LOOP:
        inner, last = {last: loops[last]}, outer.pop()
    length = k.let(loops.get(last, 1))

    def task(begin: Int, end: Int) -> None:
        body = prepare()
        lines = (tirx.truncdiv(begin, length), divide_up(end, length)) if outer else (0, 1)
        with k.loop(*lines) as line:
            position, rest = {}, line
            for axis in reversed(outer[1:]):
                position[axis] = k.let(tirx.truncmod(rest, int64(loops[axis])))
                rest = k.let(tirx.truncdiv(rest, int64(loops[axis])))
            if outer:
                position[outer[0]] = rest
                begin, end = (
                    k.let(tirx.max(begin - line * length, 0)),
                    k.let(tirx.min(end - line * length, length)),
                )
            with k.loop(begin, end) as i, serial_loops(k, inner) as innermost:
                body({**position, last: i, **innermost})

    k.parallel(math.prod(without(loops, *inner).values()), work, task)
