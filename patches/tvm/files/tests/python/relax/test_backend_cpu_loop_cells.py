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
"""Describing a loop by what one step computes for one row."""

import pytest

import tvm.testing
from tvm.relax import op
from tvm.relax.backend.cpu_generic.loops.cell import Product, Unsupported, ancestors
from tvm.relax.backend.cpu_generic.loops.testing import first_loop, scan, weights
from tvm.relax.frontend.lowering import slicing

SEQUENCE = ["time", "batch", 4]


def test_joins_and_slices_become_parts_of_the_matrix():
    def cell(bb, _, x, h):
        gates = op.matmul(op.concat([x, h], 1), weights(7, 6))
        return [op.multiply(*slicing.split_evenly(bb, gates, 1, 2))]

    stores = first_loop(scan(cell, 3), SEQUENCE).cell.body
    products = [x for x in ancestors(store.value for store in stores) if isinstance(x, Product)]
    parts = sorted((x.weights.offset, x.depth, x.width) for x in products)
    assert parts == [(0, 4, 3), (3, 4, 3), (24, 3, 3), (27, 3, 3)]


def test_what_never_changes_moves_in_front_of_the_loop():
    body = scan(lambda bb, _, x, h, context: [x + h + op.cumsum(context, 0)], 4)
    (binding,) = first_loop(body, SEQUENCE, ["batch", 4]).hoisted
    assert binding.value.op.name == "relax.cumsum"


@pytest.mark.parametrize("mix", [lambda h: op.flip(h, 0), lambda h: op.cumsum(h, 1)])
def test_other_loops_are_no_cells(mix):
    with pytest.raises(Unsupported):
        first_loop(scan(lambda bb, _, x, h: [op.matmul(x + mix(h), weights(4, 4))], 4), SEQUENCE)


if __name__ == "__main__":
    tvm.testing.main()
