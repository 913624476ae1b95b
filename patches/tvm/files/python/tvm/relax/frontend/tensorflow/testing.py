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
"""Compares the importer with TensorFlow, for its tests."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

import tvm
from tvm import relax

from .importer import from_tensorflow

#: The sizes at which :func:`check` runs a function whose dims are named n, m and k.
SIZES = ({"n": 3, "m": 7, "k": 5}, {"n": 1, "m": 10, "k": 8})


@dataclass(frozen=True)
class Random:
    """An input with uniform values in ``[low, high)``. A string in its shape is an unknown dim."""

    shape: Sequence[int | str]
    dtype: str = "float32"
    low: float = -2
    high: float = 2

    def draw(self, sizes: Mapping[str, int], rng: np.random.Generator) -> np.ndarray:
        """An array for the given sizes of the named dims."""
        shape = [sizes[dim] if isinstance(dim, str) else dim for dim in self.shape]
        values = np.asarray(rng.uniform(self.low, self.high, shape))
        if self.dtype == "bool":
            return np.asarray(values > 0)
        return np.asarray(np.floor(values) if "int" in self.dtype else values).astype(self.dtype)


def build(module: tvm.IRModule) -> Callable[..., list[np.ndarray]]:
    """Compile a module for the CPU, as a function from arrays to a list of arrays."""
    vm = relax.VirtualMachine(tvm.compile(module, "llvm"), tvm.cpu())

    def run(*arrays: Any) -> list[np.ndarray]:
        result = vm["main"](*(tvm.runtime.tensor(np.asarray(array)) for array in arrays))
        return [item.numpy() for item in ([result] if hasattr(result, "numpy") else result)]

    return run


def assert_close(actual: Sequence[np.ndarray], desired: Any, tolerance: float = 1e-5) -> None:
    """Assert equal shapes and types, equal integers, and floats that are close."""
    expected = [np.asarray(value) for value in tf.nest.flatten(desired)]
    for index, (got, wanted) in enumerate(zip(actual, expected, strict=True)):
        where = f"output {index}"
        assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype), (where, got, wanted)
        allowed = tolerance if wanted.dtype.kind == "f" else 0
        np.testing.assert_allclose(got, wanted, allowed, allowed, err_msg=where)


def _specs(inputs: Sequence[Any]) -> list[Any]:
    given = [x if isinstance(x, Random) else np.asarray(x) for x in inputs]
    return [
        tf.TensorSpec([None if isinstance(dim, str) else dim for dim in x.shape], x.dtype)
        for x in given
    ]


def trace(function: Callable[..., Any], *inputs: Any) -> Any:
    """The ConcreteFunction for inputs that are :class:`Random` or arrays."""
    wrapped = tf.function(lambda *xs: function(*xs), autograph=False)
    return wrapped.get_concrete_function(*_specs(inputs))


def check(
    function: Callable[..., Any],
    *inputs: Any,
    sizes: Sequence[Mapping[str, int]] = SIZES,
    tolerance: float = 1e-5,
    export: Callable[[Any], Any] = lambda concrete: concrete,
) -> None:
    """Compile a function once, and compare it with TensorFlow twice at each of the sizes.

    `export` turns the ConcreteFunction into the form that is imported.
    """
    concrete = trace(function, *inputs)
    module = from_tensorflow(export(concrete))
    _compare(module, lambda arrays: concrete(*map(tf.constant, arrays)), inputs, sizes, tolerance)


def check_v1(function: Callable[..., Any], *inputs: Any, tolerance: float = 1e-5) -> None:
    """:func:`check` for a graph of TensorFlow 1: Switch, Merge and TensorArrayV3 nodes."""
    v1 = tf.compat.v1
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            placeholders = [v1.placeholder(spec.dtype, spec.shape) for spec in _specs(inputs)]
            results = tf.nest.flatten(function(*placeholders))
    finally:
        v1.enable_control_flow_v2()
    module = from_tensorflow(graph, outputs=[result.name for result in results])
    with v1.Session(graph=graph) as session:
        reference = session.make_callable(results, placeholders)
        _compare(module, lambda arrays: reference(*arrays), inputs, SIZES, tolerance)


def _compare(
    module: tvm.IRModule,
    reference: Callable[[list[np.ndarray]], Any],
    inputs: Sequence[Any],
    sizes: Sequence[Mapping[str, int]],
    tolerance: float,
) -> None:
    run, rng = build(module), np.random.default_rng(0)
    for size in sizes:
        arrays = [x.draw(size, rng) if isinstance(x, Random) else np.asarray(x) for x in inputs]
        expected = reference(arrays)
        for _ in range(2):
            assert_close(run(*arrays), expected, tolerance)
