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
"""argmax and argmin of elements that are at the limits of their type."""

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm import relax

LARGEST = np.finfo("float32").max
INPUTS = [
    np.float32([[-np.inf] * 3, [np.inf] * 3, [-np.inf, -LARGEST, -LARGEST], [np.inf, LARGEST, 1]]),
    np.uint8([[0, 0, 0], [255, 255, 255], [3, 7, 7]]),
]


@pytest.mark.parametrize("name", ["argmax", "argmin"])
@pytest.mark.parametrize("x", INPUTS, ids=["float32", "uint8"])
def test_the_first_extreme_is_found(name, x):
    options = [(-1, False), (0, True), (None, False), (None, True)]
    data = relax.Var("x", relax.TensorType(x.shape, x.dtype.name))
    bb = relax.BlockBuilder()
    with bb.function("main", [data]):
        bb.emit_func_output([getattr(relax.op, name)(data, *option) for option in options])
    main = relax.VirtualMachine(tvm.compile(bb.get(), "llvm"), tvm.cpu())["main"]
    for actual, (axis, keepdims) in zip(main(tvm.runtime.tensor(x)), options):
        desired = getattr(np, name)(x, axis, keepdims=keepdims)
        np.testing.assert_array_equal(actual.numpy(), desired, strict=True)


if __name__ == "__main__":
    tvm.testing.main()
