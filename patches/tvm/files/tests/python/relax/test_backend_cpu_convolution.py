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
"""The CPU pipeline's channels-last convolutions."""

import numpy as np
import pytest

import tvm.testing
from tvm import relax
from tvm.relax import op
from tvm.relax.backend.cpu_generic.contraction import channels_last_convolution as conv
from tvm.relax.backend.cpu_generic.product_testing import (
    HOST,
    PLAIN,
    Compiled,
    assert_close,
    convolve,
)
from tvm.relax.backend.cpu_generic.testing import noise
from tvm.relax.frontend.lowering import windows

SIZES = {
    1: [(0, 9), (1, 1), (3, 2), (1, 47), (2, 49), (1, 3000)],
    2: [(0, 9, 9), (1, 1, 1), (9, 2, 3), (1, 7, 7), (2, 70, 41)],
    3: [(1, 1, 1, 1), (2, 5, 6, 7)],
}
CASES = {
    "dense": ((3, 3, 20, 70), {"strides": [1, 2], "padding": [1, 1, 1, 1]}),
    "pointwise": ((1, 1, 24, 33), {}),
    "strided pointwise": ((1, 1, 24, 16), {"strides": [2, 2]}),
    "few inputs": ((7, 7, 3, 16), {"strides": [2, 2], "padding": [3, 2, 3, 4]}),
    "few outputs": ((3, 11, 8, 6), {"strides": [1, 3], "padding": [1, 5, 1, 5]}),
    "one filter": ((50, 1, 1), {"strides": [2], "padding": [25, 24]}),
    "dilated": ((5, 30, 20), {"dilation": [3], "padding": [12, 0]}),
    "much padding": ((2, 1, 4, 16), {"strides": [3, 1], "padding": [7, 2, 9, 0]}),
    "grouped": ((3, 5, 60), {"groups": 3, "padding": [1, 1]}),
    "depthwise": ((3, 3, 1, 96), {"groups": 96, "strides": [2, 1], "padding": [1, 1, 1, 1]}),
    "odd depthwise": ((1, 1, 21), {"groups": 21}),
    "multiplier": ((3, 1, 12), {"groups": 6, "dilation": [2], "padding": [2, 2]}),
    "volume": ((2, 3, 2, 5, 18), {"strides": [1, 2, 1], "padding": [1, 1, 0, 0, 1, 1]}),
}


def check(name, target=HOST, is_constant=True):
    shape, attrs = CASES[name]
    weight, bias = noise(*shape), noise(shape[-1])
    channels, rank = shape[-2] * attrs.get("groups", 1), len(shape) - 2

    def body(bb, x, given):
        return conv(x, relax.const(weight) if is_constant else given, **attrs) + relax.const(bias)

    run = Compiled(body, ["n", *"dhw"[:rank], channels], list(shape), target=target)
    assert run.steps()[0] == "convolution"
    for size in SIZES[rank]:
        x = noise(*size, channels)
        assert_close(run(x, weight), convolve(x, weight, **attrs) + bias)


@pytest.mark.parametrize("name", CASES)
def test_constant_weights(name):
    check(name)


@pytest.mark.parametrize("name", ["dense", "few outputs", "grouped", "depthwise"])
def test_weights_as_an_input_on_plain_llvm(name):
    check(name, PLAIN, is_constant=False)


@pytest.mark.parametrize("sizes", [["n", "h", "w"], ["n", 2, "w"]])
def test_no_window_fits(sizes):
    weight = relax.const(noise(3, 3, 4, 16))
    run = Compiled(lambda bb, x: conv(x, weight, padding=[0, 1, 0, 0]), [*sizes, 4])
    assert run(noise(1, 2, 5, 4)).shape == (1, 0, 4, 16)


def test_a_pad_is_folded_and_nan_stays_in_its_windows():
    weight = noise(3, 5, 2, 4)

    def body(bb, x):
        return conv(op.nn.pad(x, [0, 0, 1, 0, 2, 3, 0, 0]), relax.const(weight), padding=[1] * 4)

    run, x = Compiled(body, [1, "h", "w", 2]), noise(1, 9, 20, 2)
    x[0, 4, 9, 1] = np.nan
    assert run.steps() == ["convolution"]
    assert_close(run(x), convolve(x, weight, padding=[2, 3, 1, 4]))


def test_padding_that_depends_on_the_size_is_folded():
    weight = noise(3, 5, 2, 4)

    def body(bb, x):
        layouts = {"data_layout": "NHWC", "kernel_layout": "HWIO"}
        return windows.conv(bb, x, relax.const(weight), strides=[2, 3], padding="same", **layouts)

    run = Compiled(body, [1, "h", "w", 2])
    assert [step for step in run.steps() if "check" not in step] == ["convolution"]
    for size, padding in [((4, 6), [0, 1, 1, 1]), ((5, 7), [1, 2, 1, 2]), ((1, 8), [1, 1, 1, 2])]:
        x = noise(1, *size, 2)
        assert_close(run(x), convolve(x, weight, [2, 3], padding))


def test_a_crop_is_folded():
    weight = noise(3, 2, 16)

    def body(bb, x):
        return conv(op.strided_slice(x, [1], [2], [9], assume_inbound=True), relax.const(weight))

    run, x = Compiled(body, [2, 11, 2]), noise(2, 11, 2)
    assert run.steps() == ["convolution"]
    assert_close(run(x), convolve(x[:, 2:9], weight))


def test_float16_is_summed_in_float32():
    weight = relax.const(np.ones((5, 1000, 16), "float16"))
    run = Compiled(lambda bb, x: conv(x, weight), ([1, "w", 1000], "float16"))
    result = run(np.ones((1, 7, 1000), "float16"))
    np.testing.assert_array_equal(result, np.full((1, 3, 16), 5000, "float16"), strict=True)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_narrow_weights_of_an_unknown_size_are_summed_in_float32(dtype):
    def body(bb, x, weight):
        return op.astype(op.nn.conv1d(op.astype(x, dtype), op.astype(weight, dtype)), "float32")

    run = Compiled(body, [1, "c", 4], ["o", "c", 3])
    result = run(np.ones((1, 1024, 4), "float32"), np.ones((1, 1024, 3), "float32"))
    assert_close(result, np.full((1, 1, 2), 3072))


if __name__ == "__main__":
    tvm.testing.main()
