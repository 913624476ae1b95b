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
"""Making tensors in the importers' shared lowering."""

import itertools

import numpy as np
import pytest

import tvm.testing
from tvm.relax.frontend import lowering
from tvm.relax.frontend.lowering import creation, integer
from tvm.relax.frontend.lowering.one_hot import one_hot
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp


@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_arange_with_run_time_bounds(dtype):
    run = build(lambda bb, *bounds: creation.arange(bb, *bounds, dtype), *[([], dtype)] * 3)
    for bounds in itertools.product([-2, 3], [-5, 3, 8], [-2, 1, 3]):
        assert_same(run(*np.array(bounds, dtype)), np.arange(*bounds, dtype=dtype))
    with pytest.raises(ValueError, match="zero"):
        run(*np.array([0, 3, 0], dtype))


def test_one_hot_of_a_run_time_depth():
    def body(bb, indices, depth):
        return one_hot(bb, indices, integer(bb, depth), 5, 1, "int32", axis=0)

    run = build(body, (["n"], "int32"), ([], "int64"))
    assert_same(run(np.int32([1, -1, 0]), 2), np.int32([[1, 1, 5], [5, 1, 1]]))


def test_compute_with_a_run_time_size():
    def body(bb, x):
        (size,) = lowering.dims(bb, x)
        return creation.compute(bb, "mirror", [size], lambda i, x, n: x(n - 1 - i[0]), x, size)

    assert_same(build(body, ["n"])(ramp(3)), ramp(3)[::-1])


if __name__ == "__main__":
    tvm.testing.main()
