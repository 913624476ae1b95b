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
"""Axes that are known only at run time, against NumPy."""

import numpy as np
import pytest

import tvm.testing
from tvm.relax import op
from tvm.relax.frontend import lowering
from tvm.relax.frontend.lowering import axes
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp


def test_insert_drop_and_scan():
    def body(bb, x, axis):
        position = lowering.integer(bb, axis)
        longer = axes.insert_axes(bb, x, [position])
        flipped = axes.along_axis(bb, op.flip, longer, position - 1)
        return longer, axes.drop_axes(bb, flipped, [position])

    run, x = build(body, ["n", 3], ([], "int64")), ramp(2, 3)
    for axis in (1, 2, -1):
        longer, flipped = run(x, axis)
        assert_same(longer, np.expand_dims(x, axis))
        assert_same(flipped, np.flip(x, axis % 3 - 1))
    with pytest.raises(ValueError, match="out of range"):
        run(x, 3)


def test_only_an_axis_of_size_1_can_be_dropped():
    run = build(
        lambda bb, x, a: axes.drop_axes(bb, x, lowering.ints(bb, a)), [2, 1], ([1], "int64")
    )
    with pytest.raises(ValueError, match="size 1"):
        run(ramp(2, 1), [0])


def test_axes_are_distinct():
    run = build(lambda bb, x, a: axes.insert_axes(bb, x, lowering.ints(bb, a)), [2], ([2], "int64"))
    assert run(ramp(2), [2, 0]).shape == (1, 2, 1)
    with pytest.raises(ValueError, match="unique"):
        run(ramp(2), [1, -2])


if __name__ == "__main__":
    tvm.testing.main()
