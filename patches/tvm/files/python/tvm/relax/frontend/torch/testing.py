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
"""Compares the importers with PyTorch, for their tests."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

import tvm
from tvm import relax, tirx

from . import from_exported_program, from_fx
from .handles import leaves

IMPORTERS = ("export", "fx")

Feed = Sequence[torch.Tensor]


def noise(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    """Values of both signs, mostly within 10 of zero, that depend only on the shape."""
    values = np.random.default_rng([*shape, len(shape)]).standard_normal(shape)
    return torch.tensor(values * 4).to(dtype)


def as_module(function: Callable[..., Any], arity: int) -> torch.nn.Module:
    """A module in evaluation mode that calls a function, or another module, on its inputs."""
    forwards = (
        lambda self, x: self.function(x),
        lambda self, x, y: self.function(x, y),
        lambda self, x, y, z: self.function(x, y, z),
    )
    module = type("Model", (torch.nn.Module,), {"forward": forwards[arity - 1]})()
    module.function = function
    return module.eval()


def load(importer: str, function: Callable[..., Any], *feeds: Feed, **options: Any) -> tvm.IRModule:
    """Import a function. An axis is dynamic if the feeds differ in it; the first is the example."""
    module = as_module(function, len(feeds[0]))
    shapes = [
        [sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*(x.shape for x in tensors))]
        for tensors in zip(*feeds)
    ]
    if importer == "fx":
        info = [
            ([tirx.Var(f"n{i}{a}", "int64") if n is None else n for a, n in enumerate(s)], x.dtype)
            for i, (s, x) in enumerate(zip(shapes, feeds[0]))
        ]
        return from_fx(torch.fx.symbolic_trace(module), info, **options)
    dynamic = [{a: torch.export.Dim.DYNAMIC for a, n in enumerate(s) if n is None} for s in shapes]
    example = tuple(x.clone() for x in feeds[0])
    return from_exported_program(
        torch.export.export(module, example, dynamic_shapes=dynamic), **options
    )


def build(mod: tvm.IRModule) -> Callable[..., list[torch.Tensor]]:
    """Compile a module for the CPU, as a function from tensors to a flat list of tensors."""
    vm = relax.VirtualMachine(tvm.compile(mod, "llvm"), tvm.cpu())

    def flatten(value: Any) -> list[torch.Tensor]:
        if isinstance(value, tvm.runtime.Tensor):
            return [torch.from_dlpack(value)]
        if isinstance(value, int | float):
            return [_as_tensor(value)]
        return [tensor for item in value for tensor in flatten(item)]

    def argument(x: Any) -> Any:
        return tvm.runtime.tensor(x.numpy()) if isinstance(x, torch.Tensor) else x

    return lambda *inputs: flatten(vm["main"](*map(argument, inputs)))


def compare(run: Callable[..., Any], function: Callable[..., Any], *feeds: Feed) -> None:
    """Assert that a compiled function gives PyTorch's shapes, types and values for each feed."""
    for feed in feeds:
        with torch.no_grad():
            expected = leaves(function(*(x.clone() for x in feed)))
        expected = [_as_tensor(value) for value in expected]
        torch.testing.assert_close(run(*feed), expected, rtol=1e-4, atol=1e-4, equal_nan=True)


def check(
    importer: str, function: Callable[..., Any], *feeds: Feed, **options: Any
) -> Callable[..., list[torch.Tensor]]:
    """:func:`load`, :func:`build` and :func:`compare`. Returns the compiled function."""
    run = build(load(importer, function, *feeds, **options))
    compare(run, function, *feeds)
    return run


def _as_tensor(value: Any) -> torch.Tensor:
    return torch.as_tensor(value, dtype=torch.float64 if isinstance(value, float) else None)
