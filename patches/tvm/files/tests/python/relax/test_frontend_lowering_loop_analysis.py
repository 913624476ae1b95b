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
"""What the lowering finds out about a loop from a trace of its body."""

import pytest

import tvm.testing
from tvm import ir, relax
from tvm.relax import op
from tvm.relax.frontend.lowering import const, dims, from_scalars, scalars
from tvm.relax.frontend.lowering.broadcasting import elementwise
from tvm.relax.frontend.lowering.loop_batch import common_batch
from tvm.relax.frontend.lowering.subgraph import Subgraph
from tvm.relax.frontend.lowering.testing import trace
from tvm.relax.frontend.lowering.trip_count import TripCounter


@pytest.mark.parametrize("dtype, limits", [("int32", [4]), ("float32", [4]), ("float16", None)])
def test_trip_count(dtype, limits):
    def body(bb, x):
        step = ir.Var("step", "int64")
        subgraph = Subgraph(bb, [step])
        with subgraph.open():
            counter = op.astype(from_scalars(bb, 3 * step + 1), dtype)
            condition = bb.emit(op.less_equal(counter, const(10, dtype)))
        assert TripCounter(bb, step, [subgraph], {}).limits(condition) == limits
        return x

    trace(body, [1])


@pytest.mark.parametrize("axis", [0, 1])
def test_only_a_state_whose_rows_stay_apart_is_broadcast(axis):
    def body(bb, x, state):
        subgraph = Subgraph(bb)
        with subgraph.open():
            following = elementwise(bb, op.add, relax.op.nn.softmax(state, axis), x)
        found = common_batch(bb, subgraph, {0: (state, following)}, [following])
        assert found is None if axis == 0 else scalars.same(found[0], dims(bb, following)[0])
        return x

    trace(body, ["n", 2], ["m", 2])


if __name__ == "__main__":
    tvm.testing.main()
