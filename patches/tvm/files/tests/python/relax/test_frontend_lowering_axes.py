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
"""Shapes in terms of axes that are known only at run time."""

import numpy as np
import pytest

from tvm.relax.frontend.lowering import axes, dims, ints
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp


def test_axes_are_put_in_and_left_out():
    def body(bb, x, given):
        positions = axes.checked_axes(bb, ints(bb, given), 4)
        wide = axes.regrouped(bb, x, axes.with_axes(dims(bb, x), positions))
        return wide, axes.regrouped(bb, wide, axes.without_axes(dims(bb, wide), positions))

    run, x = build(body, ["n", 3], ([2], "int64")), ramp(2, 3)
    for given in [(0, 1), (-1, 1), (2, 0)]:
        wide, again = run(x, given)
        assert_same(wide, np.expand_dims(x, given))
        assert_same(again, x)
    for given, message in [((1, -3), "unique"), ((0, 4), "out of range")]:
        with pytest.raises(ValueError, match=message):
            run(x, given)


def test_sizes_around_an_axis():
    def body(bb, x, given):
        (axis,) = axes.checked_axes(bb, ints(bb, given), 3)
        return axes.regrouped(bb, x, axes.around_axis(dims(bb, x), axis))

    run, x = build(body, ["n", 3, 4], ([1], "int64")), ramp(2, 3, 4)
    assert [run(x, [axis]).shape for axis in range(3)] == [(1, 2, 12), (2, 3, 4), (6, 4, 1)]


def test_a_size_of_zero_means_itself():
    run = build(lambda bb, x: axes.regrouped(bb, x, [6, 0]), [2, 3, 0])
    assert run(ramp(2, 3, 0)).shape == (6, 0)


def test_moved_axis():
    run, x = build(lambda bb, x: axes.moved_axis(bb, x, 0, -1), ["n", 3, 4]), ramp(2, 3, 4)
    assert_same(run(x), np.moveaxis(x, 0, -1))


if __name__ == "__main__":
    pytest.main([__file__])
