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
"""Padding, clipping, ranges and sliding windows in the importers' shared lowering."""

import itertools

import numpy as np
import pytest

import tvm.testing
from tvm.relax.frontend import lowering
from tvm.relax.frontend.lowering import clipping, creation, padding, windows
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp


@pytest.mark.parametrize("mode", ["constant", "reflect", "symmetric", "edge", "wrap"])
def test_pad_by_run_time_amounts(mode):
    def body(bb, x, pads):
        fixed = padding.pad(bb, x, [(0, 0), (1, 5)], mode)
        return [padding.pad(bb, x, [(0, 0), lowering.ints(bb, pads)], mode), fixed]

    run = build(body, [2, "n"], ([2], "int64"))
    for size, before, after in itertools.product([3, 4], [-1, 0, 2, 9], [-1, 0, 7]):
        x = ramp(2, size)
        cropped = x[:, max(-before, 0) : size + min(after, 0)]
        computed, fixed = run(x, [before, after])
        assert_same(computed, np.pad(cropped, [(0, 0), (max(before, 0), max(after, 0))], mode))
        assert_same(fixed, np.pad(x, [(0, 0), (1, 5)], mode))
    with pytest.raises(ValueError, match="larger than its axis"):
        run(ramp(2, 3), [-2, -2])


def test_pad_keeps_a_large_integer():
    run = build(lambda bb, x: padding.pad(bb, x, [(1, 0)], value=2**62 + 1), (["n"], "int64"))
    assert run([5]).tolist() == [2**62 + 1, 5]


@pytest.mark.parametrize("high_wins", [True, False])
def test_clip_with_every_kind_of_bound(high_wins):
    def body(bb, x, bound):
        half = lowering.dims(bb, x)[0].astype("float64") / 2
        pairs = [(0, 2), (3, 1), (None, half), (bound, 2), (1, bound), (float("nan"), None)]
        return [clipping.clip(bb, x, *pair, high_wins=high_wins) for pair in pairs]

    x = np.array([np.nan, -np.inf, 1.5, 2.5, np.inf], "float32")
    bound = np.array([[0], [4], [np.nan]], "float32")
    pairs = [(0, 2), (3, 1), (-np.inf, 2.5), (bound, 2), (1, bound), (np.nan, np.inf)]
    for actual, (low, high) in zip(build(body, ["n"], ["m", 1])(x, bound), pairs):
        raised, lowered = np.maximum(x, low), np.minimum(x, high)
        assert_same(actual, np.minimum(raised, high) if high_wins else np.maximum(lowered, low))


def test_clip_integers_on_one_side():
    run = build(lambda bb, x: clipping.clip(bb, x, low=2), (["n"], "int64"))
    assert run([-(2**63), 2**63 - 1]).tolist() == [2, 2**63 - 1]


@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_arange_with_run_time_bounds(dtype):
    run = build(lambda bb, *bounds: creation.arange(bb, *bounds, dtype), *[([], dtype)] * 3)
    for bounds in itertools.product([-2, 3], [-5, 3, 8], [-2, 1, 3]):
        assert_same(run(*np.array(bounds, dtype)), np.arange(*bounds, dtype=dtype))
    with pytest.raises(ValueError, match="zero"):
        run(*np.array([0, 3, 0], dtype))


def taps(x, reach, stride, dilation, before, count):
    """The elements of each window that lie inside x."""
    starts = [index * stride - before for index in range(count)]
    return [
        [(k, x[i]) for k, i in enumerate(range(s, s + reach, dilation)) if 0 <= i < len(x)]
        for s in starts
    ]


@pytest.mark.parametrize("mode", ["same", "same_lower"])
@pytest.mark.parametrize("kernel, stride, dilation", [(3, 1, 2), (3, 2, 1), (2, 3, 1), (4, 3, 1)])
def test_same_padding_on_an_unknown_dim(mode, kernel, stride, dilation):
    options = {"strides": [stride], "dilations": [dilation], "padding": mode}

    def body(bb, x):
        pools = [windows.pool(bb, x, kind, [kernel], **options) for kind in ("max", "avg")]
        return [windows.conv(bb, x, lowering.const(ramp(1, 1, kernel)), **options), *pools]

    run, reach = build(body, [1, 1, "n"]), (kernel - 1) * dilation + 1
    for size in range(8):
        count = -(-size // stride)
        total = max((count - 1) * stride + reach - size, 0)
        before = (total + (mode == "same_lower")) // 2
        seen = taps(-ramp(size), reach, stride, dilation, before, count)
        conv, largest, mean = (y.ravel() for y in run(-ramp(1, 1, size)))
        np.testing.assert_allclose(conv, [sum((k + 1) * v for k, v in w) for w in seen], 1e-6)
        np.testing.assert_allclose(largest, [max(v for _, v in w) for w in seen])
        np.testing.assert_allclose(mean, [np.mean([v for _, v in w]) for w in seen], 1e-6)


@pytest.mark.parametrize("size", ["n", 5, 6])
@pytest.mark.parametrize("count_include_pad", [False, True])
def test_ceil_mode_drops_a_window_that_starts_in_the_padding(size, count_include_pad):
    torch = pytest.importorskip("torch")

    def body(bb, x):
        options = {"strides": [3], "padding": [(1, 1)], "count_include_pad": count_include_pad}
        return windows.pool(bb, x, "avg", [3], ceil_mode=True, **options)

    run = build(body, [1, 2, size])
    for length in range(1, 9) if size == "n" else [size]:
        x = ramp(1, 2, length)
        desired = torch.nn.functional.avg_pool1d(torch.tensor(x), 3, 3, 1, True, count_include_pad)
        np.testing.assert_allclose(run(x), desired.numpy(), 1e-6)


def test_a_window_larger_than_the_input_is_an_error():
    run = build(lambda bb, x: windows.conv(bb, x, lowering.const(ramp(1, 1, 5))), [1, "c", "n"])
    with pytest.raises(ValueError, match="larger than the padded input"):
        run(ramp(1, 1, 2))
    with pytest.raises(ValueError, match="channels"):
        run(ramp(1, 2, 9))


if __name__ == "__main__":
    tvm.testing.main()
