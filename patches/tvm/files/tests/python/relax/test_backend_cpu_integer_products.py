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
"""Products of 8-bit integers, which the CPU pipeline computes exactly in float32."""

import numpy as np
import pytest

import tvm.testing
from tvm import relax
from tvm.relax import op
from tvm.relax.backend.cpu_generic.testing import build, operators


def centered_product(bb, a, zero, b):
    a, zero, b = (op.astype(x, "int32") for x in (a, zero, b))
    return op.matmul(op.subtract(a, zero), b)


@pytest.mark.parametrize("depth", [1, 513, 514, 515, 1200])
def test_sums_beyond_float32_are_exact(depth):
    signatures = (["n", depth], "uint8"), ([], "uint8"), ([depth, 5], "int8")
    assert "matmul" not in operators(centered_product, *signatures)
    run, random = build(centered_product, *signatures), np.random.default_rng(depth)
    b = random.integers(-128, -120, (depth, 5), "int8")
    for rows in 0, 1, 9:
        a = random.integers(250, 256, (rows, depth), "uint8")
        expected = (a.astype("int32") - 1) @ b
        np.testing.assert_array_equal(run(a, np.uint8(1), b), expected, strict=True)


@pytest.mark.parametrize("wide", ["int32", "uint16"])
def test_large_integers_are_not_rounded(wide):
    weights = np.full((300, 2), 127 if wide == "uint16" else 50_001, "int32")

    def body(bb, a):
        return op.matmul(op.astype(op.astype(a, wide), "int32"), relax.const(weights))

    a = np.random.default_rng(0).integers(-9, 100, (3, 300), "int8")
    expected = a.astype(wide).astype("int32") @ weights
    np.testing.assert_array_equal(build(body, (["n", 300], "int8"))(a), expected, strict=True)


if __name__ == "__main__":
    tvm.testing.main()
