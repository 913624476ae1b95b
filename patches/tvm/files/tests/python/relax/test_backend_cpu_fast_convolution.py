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
"""The CPU pipeline's FFT and Winograd convolutions."""

import numpy as np
import pytest

import tvm.testing
from tvm import relax
from tvm.relax.backend.cpu_generic.contraction import channels_last_convolution as conv
from tvm.relax.backend.cpu_generic.product_testing import (
    HOST,
    PLAIN,
    Compiled,
    assert_close,
    convolve,
)
from tvm.relax.backend.cpu_generic.testing import noise

CASES = {
    "long": ((19, 37, 40), {"dilation": [2], "padding": [18, 18]}, HOST),
    "long row": ((1, 7, 64, 33), {"padding": [0, 6, 0, 0]}, PLAIN),
    "square": ((3, 3, 70, 90), {"dilation": [1, 2], "padding": [1, 2, 1, 2]}, HOST),
}
SIZES = {
    1: [(0, 9), (1, 1), (1, 91), (1, 92), (1, 93), (2, 276), (3, 1000)],
    2: [(0, 9, 9), (1, 1, 1), (1, 8, 8), (3, 7, 15), (1, 9, 17), (1, 33, 41)],
}


@pytest.fixture(scope="module", params=CASES)
def layer(request):
    shape, attrs, target = CASES[request.param]
    weight, bias = noise(*shape) / np.float32(np.prod(shape[:-1]) ** 0.5), noise(shape[-1])
    run = Compiled(
        lambda bb, x: conv(x, relax.const(weight), **attrs) + relax.const(bias),
        ["n", *"hw"[: len(shape) - 2], shape[-2]],
        target=target,
    )
    assert run.steps() == ["fast_convolution"]
    inputs = [noise(*size, shape[-2]) for size in SIZES[len(shape) - 2]]
    return run, lambda x: convolve(x, weight, **attrs) + bias, inputs


def test_sizes(layer):
    run, reference, inputs = layer
    for x in inputs:
        assert_close(run(x), reference(x))


def test_a_large_input(layer):
    run, reference, inputs = layer
    assert_close(run(inputs[-1] * 1000), reference(inputs[-1] * 1000), atol=0.02)


@pytest.mark.parametrize("outlier", [np.nan, np.inf, -np.inf, 1e30, 1e6])
def test_an_outlier_reaches_only_its_windows(layer, outlier):
    run, reference, inputs = layer
    for place in (0, inputs[-1].size // 2, -1):
        x = inputs[-1].copy()
        x.flat[place] = outlier
        assert_close(run(x), reference(x))


def test_an_outlier_that_meets_only_zeros_changes_nothing():
    weight, x = noise(19, 37, 40) / np.float32(26), noise(1, 1000, 37)
    weight[0], x[0, 0] = 0, 1e6
    run = Compiled(lambda bb, x: conv(x, relax.const(weight)), ["n", "h", 37], target=HOST)
    assert_close(run(x), convolve(x, weight))


if __name__ == "__main__":
    tvm.testing.main()
