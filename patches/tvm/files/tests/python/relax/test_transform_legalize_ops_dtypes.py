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
"""Legalized operators on float16 and integers."""

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm import relax


def run(op, *arrays):
    inputs = [relax.Var("x", relax.TensorType(a.shape, a.dtype.name)) for a in arrays]
    bb = relax.BlockBuilder()
    with bb.function("main", inputs):
        bb.emit_func_output(bb.emit(op(*inputs)))
    vm = relax.VirtualMachine(tvm.compile(bb.get(), "llvm"), tvm.cpu())
    return vm["main"](*map(tvm.runtime.tensor, arrays)).numpy()


@pytest.mark.parametrize(
    "name, reference", [("sum", np.sum), ("mean", np.mean), ("variance", np.var)]
)
def test_float16_accumulates_in_float32(name, reference):
    x = np.tile(np.array([1, 2], "float16"), 5000)
    desired = reference(x.astype("float32")).astype("float16")
    np.testing.assert_array_equal(run(getattr(relax.op, name), x), desired, strict=True)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_integer_power_is_exact(dtype):
    base, exponent = np.array([[-3], [-1], [0], [1], [7]], dtype), np.array([0, 1, 11, 22], dtype)
    np.testing.assert_array_equal(run(relax.op.power, base, exponent), base**exponent, strict=True)


def test_a_negative_integer_power_truncates():
    base = np.array([-2, -1, 1, 2], "int32")
    assert run(relax.op.power, base, np.array([-3], "int32")).tolist() == [0, -1, 1, 0]


if __name__ == "__main__":
    tvm.testing.main()
