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
"""Sorting on the CPU needs no library at run time."""

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm import relax, tirx


def build(op, dtype="float32"):
    x = relax.Var("x", relax.TensorType([2, tirx.Var("n", "int64"), 3], dtype))
    bb = relax.BlockBuilder()
    with bb.function("main", [x]):
        bb.emit_func_output(bb.emit(op(x)))
    executable = tvm.compile(bb.get(), "llvm")
    assert "tvm.contrib.sort" not in executable.mod.imports[0].inspect_source()
    main = relax.VirtualMachine(executable, tvm.cpu())["main"]
    return lambda array: [item.numpy() for item in main(tvm.runtime.tensor(array))]


def keys(size):
    choices = np.array([np.nan, -np.inf, -1, 0, 1, 2, 3], "float32")
    return np.random.default_rng(size).choice(choices, (2, size, 3))


def stable_order(x, descending):
    finite = np.nan_to_num(x, nan=9, neginf=-9)
    return np.argsort(-finite if descending else finite, 1, "stable")


@pytest.mark.parametrize("descending", [False, True])
def test_sort_is_stable_and_puts_nan_last(descending):
    run = build(
        lambda x: [relax.op.sort(x, 1, descending), relax.op.argsort(x, -2, descending, "int64")]
    )
    for size in (0, 1, 2, 7, 64, 1001):
        values, order = run(keys(size))
        np.testing.assert_array_equal(order, stable_order(keys(size), descending))
        np.testing.assert_array_equal(values, np.take_along_axis(keys(size), order, 1))


@pytest.mark.parametrize("count", [1, 2, 33])
@pytest.mark.parametrize("largest", [False, True])
def test_topk(count, largest):
    run = build(lambda x: relax.op.topk(x, count, 1, largest=largest))
    for size in (count, count + 1, count + 32, count + 33, 300):
        values, order = run(keys(size))
        np.testing.assert_array_equal(order, stable_order(keys(size), largest)[:, :count])
        np.testing.assert_array_equal(values, np.take_along_axis(keys(size), order, 1))


if __name__ == "__main__":
    tvm.testing.main()
