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
"""Filling a tensor with a value that is not finite."""

import numpy as np
import pytest

import tvm
from tvm import relax


@pytest.mark.parametrize("value", [np.inf, -np.inf, np.nan])
def test_full_of_a_value_that_is_not_finite(value):
    bb = relax.BlockBuilder()
    with bb.function("main", []):
        bb.emit_func_output(relax.op.full([3], relax.const(value, "float32")))
    vm = relax.VirtualMachine(tvm.compile(bb.get(), "llvm"), tvm.cpu())
    np.testing.assert_array_equal(vm["main"]().numpy(), np.full(3, value, "float32"))
