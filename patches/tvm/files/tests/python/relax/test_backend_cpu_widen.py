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
"""Chains of float16 operators, which the CPU pipeline rounds once."""

import numpy as np

import tvm.testing
from tvm.relax import op
from tvm.relax.backend.cpu_generic.testing import build, noise

HALVES = (["n", 2], "float16")


def test_a_small_term_survives_a_sum():
    run = build(lambda bb, x: op.log(op.sum(op.exp(x), 1)), HALVES)
    x = np.float16([[0, -10], [-9, 0]])
    expected = np.log(np.exp(x.astype("float32")).sum(1)).astype("float16")
    np.testing.assert_allclose(run(x), expected, rtol=2e-3, strict=True)


def test_weights_that_a_softmax_computes_are_not_rounded():
    def body(bb, x):
        values = bb.emit(op.permute_dims(x))
        return op.matmul(op.nn.softmax(op.astype(x, "float16")), values)

    x = noise(50, 2, dtype="float16")
    powers = np.exp(x.astype("float64"))
    expected = powers / powers.sum(1, keepdims=True) @ x.T
    np.testing.assert_allclose(build(body, HALVES)(x), expected, rtol=1e-3, atol=1e-6)


def test_steps_and_conversions_still_round():
    def body(bb, x, wide):
        rounded = bb.emit(op.astype(wide, "float16"))
        return [op.floor(op.add(op.add(x, x), rounded)), op.subtract(op.add(rounded, x), x)]

    x, wide = np.float16([[-1e-4, 0]]), np.float32([[8, 2049]])
    floors, same = build(body, HALVES, ["n", 2])(x, wide)
    np.testing.assert_array_equal(floors, np.floor(x + x + wide.astype("float16")))
    np.testing.assert_array_equal(same, wide.astype("float16"))


if __name__ == "__main__":
    tvm.testing.main()
