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
"""Moving blocks between the spatial axes and the channels or the batch."""

import numpy as np
import pytest

from tvm.relax.frontend.lowering import dims, integer, rearrange
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize("mode, channel", [("DCR", (0, 2, 4, 6)), ("CRD", (0, 1, 2, 3))])
def test_depth_to_space_and_back(mode, channel, channels_last):
    def body(bb, x):
        wide = rearrange.depth_to_space(bb, x, 2, mode=mode, channels_last=channels_last)
        return wide, rearrange.space_to_depth(bb, wide, 2, mode=mode, channels_last=channels_last)

    run = build(body, ["n", "a", "b", "c"])
    for height, width in [(1, 3), (4, 2)]:
        deep = ramp(2, 8, height, width)
        given = np.moveaxis(deep, 1, -1) if channels_last else deep
        wide, again = run(given)
        wide = np.moveaxis(wide, -1, 1) if channels_last else wide
        for (i, j), source in zip(np.ndindex(2, 2), channel):
            assert_same(wide[:, 0, i::2, j::2], deep[:, source])
        assert_same(again, given)


def test_space_to_batch_and_back_with_run_time_amounts():
    def body(bb, x):
        amounts = [(1, 2 - dims(bb, x)[1] % 3)]
        batches = rearrange.space_to_batch(bb, x, [3], amounts)
        return batches, rearrange.batch_to_space(bb, batches, [3], amounts)

    run = build(body, [2, "t", 2])
    for length in (1, 5, 6):
        x = ramp(2, length, 2)
        padded = np.pad(x, [(0, 0), (1, 2 - length % 3), (0, 0)])
        batches, again = run(x)
        assert_same(batches, np.concatenate([padded[:, start::3] for start in range(3)]))
        assert_same(again, x)


def test_a_size_that_is_no_multiple_of_the_block_is_an_error():
    run = build(lambda bb, x: rearrange.space_to_depth(bb, x, 2), [1, 1, "h", 2])
    with pytest.raises(ValueError, match="height"):
        run(ramp(1, 1, 3, 2))


def test_roll_by_a_run_time_shift():
    run = build(lambda bb, x, k: rearrange.roll(bb, x, integer(bb, k), -1), [2, "n"], ([], "int64"))
    for size, shift in [(4, 1), (4, -5), (4, 8), (1, 3), (0, 2)]:
        assert_same(run(ramp(2, size), shift), np.roll(ramp(2, size), shift, -1))
