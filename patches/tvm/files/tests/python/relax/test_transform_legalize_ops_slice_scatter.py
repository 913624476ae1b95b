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
"""Writing a short source into a long tensor."""

import numpy as np

import tvm
from tvm import relax


def test_slice_scatter_reads_only_inside_its_source():
    data, source = np.zeros(2**24, "float32"), np.array([1, 2], "float32")
    x = relax.Var("x", relax.TensorType(data.shape, "float32"))
    y = relax.Var("y", relax.TensorType(source.shape, "float32"))
    bb = relax.BlockBuilder()
    with bb.function("main", [x, y]):
        bb.emit_func_output(relax.op.slice_scatter(x, y, *map(relax.prim_value, (1, 5, 2)), 0))
    vm = relax.VirtualMachine(tvm.compile(bb.get(), "llvm"), tvm.cpu())
    result = vm["main"](tvm.runtime.tensor(data), tvm.runtime.tensor(source)).numpy()
    data[1:5:2] = source
    np.testing.assert_array_equal(result, data)
