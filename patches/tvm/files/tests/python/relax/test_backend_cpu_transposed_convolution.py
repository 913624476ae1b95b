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
"""The CPU pipeline's transposed convolutions."""

import numpy as np
import pytest

import tvm.testing
from tvm import relax
from tvm.relax.backend.cpu_generic.product_testing import Compiled, assert_close
from tvm.relax.backend.cpu_generic.testing import noise


def scatter(x, weight, strides, padding, output_padding, dilation, groups):
    """Add each tap's products to the positions that they reach."""
    (batch, _, *sizes), (_, outputs, *taps) = x.shape, weight.shape
    axes = zip(sizes, strides, taps, dilation, output_padding)
    whole = [(n - 1) * s + (t - 1) * d + 1 + more for n, s, t, d, more in axes]
    total = np.zeros((batch, groups, outputs, *whole))
    x, weight = x.reshape(batch, groups, -1, *sizes), weight.reshape(groups, -1, outputs, *taps)
    for tap in np.ndindex(*taps):
        reached = (
            slice(t * d, t * d + n * s, s) for t, d, n, s in zip(tap, dilation, sizes, strides)
        )
        total[(..., *reached)] += np.einsum("ngi...,gio->ngo...", x, weight[(..., *tap)])
    kept = (slice(a, n - b) for a, b, n in zip(padding, padding[len(taps) :], whole))
    return total.reshape(batch, groups * outputs, *whole)[(..., *kept)]


@pytest.mark.parametrize(
    "shape, strides, padding, output_padding, dilation, groups, is_constant",
    [
        ((6, 5, 8), [4], [2, 2], [0], [1], 1, True),
        ((6, 5, 3), [1], [1, 0], [0], [2], 1, True),
        ((6, 2, 4), [6], [0, 3], [5], [4], 3, False),
        ((4, 9, 3, 2), [2, 3], [1, 0, 1, 1], [1, 0], [1, 1], 2, True),
        ((3, 4, 2, 3, 1), [2, 2, 1], [0] * 6, [0] * 3, [1, 3, 1], 1, False),
    ],
)
def test_matches_the_definition(
    shape, strides, padding, output_padding, dilation, groups, is_constant
):
    weight, rank = noise(*shape), len(strides)
    attrs = strides, padding, output_padding, dilation, groups
    operator = getattr(relax.op.nn, f"conv{rank}d_transpose")
    run = Compiled(
        lambda bb, x, given: operator(x, relax.const(weight) if is_constant else given, *attrs),
        ["n", shape[0], *"dhw"[:rank]],
        list(shape),
    )
    assert "convolution" in run.steps()
    for batch, *sizes in [(1, 1, 1, 1), (2, 7, 5, 3)]:
        x = noise(batch, shape[0], *sizes[:rank])
        x[1:].flat[:1] = np.nan
        assert_close(run(x, weight), scatter(x, weight, *attrs))


if __name__ == "__main__":
    tvm.testing.main()
