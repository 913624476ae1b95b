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
"""Vectors whose lanes are apart in memory, and their reduction."""

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm.relax.backend.cpu_generic.builder import KernelBuilder
from tvm.relax.backend.cpu_generic.fusion import access
from tvm.relax.backend.cpu_generic.fusion.affine import Affine
from tvm.relax.backend.cpu_generic.fusion.reducers import Reducer
from tvm.relax.backend.cpu_generic.machine import Machine

HOST = tvm.target.Target.from_device("cpu")
VALUES = np.arange(1000, dtype="float32")


def run(emit, size, values=VALUES):
    k = KernelBuilder(Machine.of(HOST))
    emit(k, k.tensor(values.shape, "float32"), k.tensor([size], "float32"))
    out = tvm.runtime.tensor(np.zeros(size, "float32"))
    kernel = tvm.compile(k.finish().with_attr("global_symbol", "main"), HOST)["main"]
    kernel(tvm.runtime.tensor(values), out)
    return out.numpy()


@pytest.mark.parametrize("count", [None, 5])
@pytest.mark.parametrize("step", [0, 1, 2, -1, 50])
def test_a_strided_load_and_store(step, count):
    def copy(k, x, out):
        site = access.Site({0: 0}, axis=0, width=8, count=count)
        value = access.load(k, x, Affine(100, {0: step}), site)
        access.store(k, out, Affine(0, {0: 2}), site, value)

    expected = np.zeros((8, 2))
    expected[:count, 0] = 100 + step * np.arange(count or 8)
    np.testing.assert_array_equal(run(copy, 16), expected.ravel())


@pytest.mark.parametrize("row_step, step", [(6, 1), (1, 200), (0, 1), (1, 0), (100, 9)])
def test_several_short_rows_in_one_vector(row_step, step):
    def copy(k, x, out):
        site = access.Site({}, axis=1, width=3, row_axis=0, rows=4)
        k.store(out, 0, access.load(k, x, Affine(0, {0: row_step, 1: step}), site))

    expected = np.arange(4)[:, None] * row_step + np.arange(3) * step
    np.testing.assert_array_equal(run(copy, 12), expected.ravel())


def test_transposition():
    def transpose(k, x, out):
        k.call(access.transposition(k.machine, "float32", 8), x, 10, out)

    np.testing.assert_array_equal(run(transpose, 64), VALUES.reshape(-1, 10)[:8, :8].T.ravel())


@pytest.mark.parametrize("operator", ["max", "mean", "min", "prod", "sum"])
def test_a_reduction_across_an_odd_number_of_lanes(operator):
    def reduce(k, x, out):
        with k.loop(2) as row:
            reducer = Reducer(k, operator, "float32", 5)
            with k.loop(2) as i:
                reducer.add(k.load(x, row * 10 + i * 5, 5))
            k.store(out, row, reducer.result(10, across_lanes=True))

    values = np.float32([np.arange(1, 11), [1, 2, np.nan, 4, 5, 6, 7, 8, 9, 10]])
    np.testing.assert_array_equal(run(reduce, 2, values), getattr(values, operator)(1))


if __name__ == "__main__":
    tvm.testing.main()
