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
"""Convolution of a tile with fewer multiplications: the real FFT, and Toom-Cook (Winograd).

Both map the weights and a patch of the input to some points, multiply them point by point, and
map the products to the tile. Only the products are repeated for every pair of channels.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from .linear_maps import Term, inputs, transposed

_Map: TypeAlias = Callable[[Sequence[Term]], list[Term]]

# With zero, infinity and their negatives, these points round several times less than 1 and 2.
_TOOM_POINTS = (2 / 3, 3 / 2)
_TOOM_SIZE = 2 * len(_TOOM_POINTS) + 2
_LARGEST_FFT = 128


@dataclass(frozen=True, eq=False)
class Algorithm:
    """Three linear maps on row-major tiles.

    Parameters
    ----------
    taps : int
        The number of weights for each pair of channels.

    patch, tile : tuple[int, ...]
        The shapes of the input's patch and of the result's tile.

    from_patch, from_weights, to_tile : list[Term]
        The maps.

    error : float
        The largest rounding error, as a share of the root mean square of a tile.
    """

    taps: int
    patch: tuple[int, ...]
    tile: tuple[int, ...]
    from_patch: list[Term]
    from_weights: list[Term]
    to_tile: list[Term]
    error: float

    @property
    def points(self) -> int:
        """The number of multiplications for each pair of channels."""
        return len(self.from_weights)


@dataclass(frozen=True)
class _Scheme:
    """A product of polynomials with `size` coefficients, by evaluation and interpolation.

    A convolution layer is its transpose, so `from_patch` is the transposed interpolation.
    """

    size: int
    evaluate: _Map
    from_patch: _Map


@functools.cache
def algorithm_for(taps: tuple[int, ...]) -> Algorithm | None:
    """Return an algorithm for a window with these taps on each axis, if there is one."""
    long_axes = sum(count > 1 for count in taps)
    if long_axes == 1 and 3 < max(taps) <= _LARGEST_FFT * 3 // 4:
        size = min(1 << (2 * max(taps)).bit_length(), _LARGEST_FFT)
        scheme, error = _Scheme(size, functools.partial(_fft_points, size), _fft_from_patch), 2e-6
    elif 1 <= long_axes <= 2 and max(taps) < _TOOM_SIZE:
        scheme, error = _Scheme(_TOOM_SIZE, _toom_points, _toom_from_patch), 1e-5
    else:
        return None
    schemes = [scheme if count > 1 else _Scheme(1, list, list) for count in taps]
    patch = tuple(scheme.size for scheme in schemes)
    tile = tuple(size - count + 1 for size, count in zip(patch, taps))

    evaluations = [scheme.evaluate for scheme in schemes]
    from_patch = _along_axes([scheme.from_patch for scheme in schemes], patch)
    from_weights = _along_axes(evaluations, taps)
    # The last map, which runs least often, applies the factors of all three.
    products = [
        product * x.scale * w.scale
        for product, x, w in zip(inputs(len(from_patch)), from_patch, from_weights)
    ]
    to_tile = transposed(_along_axes(evaluations, tile), math.prod(tile), products)
    return Algorithm(
        math.prod(taps), patch, tile, _unscaled(from_patch), _unscaled(from_weights), to_tile, error
    )


def _along_axes(maps: list[_Map], shape: tuple[int, ...]) -> list[Term]:
    terms = np.array(inputs(math.prod(shape)), object).reshape(shape)
    for axis, function in enumerate(maps):
        terms = np.apply_along_axis(function, axis, terms)
    return list(terms.flat)


def _unscaled(terms: list[Term]) -> list[Term]:
    return [Term(1.0, term.node) for term in terms]


def _real_fft(values: list[Term]) -> list[tuple[Term, Term]]:
    """Return the real and imaginary parts of the frequencies from 0 to half the length."""
    half = len(values) // 2
    if not half:
        return [(values[0], Term())]
    spectrum = {}
    for index, (even, odd) in enumerate(zip(_real_fft(values[::2]), _real_fft(values[1::2]))):
        cos, sin = math.cos(math.pi * index / half), math.sin(math.pi * index / half)
        real, imaginary = odd[0] * cos + odd[1] * sin, odd[1] * cos - odd[0] * sin
        spectrum[half - index] = even[0] - real, imaginary - even[1]
        spectrum[index] = even[0] + real, even[1] + imaginary
    return [spectrum[index] for index in range(half + 1)]


def _fft_points(size: int, values: Sequence[Term]) -> list[Term]:
    """A complex product takes three real ones: of the real parts, the imaginary, and their sums."""
    first, *middle, last = _real_fft([*values, *[Term()] * (size - len(values))])
    return [first[0], last[0], *(x for re, im in middle for x in (re, im, re + im))]


def _fft_from_patch(values: Sequence[Term]) -> list[Term]:
    first, *middle, last = _real_fft([value * (2 / len(values)) for value in values])
    pairs = (x for re, im in middle for x in (re - im, -re - im, im))
    return [first[0] * 0.5, last[0] * 0.5, *pairs]


def _toom_matrix(size: int) -> np.ndarray:
    points = [0, *(sign * point for point in _TOOM_POINTS for sign in (1, -1))]
    return np.vstack([np.vander(points, size, increasing=True), np.eye(size)[-1]])


def _toom_points(values: Sequence[Term]) -> list[Term]:
    return _apply_paired(_toom_matrix(len(values)), values)


def _toom_from_patch(values: Sequence[Term]) -> list[Term]:
    return _apply_paired(np.linalg.inv(_toom_matrix(len(values))).T, values)


def _apply_paired(matrix: np.ndarray, values: Sequence[Term]) -> list[Term]:
    """The rows for a point and for its negative differ only in the sign of the odd columns."""

    def dot(row: np.ndarray, part: slice = slice(None)) -> Term:
        return sum((x * float(factor) for x, factor in zip(values[part], row[part])), Term())

    halves = [(dot(row, np.s_[::2]), dot(row, np.s_[1::2])) for row in matrix[1:-1:2]]
    pairs = (x for even, odd in halves for x in (even + odd, even - odd))
    return [dot(matrix[0]), *pairs, dot(matrix[-1])]
