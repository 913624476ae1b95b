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
"""Gathering and scattering in the importers' shared lowering, against NumPy."""

import numpy as np
import pytest

import tvm.testing
from tvm.relax.frontend import lowering
from tvm.relax.frontend.lowering import gathering, scattering
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp


def test_take_wraps_negative_indices_and_refuses_bad_ones():
    def body(bb, x, indices):
        return [gathering.take(bb, x, i, 1) for i in (indices, lowering.const([[-2], [0]]))]

    run, x = build(body, [2, "n"], (["k"], "int32")), ramp(2, 3)
    for indices in ([], [2, -3, -1]):
        indices = np.array(indices, "int32")
        computed, fixed = run(x, indices)
        assert_same(computed, x[:, indices])
        assert_same(fixed, x[:, [[-2], [0]]])
    for data, index in [(x, 3), (x, -4), (x, 2**31 - 1), (ramp(2, 1), 0)]:
        with pytest.raises(ValueError, match="out of range"):
            run(data, np.array([index], "int32"))


def test_gathers_with_a_batch():
    def body(bb, x, indices):
        return [
            gathering.take(bb, x, indices, 1, batch_dims=1),
            gathering.gather_elements(bb, x, indices, 1),
            gathering.gather_nd(bb, x, indices, batch_dims=1),
        ]

    taken, elements, slices = build(body, ["b", "n"], (["c", 1], "int64"))(ramp(2, 3), [[-1], [1]])
    assert taken.tolist() == elements.tolist() == [[3], [5]]
    assert slices.tolist() == [3, 5]


@pytest.mark.parametrize("rows", ["n", 3])
@pytest.mark.parametrize("reduction, ufunc", [("add", np.add), ("max", np.maximum)])
def test_scatter(rows, reduction, ufunc):
    def body(bb, x, indices, updates):
        return [
            scattering.scatter_nd(bb, x, indices, lowering.const(ramp(3, 2)), reduction),
            scattering.scatter_elements(bb, x, indices, updates, 0, reduction),
        ]

    run = build(body, [rows, 2], ([3, 1], "int64"), [3, 1])
    updates = np.array([[np.nan], [9], [4]], "float32")
    slices, elements = ramp(3, 2), ramp(3, 2)
    ufunc.at(slices, [0, -1, 2], ramp(3, 2))
    ufunc.at(elements, ([0, -1, 2], 0), updates[:, 0])
    for actual, desired in zip(run(ramp(3, 2), [[0], [-1], [2]], updates), [slices, elements]):
        assert_same(actual, desired)
    with pytest.raises(ValueError, match="out of range"):
        run(ramp(3, 2), [[0], [3], [2]], updates)


if __name__ == "__main__":
    tvm.testing.main()
