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
"""Positions that are linear in the axes of a loop nest."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import tvm_ffi

from ..builder import Int
from ..graph import is_constant


@dataclass(frozen=True, eq=False)
class Affine:
    """``start + sum(step * position[axis])``. The start and the steps may be symbolic."""

    start: Int = 0
    steps: Mapping[int, Int] = field(default_factory=dict)

    @staticmethod
    def along(axis: int) -> "Affine":
        """Return the position on one axis."""
        return Affine(0, {axis: 1})

    def __add__(self, other: "Affine") -> "Affine":
        axes = {**self.steps, **other.steps}
        return Affine(self.start + other.start, {a: self.step(a) + other.step(a) for a in axes})

    def times(self, factor: Int) -> "Affine":
        """Return the position multiplied by a size."""
        return Affine(_times(self.start, factor), {a: s * factor for a, s in self.steps.items()})

    def step(self, axis: int) -> Int:
        """Return how far one step on an axis moves."""
        return self.steps.get(axis, 0)

    def at(self, position: Mapping[int, Int]) -> Int:
        """Evaluate. An axis that `position` lacks is at 0."""
        terms = (_times(position.get(axis, 0), step) for axis, step in self.steps.items())
        return sum(terms, self.start)

    def key(self) -> Hashable:
        """Return a value that equal positions share."""
        return _key(self.start), frozenset((a, _key(step)) for a, step in self.steps.items())


#: A position on each axis of a tensor.
Index: TypeAlias = Sequence[Affine]


def index_over(shape: Sequence[Int]) -> Index:
    """Return the index that gives each axis of a shape the nest's axis of the same number."""
    return [Affine() if is_constant(dim, 1) else Affine.along(a) for a, dim in enumerate(shape)]


def axes_of(index: Index) -> set[int]:
    """Return the nest's axes on which an index depends."""
    return {axis for position in index for axis in position.steps}


def offset_of(index: Index, shape: Sequence[Int]) -> Affine:
    """Return an element's place in row-major order."""
    offset = Affine()
    for position, dim in zip(index, shape):
        offset = offset.times(dim) + position
    return offset


def _times(value: Int, factor: Int) -> Int:
    return 0 if is_constant(value, 0) else value * factor


def _key(value: Int) -> Hashable:
    return value if isinstance(value, int) else tvm_ffi.StructuralKey(value)
