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
"""Tensors in a library's read-only data."""

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm.relax.backend.cpu_generic.builder import KernelBuilder
from tvm.relax.backend.cpu_generic.machine import Machine
from tvm.tirx.transform.embedded import EMBEDDED_TENSORS, embedded_name

TARGET = tvm.target.Target("llvm")


def copy_of(values):
    k = KernelBuilder(Machine.of(TARGET))
    tensor = tvm.runtime.tensor(values)
    source, out = k.external(embedded_name(tensor), "uint8"), k.tensor(values.shape, "uint8")
    with k.loop(values.size) as i:
        k.store(out, i, k.load(source, i))
    return k.finish().with_attr(EMBEDDED_TENSORS, {embedded_name(tensor): tensor})


@pytest.mark.parametrize("exported", [False, True])
def test_every_byte_survives(exported, tmp_path):
    every = np.random.default_rng(0).integers(0, 256, 100_000, "uint8")
    arrays = {
        "every": every,
        "again": every,
        "escape": np.uint8(list(b'\\5C\\"\0')),
        "empty": every[:0],
    }
    mod = {name: copy_of(x).with_attr("global_symbol", name) for name, x in arrays.items()}
    library = tvm.compile(tvm.IRModule(mod), TARGET)
    if exported:
        library.export_library(str(tmp_path / "copies.so"))
        library = tvm.runtime.load_module(str(tmp_path / "copies.so"))
    for name, values in arrays.items():
        out = tvm.runtime.empty(values.shape, "uint8")
        library[name](out)
        np.testing.assert_array_equal(out.numpy(), values)


if __name__ == "__main__":
    tvm.testing.main()
