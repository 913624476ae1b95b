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
"""The builder of lowered CPU kernels."""

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm.relax.backend.cpu_generic.builder import PARALLEL_WORK, KernelBuilder, divide_up
from tvm.relax.backend.cpu_generic.machine import Machine

HOST = tvm.target.Target.from_device("cpu")


def build(k):
    compiled = tvm.compile(k.finish().with_attr("global_symbol", "main"), HOST)

    def run(*arrays):
        tensors = [tvm.runtime.tensor(array) for array in arrays]
        compiled["main"](*tensors)
        return tensors[-1].numpy()

    return run


@pytest.mark.parametrize(
    "options, lanes, registers",
    [
        ({"mtriple": "x86_64-linux-gnu"}, 4, 16),
        ({"mtriple": "x86_64-linux-gnu", "mcpu": "haswell"}, 8, 16),
        ({"mtriple": "x86_64-linux-gnu", "mcpu": "skylake-avx512"}, 16, 32),
        ({"mtriple": "aarch64-linux-gnu"}, 4, 32),
    ],
)
def test_machine_comes_from_the_target(options, lanes, registers):
    machine = Machine.of(tvm.target.Target({"kind": "llvm", **options}))
    assert (machine.lanes(), machine.registers) == (lanes, registers)


def test_parallel_visits_each_item_once_on_either_side_of_the_threshold():
    k, n = KernelBuilder(Machine.of(HOST)), tvm.ir.Var("n", "int64")
    x = k.tensor([n], "float32")

    def increment(begin, end):
        with k.loop(begin, end) as i:
            k.store(x, i * 8, k.load(x, i * 8, 8, count=n - i * 8) + 1.0, count=n - i * 8)

    k.parallel(divide_up(n, 8), n, increment)
    run = build(k)
    for size in (0, 1, 7, 8, 9, PARALLEL_WORK - 1, PARALLEL_WORK + 1):
        values = np.arange(size, dtype="float32")
        np.testing.assert_array_equal(run(values), values + 1)


def test_a_team_sees_what_was_written_before_a_barrier():
    k, n = KernelBuilder(Machine.of(HOST)), tvm.ir.Var("n", "int64")
    x, y = k.tensor([n], "int64"), k.tensor([n], "bool")
    mirrored = k.scratch(n, "int64")
    with k.team():
        with k.shared_loop(n, barrier=True) as i:
            k.store(mirrored, n - 1 - i, k.load(x, i))
        with k.shared_loop(n) as i:
            k.store(y, i, k.load(mirrored, i) > 10)
    values = np.arange(5000)
    np.testing.assert_array_equal(build(k)(values, np.zeros(5000, bool)), values[::-1] > 10)


def test_an_error_in_a_subroutine_reaches_the_caller():
    k = KernelBuilder(Machine.of(HOST))
    x = k.tensor([1], "int64")

    def halve_until_odd():
        k.require(k.load(x, 0) > 0, "not positive")
        with k.repeat_while(lambda: (k.load(x, 0) % 2).equal(0)):
            k.store(x, 0, k.load(x, 0) // 2)

    k.outline("halve", halve_until_odd)
    run = build(k)
    assert run(np.array([40]))[0] == 5
    with pytest.raises(ValueError, match="not positive"):
        run(np.array([0]))


def test_equal_subroutines_are_compiled_once():
    def kernel(name):
        k = KernelBuilder(Machine.of(HOST))
        x = k.tensor([1], "int64")
        k.outline("increment", lambda: k.store(x, 0, k.load(x, 0) + 1))
        return k.finish().with_attr("global_symbol", name)

    mod = tvm.IRModule({name: kernel(name) for name in ("first", "second")})
    lines = tvm.tirx.build(mod, HOST).inspect_source("ll").splitlines()
    assert sum(line.startswith("define") and "@increment" in line for line in lines) == 1


@pytest.mark.parametrize("in_subroutine", [False, True])
def test_an_error_frees_the_workspace(in_subroutine):
    k = KernelBuilder(Machine.of(HOST))
    x, workspace = k.tensor([1], "int64"), k.scratch(10**6, "int64")
    left_behind = k.load(workspace, 10**5)
    k.store(workspace, 10**5, k.load(x, 0))
    k.store(x, 0, left_behind)

    def fail():
        k.require(k.load(workspace, 10**5) < 0, "not negative")

    k.outline("fail", fail) if in_subroutine else fail()
    main = tvm.compile(k.finish().with_attr("global_symbol", "main"), HOST)["main"]
    for mark in 7, 8:
        seen = tvm.runtime.tensor(np.int64([mark]))
        with pytest.raises(ValueError, match="not negative"):
            main(seen)
    assert seen.numpy() == 7  # The second call got the first one's memory.


if __name__ == "__main__":
    tvm.testing.main()
