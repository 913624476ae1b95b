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
"""Builds and runs small functions, for the tests of the lowering."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import tvm
from tvm import relax, tirx

from .builder import Builder

Signature = Sequence[int | str] | tuple[Sequence[int | str], str]
"""A float32 shape such as ``["n", 3]``, or a shape and a type such as ``(["n"], "int64")``."""


def trace(body: Callable[..., Any], *signatures: Signature) -> tvm.IRModule:
    """A module whose ``main`` is ``body(bb, *inputs)``. Dims of one name are one variable."""
    sizes: dict[str, tirx.Var] = {}
    inputs = []
    for index, signature in enumerate(signatures):
        shape, dtype = signature if isinstance(signature, tuple) else (signature, "float32")
        dims = [
            sizes.setdefault(dim, tirx.Var(dim, "int64")) if isinstance(dim, str) else dim
            for dim in shape
        ]
        inputs.append(relax.Var(f"x{index}", relax.TensorType(dims, dtype)))
    bb = Builder()
    with bb.function("main", inputs):
        with bb.dataflow():
            result = bb.emit_output(body(bb, *inputs))
        bb.emit_func_output(result)
    return bb.get()


def build(body: Callable[..., Any], *signatures: Signature) -> Callable[..., Any]:
    """Compile :func:`trace` for the CPU, as a function of arrays."""
    vm = relax.VirtualMachine(tvm.compile(trace(body, *signatures), "llvm"), tvm.cpu())

    def run(*arrays: Any) -> Any:
        result = vm["main"](*(tvm.runtime.tensor(np.asarray(array)) for array in arrays))
        return result.numpy() if hasattr(result, "numpy") else [item.numpy() for item in result]

    return run


def ramp(*shape: int, dtype: str = "float32") -> np.ndarray:
    """1, 2, 3, ... in the given shape, so that a misplaced element shows."""
    return np.arange(1, int(np.prod(shape)) + 1).reshape(shape).astype(dtype)


def assert_same(actual: np.ndarray, desired: Any) -> None:
    """Assert one shape, one type and the very same values."""
    np.testing.assert_array_equal(actual, desired, strict=True)
