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
"""Triangles, determinants and inverses, against NumPy."""

import numpy as np
import pytest

import tvm.testing
from tvm.relax.frontend.lowering import elimination, triangles
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp


def test_triangles_at_a_run_time_diagonal():
    def body(bb, x, k):
        return [triangles.triangle(bb, x, k, upper=upper) for upper in (False, True)]

    run, x = build(body, [2, "n", "m"], ([], "int64")), ramp(2, 3, 4)
    for k in (-5, -1, 0, 2):
        assert_same(np.stack(run(x, k)), np.stack([np.tril(x, k), np.triu(x, k)]))


def test_determinant_and_inverse():
    def body(bb, x):
        return elimination.determinant(bb, x), elimination.inverse(bb, x)

    run = build(body, [2, "n", "m"])
    for size in (1, 2, 5):
        x = np.random.default_rng(size).normal(size=(2, size, size)).astype("float32")
        for actual, desired in zip(run(x), (np.linalg.det(x), np.linalg.inv(x))):
            np.testing.assert_allclose(actual, desired, 1e-4)
    with pytest.raises(ValueError, match="not invertible"):
        run(np.ones((2, 3, 3), "float32"))
    with pytest.raises(ValueError, match="not square"):
        run(ramp(2, 2, 3))


if __name__ == "__main__":
    tvm.testing.main()
