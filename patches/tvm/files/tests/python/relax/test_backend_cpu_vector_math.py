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
"""Accuracy of the CPU's vector functions."""

import math

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm.relax.backend.cpu_generic import vector_math
from tvm.relax.backend.cpu_generic.builder import KernelBuilder
from tvm.relax.backend.cpu_generic.machine import Machine

REFERENCES = {
    "exp": np.exp,
    "log": np.log,
    "sin": np.sin,
    "cos": np.cos,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "tanh": np.tanh,
    "erf": np.vectorize(math.erf),
}


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("host", [False, True])
def test_within_a_few_ulp_and_right_at_the_limits(name, host):
    target = tvm.target.Target.from_device("cpu") if host else tvm.target.Target("llvm")
    limits = [np.nan, np.inf, -np.inf, 0.0, -0.0, 3e38, -3e38, 200.0]
    every_exponent = np.arange(0, 2**32, 2**15 + 1).astype("uint32").view("float32")
    x = np.concatenate([limits, np.linspace(-12, 12, 100_000), every_exponent], dtype="float32")
    if name in ("sin", "cos"):
        near_zeros = np.arange(600_000) * (np.pi / 2)
        x = np.concatenate([x, near_zeros], dtype="float32")
        x[np.isfinite(x) & (abs(x) > vector_math.LARGEST_ANGLE)] = 0
    x = x[: len(x) // 4 * 4]

    k = KernelBuilder(Machine.of(target))
    source, result = k.tensor(x.shape, "float32"), k.tensor(x.shape, "float32")
    with k.loop(len(x) // 4) as i:
        k.store(result, i * 4, getattr(vector_math, name)(k, k.load(source, i * 4, 4)))
    y = tvm.runtime.tensor(x)
    compiled = tvm.compile(k.finish().with_attr("global_symbol", "main"), target)
    compiled["main"](tvm.runtime.tensor(x), y)

    with np.errstate(all="ignore"):
        actual, expected = y.numpy(), REFERENCES[name](x.astype("float64")).astype("float32")
    if name != "log":
        np.testing.assert_array_equal(actual[: len(limits)], expected[: len(limits)])
    np.testing.assert_allclose(actual, expected, rtol=4 * 2.0**-23, atol=2.0**-126)


if __name__ == "__main__":
    tvm.testing.main()
