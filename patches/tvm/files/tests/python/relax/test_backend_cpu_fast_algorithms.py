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
"""The linear maps of the FFT and Toom-Cook convolutions."""

import functools

import numpy as np
import pytest

import tvm.testing
from tvm.relax.backend.cpu_generic.fast_algorithms import algorithm_for


def apply(terms, values):
    @functools.cache
    def value(node):
        if isinstance(node, int):
            return values.flat[node]
        return value(node.left) + node.ratio * value(node.right)

    return np.array([term.scale * value(term.node) for term in terms])


@pytest.mark.parametrize(
    "taps", [(2,), (3,), (4,), (7,), (8,), (1, 29), (96, 1), (3, 3), (5, 2), (3, 1, 4)]
)
def test_a_tile_is_exact_and_takes_fewer_multiplications(taps):
    algorithm, rng = algorithm_for(taps), np.random.default_rng(0)
    patch, weights = rng.standard_normal(algorithm.patch), rng.standard_normal(taps)
    products = apply(algorithm.from_patch, patch) * apply(algorithm.from_weights, weights)
    windows = np.lib.stride_tricks.sliding_window_view(patch, taps)
    expected = np.tensordot(windows, weights, len(taps))
    np.testing.assert_allclose(apply(algorithm.to_tile, products), expected.flat, atol=1e-10)
    assert algorithm.points < expected.size * weights.size


@pytest.mark.parametrize("taps", [(1,), (1, 1), (97,), (3, 7), (3, 3, 3)])
def test_windows_without_an_algorithm(taps):
    assert algorithm_for(taps) is None


if __name__ == "__main__":
    tvm.testing.main()
