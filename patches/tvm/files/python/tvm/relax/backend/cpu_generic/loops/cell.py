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
"""A loop as the compiler sees it: what one step computes for one row of the batch.

Rows never meet, so any thread can take any of them through all the steps. Each value is a
vector of some number of columns. One that has a single column is repeated to fit the others.
"""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import tvm_ffi

from tvm import ir, relax

from ..builder import Int, int64


class Unsupported(Exception):
    """The loop is no cell, so it stays on the VM."""


@dataclass(frozen=True, eq=False)
class Result:
    """A tensor that the loop writes."""

    ty: relax.TensorType


@dataclass(frozen=True, eq=False)
class Buffer:
    """Scratch memory with `size` elements for each row."""

    dtype: str
    size: Int


@dataclass(frozen=True, eq=False)
class State(Buffer):
    """A buffer whose loads see what the step before has stored."""


@dataclass(frozen=True, eq=False)
class HoistedBuffer(Buffer):
    """A buffer that is filled ahead of time, for a block of steps."""


Memory: TypeAlias = relax.Expr | Result | Buffer


@dataclass(frozen=True, eq=False)
class Place:
    """Column `c` is at ``offset + stride * c``, in a tensor or in a row of a buffer.

    With a `spacing`, that many vectors lie between the starts of two consecutive ones.
    """

    memory: Memory
    offset: Int = 0
    stride: Int = 1
    spacing: int = 1


@dataclass(frozen=True, eq=False)
class Node:
    """A value."""

    dtype: str
    width: Int

    @property
    def operands(self) -> tuple["Node", ...]:
        """The values that this one is computed from."""
        return ()


@dataclass(frozen=True, eq=False)
class Scalar(Node):
    """A literal, or an expression of the step's number and of sizes."""

    value: ir.Expr


@dataclass(frozen=True, eq=False)
class Load(Node):
    """Elements in memory."""

    place: Place


@dataclass(frozen=True, eq=False)
class Map(Node):
    """An elementwise operator. The inputs stand for the call's tensors."""

    call: ir.Call
    inputs: tuple[Node, ...]

    @property
    def operands(self) -> tuple[Node, ...]:
        return self.inputs


@dataclass(frozen=True, eq=False)
class Contraction(Node):
    """A value that needs all the `depth` columns of its source at once."""

    source: Node
    depth: Int

    @property
    def operands(self) -> tuple[Node, ...]:
        return (self.source,)


@dataclass(frozen=True, eq=False)
class Reduction(Contraction):
    """The "sum", "max" or "min" of the columns."""

    kind: str


@dataclass(frozen=True, eq=False)
class Product(Contraction):
    """The source times a matrix that never changes, whose rows are `row_stride` apart."""

    weights: Place
    row_stride: Int


@dataclass(frozen=True, eq=False)
class Store:
    """Writes `width` columns."""

    place: Place
    width: Int
    value: Node


@dataclass(eq=False)
class Cell:
    """A loop of `count` steps. Offsets and scalars may mention `step` and the axes of `batch`."""

    count: Int
    step: ir.Var
    #: The position along each axis of the batch, and the axis's size.
    batch: dict[ir.Var, Int]
    #: What happens before the first step, at each step, and after the last.
    entry: list[Store]
    body: list[Store]
    exit: list[Store]
    #: Conditions that must hold at every step, with their messages.
    checks: list[tuple[ir.Expr, str]]


def size_key(size: Int) -> Hashable:
    """Return what equal sizes share, for use in a dictionary."""
    return tvm_ffi.StructuralKey(int64(size))


def ancestors(nodes: Iterable[Node], known: Iterable[Node] = ()) -> Iterator[Node]:
    """Yield values after their operands, but none that is `known` or only those need."""
    seen, pending = set(known), list(nodes)[::-1]
    while pending:
        missing = [] if pending[-1] in seen else [x for x in pending[-1].operands if x not in seen]
        if missing:
            pending += missing[::-1]
        elif (node := pending.pop()) not in seen:
            seen.add(node)
            yield node
