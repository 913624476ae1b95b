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
"""Sliding windows in the importers' shared lowering."""

import numpy as np
import pytest

import tvm.testing
from tvm.relax.frontend import lowering
from tvm.relax.frontend.lowering import integer, unfolding, windows
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp
from tvm.relax.frontend.lowering.transposed_conv import conv_transpose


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


def test_conv_transpose_with_a_run_time_crop():
    def body(bb, x, weight, crop):
        return conv_transpose(bb, x, weight, strides=[2], crops=[(integer(bb, crop), -1)])

    run = build(body, [1, 1, "n"], [1, 1, 3], ([], "int64"))
    assert_same(run(ramp(1, 1, 2), ramp(1, 1, 3), 1), np.float32([[[2, 5, 4, 6, 0]]]))


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
def test_the_elements_and_the_peaks_of_windows(layout):
    window = {"strides": [2], "dilations": [2], "padding": [(1, 0)], "layout": layout}

    def body(bb, x):
        peaks = windows.pool(bb, x, "max", [2], **window)
        places = unfolding.peak_positions(bb, x, peaks, [2], **window)
        return unfolding.unfold(bb, x, [2], **window), places

    shape = [1, 1, "n"] if layout == "NCW" else [1, "n", 1]
    x = np.float32([9, -3, 9, -3, 9, 5]).reshape([6 if n == "n" else n for n in shape])
    elements, places = (y.squeeze() for y in build(body, shape)(x))
    assert (elements if layout == "NWC" else elements.T).tolist() == [[0, -3], [-3, -3], [-3, 5]]
    assert places.tolist() == [1, 1, 5]


if __name__ == "__main__":
    tvm.testing.main()
