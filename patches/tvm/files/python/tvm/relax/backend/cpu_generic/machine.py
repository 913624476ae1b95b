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
"""What the kernel generators need to know about a CPU."""

import functools
from dataclasses import dataclass, replace

from tvm import DataType
from tvm.target import Target, codegen


@dataclass(frozen=True)
class Machine:
    """The vector unit of an LLVM target.

    Parameters
    ----------
    vector_bytes : int
        The size of a vector register.

    registers : int
        The number of vector registers.

    has_masks : bool
        Whether one instruction loads or stores some of a vector's lanes.

    converts_float16 : bool
        Whether one instruction converts a vector between float16 and float32.

    yield_function : str
        The function of the operating system that lets another thread have the core.
    """

    vector_bytes: int
    registers: int
    has_masks: bool
    converts_float16: bool
    yield_function: str = "sched_yield"

    @staticmethod
    def of(target: Target) -> "Machine":
        """Describe an LLVM target. An unknown CPU gets the least that today's CPUs offer."""
        return _describe(str(target))

    def lanes(self, dtype: str = "float32") -> int:
        """Return how many elements of `dtype` fit a vector register."""
        return self.vector_bytes // DataType(dtype).itemsize


@functools.cache
def _describe(target_json: str) -> Machine:
    target = Target(target_json)
    triple = str(target.attrs.get("mtriple", "")) or codegen.llvm_get_system_triple()
    machine = _vector_unit(target, triple)
    return replace(machine, yield_function="SwitchToThread") if "windows" in triple else machine


def _vector_unit(target: Target, triple: str) -> Machine:
    if triple.startswith(("aarch64", "arm64")):
        return Machine(16, 32, has_masks=False, converts_float16=True)
    if triple.startswith("x86_64"):
        features = codegen.llvm_get_cpu_features(target)
        if "avx512vl" in features:
            return Machine(64, 32, has_masks=True, converts_float16=True)
        if "avx" in features:
            return Machine(32, 16, has_masks=True, converts_float16="f16c" in features)
    return Machine(16, 16, has_masks=False, converts_float16=False)
