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
"""The pipeline that `tvm.compile` picks for an LLVM target."""

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm import relax


def function_of(build, *types):
    bb = relax.BlockBuilder()
    params = [relax.Var(f"x{i}", ty) for i, ty in enumerate(types)]
    with bb.function("main", params):
        with bb.dataflow():
            result = bb.emit_output(build(bb, *params))
        bb.emit_func_output(result)
    return bb.get()


@pytest.mark.parametrize("pipeline", ["default", "explicit"])
def test_a_call_whose_result_is_unused_still_runs(pipeline):
    seen = []

    @tvm.register_global_func("test.cpu_pipeline.record", override=True)
    def record(x):
        seen.append(x.numpy())
        return x

    def build(bb, x):
        doubled = bb.emit(relax.op.add(x, x))
        bb.emit(relax.op.call_pure_packed("test.cpu_pipeline.record", doubled, ty_args=x.ty))
        return relax.op.multiply(doubled, x)

    target = tvm.target.Target("llvm")
    if pipeline == "explicit":
        pipeline = relax.get_default_pipeline(target)
    mod = function_of(build, relax.TensorType([3], "float32"))
    vm = relax.VirtualMachine(tvm.compile(mod, target, relax_pipeline=pipeline), tvm.cpu())
    result = vm["main"](tvm.runtime.tensor(np.float32([1, 2, 3])))
    np.testing.assert_array_equal(result.numpy(), [2, 8, 18])
    np.testing.assert_array_equal(seen, [[2, 4, 6]])


if __name__ == "__main__":
    tvm.testing.main()
