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
"""The CPU's matrix-multiplication micro-kernel."""

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm.relax.backend.cpu_generic import gemm
from tvm.relax.backend.cpu_generic.builder import KernelBuilder
from tvm.relax.backend.cpu_generic.machine import Machine

HOST = tvm.target.Target.from_device("cpu")
MACHINE = Machine.of(HOST)


@pytest.mark.parametrize("form", ["inline", "three chains", "subroutine"])
def test_one_tile(form):
    tile, depth = gemm.Tile.choose(MACHINE, None), tvm.ir.Var("depth", "int64")
    k = KernelBuilder(MACHINE)
    a = k.tensor([tile.rows, depth], "float32")
    b = k.tensor([depth, tile.width], "float32")
    c = k.tensor([tile.rows, tile.width], "float32")
    if form == "subroutine":
        starts, runs = k.scratch(tile.rows, "int64"), k.scratch(1, "int64")
        k.store(runs, 0, k.let(0))
        for row in range(tile.rows):
            k.store(starts, row, k.let(depth * row))
        block = gemm.Block(a, starts, tile.rows, runs, 1, depth, b, c)
        k.call(gemm.panel_product(MACHINE, tile), *block)
    else:
        sums = gemm.accumulate(
            k,
            tile.rows,
            tile.vectors,
            depth,
            lambda row, step: k.load(a, depth * row + step),
            lambda step, v: k.load(b, step * tile.width + v * tile.lanes, tile.lanes),
            chains=1 if form == "inline" else 3,
        )
        for row, v in np.ndindex(tile.rows, tile.vectors):
            k.store(c, row * tile.width + v * tile.lanes, sums[row][v])
    compiled = tvm.compile(k.finish().with_attr("global_symbol", "main"), HOST)

    rng = np.random.default_rng(0)
    for size in (0, 1, 2, 3, 4, 50, 2500):
        left = rng.standard_normal((tile.rows, size), "float32")
        right = rng.standard_normal((size, tile.width - 1), "float32")
        packed = gemm.pack(right, tile.width)[0]
        product = tvm.runtime.tensor(np.ones((tile.rows, tile.width), "float32"))
        compiled["main"](tvm.runtime.tensor(left), tvm.runtime.tensor(packed), product)
        np.testing.assert_allclose(
            product.numpy()[:, :-1], left @ right, atol=1e-3 if size > 50 else 1e-5
        )


@pytest.mark.parametrize("machine", [Machine(64, 32, True, True), Machine(32, 16, True, True)])
@pytest.mark.parametrize("columns", [None, 1, 16, 17, 48, 96, 1000])
def test_a_tile_fits_the_registers(machine, columns):
    tile = gemm.Tile.choose(machine, columns)
    assert (tile.rows + 1) * tile.vectors + 1 <= machine.registers


if __name__ == "__main__":
    tvm.testing.main()
