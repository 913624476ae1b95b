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
"""Padding in the importers' shared lowering."""

import itertools

import numpy as np
import pytest

import tvm.testing
from tvm.relax.frontend import lowering
from tvm.relax.frontend.lowering import padding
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


if __name__ == "__main__":
    tvm.testing.main()
