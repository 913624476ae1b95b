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
"""Threads that meet at each step."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm import tirx
from tvm.relax.backend.cpu_generic.builder import PARALLEL_WORK, KernelBuilder
from tvm.relax.backend.cpu_generic.loops import crew
from tvm.relax.backend.cpu_generic.machine import Machine

SIZE, STEPS = 40, 501


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_each_step_sees_the_one_before(threads, monkeypatch):
    """With more threads than cores, the crew breaks up on the way."""
    target = tvm.target.Target.from_device("cpu")
    k = KernelBuilder(Machine.of(target))
    memory = k.tensor([2 * SIZE + crew.MOST_THREADS * crew.SIGNAL_SIZE], "float32")

    def rotate(thread, members):
        team = crew.Crew(k, memory.at(2 * SIZE), thread, members, tirx.const(False), 0)
        share = team.share(SIZE, 4)
        with k.loop(STEPS) as step:
            with k.loop(*share()) as i:
                value = k.load(memory, step % 2 * SIZE + (i + 17) % SIZE)
                k.store(memory, (step + 1) % 2 * SIZE + i, value)
            team.meet(team.splits(), 1)

    crew.on_each_thread(k, PARALLEL_WORK, rotate)
    main = tvm.compile(k.finish().with_attr("global_symbol", "main"), target)["main"]
    start = np.zeros(2 * SIZE + crew.MOST_THREADS * crew.SIGNAL_SIZE, "float32")
    start[:SIZE] = np.arange(SIZE)
    tensor = tvm.runtime.tensor(start)
    monkeypatch.setenv("TVM_NUM_THREADS", str(threads))
    # Each Python thread gets a pool of its own.
    with ThreadPoolExecutor(1) as executor:
        executor.submit(main, tensor).result()
    np.testing.assert_array_equal(
        tensor.numpy()[SIZE : 2 * SIZE], np.roll(start[:SIZE], -17 * STEPS)
    )


if __name__ == "__main__":
    tvm.testing.main()
