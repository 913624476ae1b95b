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
"""Compiles small functions with the CPU pipeline, for the tests of its rules."""

from collections.abc import Callable
from typing import Any

import numpy as np

import tvm
from tvm import relax
from tvm.target import Target

from ...frontend.lowering.testing import Signature, trace
from .graph import operator_name
from .pipeline import kernel_passes


def operators(body: Callable[..., Any], *signatures: Signature) -> list[str]:
    """Name the operators that are left after the rules. A kernel is a "call_tir"."""
    target = Target.from_device("cpu")
    mod = tvm.transform.Sequential(kernel_passes(target))(trace(body, *signatures))
    values = [binding.value for block in mod["main"].body.blocks for binding in block.bindings]
    return [name for name in map(operator_name, values) if name]


def build(
    body: Callable[..., Any], *signatures: Signature, target: Any = None, pipeline: str = "default"
) -> Callable[..., Any]:
    """Compile ``body(bb, *inputs)``, by default for this CPU, as a function of arrays."""
    target = Target.from_device("cpu") if target is None else Target(target)
    executable = tvm.compile(trace(body, *signatures), target, relax_pipeline=pipeline)
    vm = relax.VirtualMachine(executable, tvm.cpu())

    def run(*arrays: Any) -> Any:
        result = vm["main"](*(tvm.runtime.tensor(np.asarray(array)) for array in arrays))
        return result.numpy() if hasattr(result, "numpy") else [item.numpy() for item in result]

    return run


def noise(*shape: int, dtype: str = "float32") -> np.ndarray:
    """Return seeded values of both signs: around 1 for floats, and up to 100 for integers."""
    values = np.random.default_rng(shape).standard_normal(shape)
    if dtype == "bool":
        return np.asarray(values > 0)
    return np.asarray(values if "float" in dtype else (values * 30).astype("int64"), dtype)
