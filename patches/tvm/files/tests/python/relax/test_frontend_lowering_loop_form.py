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
"""The form that every loop has in the IR, run on the VM."""

import numpy as np

import tvm.testing
from tvm import relax
from tvm.relax.frontend.lowering import dims
from tvm.relax.frontend.lowering.loop_form import repeat
from tvm.relax.frontend.lowering.testing import assert_same, ramp, trace


def test_many_steps_on_the_stock_pipeline():
    def multiples(bb, x, counter):
        def body(step, state):
            total = bb.emit(relax.op.add(state[0], x))
            return [total], [total]

        (last,), (stacked,) = repeat(bb, dims(bb, counter)[0], [x], body)
        return last, stacked

    mod = trace(multiples, ["n"], ["t"])
    relax.analysis.well_formed(mod)
    executable = relax.build(mod, "llvm", relax_pipeline=relax.get_pipeline("default"))
    main = relax.VirtualMachine(executable, tvm.cpu())["main"]
    counts = [3, 0, 1, 100_000, 3]
    results = [main(tvm.runtime.tensor(ramp(2)), tvm.runtime.tensor(ramp(t))) for t in counts]
    for count, (last, stacked) in zip(counts, results):
        assert_same(last.numpy(), ramp(2) * (count + 1))
        assert_same(stacked.numpy(), np.outer(ramp(count) + 1, ramp(2)))


if __name__ == "__main__":
    tvm.testing.main()
