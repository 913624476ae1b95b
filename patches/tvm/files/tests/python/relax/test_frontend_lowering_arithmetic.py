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
"""Remainders, quotients and powers, against NumPy."""

import numpy as np
import pytest

import tvm.testing
from tvm.relax.frontend import lowering
from tvm.relax.frontend.lowering import arithmetic
from tvm.relax.frontend.lowering.testing import assert_same, build


@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_division_that_rounds_down(dtype):
    def body(bb, a, b):
        return arithmetic.floor_divide(bb, a, b), arithmetic.remainder(bb, a, b)

    a = np.array([[1], [-7], [0], [6]], dtype)
    b = np.array([0.1, -0.1, 3] if dtype == "float32" else [2, -2, 3], dtype)
    for actual, desired in zip(build(body, (["n", 1], dtype), (["m"], dtype))(a, b), divmod(a, b)):
        assert_same(actual, desired)


def test_powers_of_integers_are_exact():
    def body(bb, base, exponent):
        return [arithmetic.power(bb, base, n) for n in (exponent, lowering.const(39))]

    base, exponent = np.int64([3, -3, -1, 0, 7, 2, -1]), np.int64([39, 5, 1001, 0, 1, -1, -3])
    computed, fixed = build(body, (["n"], "int64"), (["n"], "int64"))(base, exponent)
    assert computed.tolist() == [3**39, -243, -1, 1, 7, 0, -1]
    assert_same(fixed, base**39)


if __name__ == "__main__":
    tvm.testing.main()
