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
"""Compares the importer with onnxruntime, for its tests."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
import onnxruntime

import tvm
from tvm import relax

from .onnx_frontend import from_onnx


def parse(graph: str, opset: int = 18, **initializers: Any) -> onnx.ModelProto:
    """A model from a graph in ONNX's text syntax, without its name."""
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> g {graph}')
    for name, value in initializers.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
    return model


def noise(*shape: int, dtype: str = "float32") -> np.ndarray:
    """Normal noise that depends only on the shape."""
    return np.random.default_rng([len(shape), *shape]).standard_normal(shape).astype(dtype)


def build(model: onnx.ModelProto, **options: Any) -> Callable[..., list[Any]]:
    """Import and compile a model, as a function from arrays to the list of its outputs."""
    module, params = relax.frontend.detach_params(from_onnx(model, **options))
    main = relax.VirtualMachine(tvm.compile(module, "llvm"), tvm.cpu())["main"]

    def wrap(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(wrap, value))
        return tvm.runtime.tensor(np.asarray(value))

    def unwrap(value: Any) -> Any:
        return value.numpy() if hasattr(value, "numpy") else list(map(unwrap, value))

    def run(*inputs: Any) -> list[Any]:
        result = unwrap(main(*wrap(inputs), *params.get("main", [])))
        return result if len(model.graph.output) > 1 else [result]

    return run


def assert_close(actual: Any, desired: Any, tolerance: float = 1e-5) -> None:
    """Assert equal structure, shapes and types, equal integers, and floats that are close."""
    if isinstance(desired, list):
        for pair in zip(actual, desired, strict=True):
            assert_close(*pair, tolerance)
    elif desired.dtype.kind == "f":
        np.testing.assert_allclose(actual, desired, tolerance, tolerance, strict=True)
    else:
        np.testing.assert_array_equal(actual, desired, strict=True)


def check(
    model: onnx.ModelProto, *feeds: Sequence[Any], tolerance: float = 1e-5, **options: Any
) -> Callable[..., list[Any]]:
    """Compile a model once, and compare it with onnxruntime twice on each list of inputs.

    A tuple among the inputs is a sequence. The compiled model is returned.
    """
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings.intra_op_num_threads, settings.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), settings)
    run = build(model, **options)
    for feed in feeds:
        values = [list(x) if isinstance(x, tuple) else np.asarray(x) for x in feed]
        expected = session.run(None, {i.name: x for i, x in zip(session.get_inputs(), values)})
        for _ in range(2):
            assert_close(run(*feed), expected, tolerance)
    return run
