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
"""The order of a cell's work."""

import numpy as np
import pytest

import tvm.testing
from tvm.relax import op
from tvm.relax.backend.cpu_generic.loops.plan import Plan
from tvm.relax.backend.cpu_generic.loops.testing import first_loop, scan, weights
from tvm.relax.backend.cpu_generic.machine import Machine

MACHINES = [Machine(64, 32, True, True), Machine(32, 16, True, True)]


def gated(bb, _, x, h):
    reset, update = (
        op.sigmoid(op.matmul(x, weights(4, 20, seed=n)) + op.matmul(h, weights(20, 20, seed=n)))
        for n in (1, 2)
    )
    return [update * op.matmul(reset * h, weights(20, 20))]


def plan_for(machine):
    return Plan(first_loop(scan(gated, 20), ["time", "batch", 4]).cell, machine)


def test_input_products_are_hoisted_and_dependent_products_wait():
    plan = plan_for(MACHINES[0])
    hoisted, recurrent = (
        [(group.depth, len(group.products)) for round_ in rounds for group in round_.groups]
        for rounds in (plan.hoisted, plan.recurrent)
    )
    assert (hoisted, recurrent, len(plan.recurrent)) == ([(4, 2)], [(20, 2), (20, 1)], 2)
    assert plan.skipped == set(plan.recurrent[0].groups)


@pytest.mark.parametrize("machine", MACHINES)
def test_a_groups_columns_are_interleaved(machine):
    (group,), lanes = plan_for(machine).recurrent[0].groups, machine.lanes()
    packed = np.concatenate(list(group.constant), axis=1)
    for product, place in group.places.items():
        columns = [place.offset + c // lanes * lanes * place.spacing + c % lanes for c in range(20)]
        np.testing.assert_array_equal(packed[:, columns], product.weights.memory.value.numpy())


if __name__ == "__main__":
    tvm.testing.main()
