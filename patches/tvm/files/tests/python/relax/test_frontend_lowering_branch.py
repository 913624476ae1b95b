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
"""Branches in the importers' shared lowering."""

import numpy as np
import pytest

import tvm.testing
from tvm.relax import op
from tvm.relax.frontend.lowering import dims
from tvm.relax.frontend.lowering import tensor_list as tl
from tvm.relax.frontend.lowering.branch import branch
from tvm.relax.frontend.lowering.slicing import slice_axes
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp


def test_branch_results_of_different_dims_and_ranks():
    def choose(bb, flag, x):
        tail = lambda: slice_axes(bb, x, {0: slice(1, None)})  # noqa: E731
        a, b = branch(bb, flag, lambda: [x, op.sum(x)], lambda: [tail(), x])
        return op.negative(a), b

    run = build(choose, ([1], "bool"), ["n"])
    for flag, expected in ((True, (-ramp(3), np.float32(6))), (False, (-ramp(3)[1:], ramp(3)))):
        for actual, desired in zip(run([flag], ramp(3)), expected):
            assert_same(actual, desired)


def test_branch_keeps_the_checks_of_the_side_that_runs():
    def guarded(bb, flag, x):
        def check():
            bb.require(dims(bb, x)[0] > 2, "too short")
            return []

        branch(bb, flag, check, list)
        return branch(bb, True, lambda: [x], pytest.fail)[0]

    run = build(guarded, ([], "bool"), ["n"])
    assert_same(run(False, ramp(1)), ramp(1))
    with pytest.raises(ValueError, match="too short"):
        run(True, ramp(1))


def test_branch_between_lists():
    def maybe_append(bb, flag, x):
        rows = tl.from_tensor(bb, x)
        longer = lambda: [tl.append(bb, rows, op.sum(x, 0))]  # noqa: E731
        return tl.concat(bb, branch(bb, flag, longer, lambda: [rows])[0])

    run = build(maybe_append, ([], "bool"), ["n", 2])
    assert_same(run(True, ramp(2, 2)), np.float32([1, 2, 3, 4, 4, 6]))
    assert_same(run(False, ramp(2, 2)), ramp(4))


if __name__ == "__main__":
    tvm.testing.main()
