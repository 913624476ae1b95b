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
"""The loops around the CPU's micro-kernels."""

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm.relax.backend.cpu_generic import panels, product
from tvm.relax.backend.cpu_generic.builder import KernelBuilder, int64
from tvm.relax.backend.cpu_generic.machine import Machine

HOST = tvm.target.Target.from_device("cpu")
RUNS, DEPTH = 2, 70


class SwappedRuns(product.Rows):
    """A matrix whose rows are read second half first."""

    def __init__(self, array, count):
        self.array, self.batch, self.count, self.fresh_elements = array, 1, count, RUNS * DEPTH

    def open(self, k, most_rows):
        run_starts = k.scratch(RUNS, "int64")
        k.store(run_starts, 0, int64(DEPTH))
        k.store(run_starts, 1, int64(0))

        def locate(task, starts):
            product.write_row_starts(k, starts, task, [self.count], [RUNS * DEPTH], 0)
            return self.array

        return run_starts, locate


class Stored:
    def __init__(self, k, array, columns):
        self.k, self.array, self.columns = k, array, columns

    def write(self, row):
        return lambda *part: self.k.store(self.array.at(row * self.columns), *part)

    def prefetch(self, row, column, width):
        self.k.prefetch(self.array, row * self.columns + column)


@pytest.mark.parametrize("count, kind", [(2, panels.ColumnPanels), (131, panels.RowPanels)])
@pytest.mark.parametrize("is_packed", [False, True])
def test_rows_of_two_runs(count, kind, is_packed):
    k, rows = KernelBuilder(Machine.of(HOST)), tvm.ir.Var("rows", "int64")
    rng = np.random.default_rng(0)
    form = panels.fastest_format(k.machine, RUNS, DEPTH, count)
    assert isinstance(form, kind)
    right = rng.standard_normal((RUNS * DEPTH, count), "float32")
    given = form.pack(right) if is_packed else right
    a, b = k.tensor([rows, RUNS * DEPTH], "float32"), k.tensor(given.shape, "float32")
    columns = product.Columns(form, count, b if is_packed else panels.Matrix(b, count, 1))
    target = Stored(k, k.tensor([rows, count], "float32"), count)
    product.emit_product(k, SwappedRuns(a, rows), columns, target)
    compiled = tvm.compile(k.finish().with_attr("global_symbol", "main"), HOST)

    for size in (0, 1, form.height - 1, form.height + 1, 1000):
        left = rng.standard_normal((size, RUNS * DEPTH), "float32")
        result = tvm.runtime.tensor(np.zeros((size, count), "float32"))
        compiled["main"](tvm.runtime.tensor(left), tvm.runtime.tensor(given), result)
        np.testing.assert_allclose(result.numpy(), np.roll(left, DEPTH, 1) @ right, atol=1e-4)


if __name__ == "__main__":
    tvm.testing.main()
