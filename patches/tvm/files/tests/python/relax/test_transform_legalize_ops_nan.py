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
"""Legalized operators keep NaN and infinity, as NumPy does."""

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


VALUES = [np.nan, -np.inf, -1, 0, 2, np.inf]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(
    "op, reference",
    [
        (lambda x: relax.op.clip(x, 0, 1), lambda x: np.clip(x, 0, 1)),
        (relax.op.nn.relu, lambda x: np.maximum(x, 0)),
        (relax.op.sign, np.sign),
        (lambda x: relax.op.minimum(relax.const(1, x.ty.dtype), x), lambda x: np.minimum(x, 1)),
    ],
)
def test_unary(op, reference, dtype):
    x = np.array(VALUES, dtype)
    np.testing.assert_array_equal(run(op, x), reference(x))


@pytest.mark.parametrize("name", ["maximum", "minimum", "not_equal"])
def test_binary(name):
    x = np.array(VALUES, "float32")
    desired = getattr(np, name)(x[:, None], x)
    np.testing.assert_array_equal(run(getattr(relax.op, name), x[:, None], x), desired)


@pytest.mark.parametrize("name", ["max", "min"])
@pytest.mark.parametrize("axis, keepdims", [(-1, False), (0, True), (None, False)])
def test_reduction(name, axis, keepdims):
    x = np.array([[a, b] for a in VALUES for b in VALUES], "float32")
    actual = run(lambda x: getattr(relax.op, name)(x, axis, keepdims), x)
    np.testing.assert_array_equal(
        actual, getattr(np, name)(x, axis, keepdims=keepdims), strict=True
    )


if __name__ == "__main__":
    tvm.testing.main()
