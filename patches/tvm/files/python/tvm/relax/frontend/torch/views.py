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
"""Calls the operators whose results are views, and works out how to write those back."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from ..lowering import as_tensor, dims, dtype_of, scalars
from ..lowering.creation import iota
from ..lowering.reshaping import reshape
from ..lowering.scattering import scatter_nd
from .builder import Builder
from .handles import Handle, View, leaves, map_leaves
from .operands import Tensor, stand_in
from .registry import Operator


def call_view(
    bb: Builder, found: Operator, target: Any, source: Handle, args: Any, kwargs: Any
) -> Any:
    """Call an operator whose results share their elements with ``source``."""

    def take(index: int, x: Tensor) -> Tensor:
        return as_tensor(bb, leaves(found.function(bb, x, *args, **kwargs))[index])

    def put(index: int, x: Tensor, changed: Tensor) -> Tensor:
        if found.put:
            return as_tensor(bb, found.put(bb, x, changed, *args, **kwargs))
        return _put_elements(bb, x, changed, functools.partial(take, index))

    def replay(index: int, x: torch.Tensor) -> torch.Tensor:
        rest, named = map_leaves(functools.partial(stand_in, bb), (args, kwargs))
        function = getattr(torch.Tensor, target) if isinstance(target, str) else target
        return leaves(function(x, *rest, **named))[index]

    def handle(index: int, value: Tensor) -> Handle:
        value = as_tensor(bb, value)
        if dtype_of(value) != dtype_of(source.read()):
            return Handle(bb, value)
        if value.same_as(source.read()) and not found.may_copy:
            return source
        steps = [functools.partial(step, index) for step in (take, put, replay)]
        return Handle(bb, value, View(source, steps[0], steps[1], steps[2], found.may_copy))

    result = found.function(bb, source.read(), *args, **kwargs)
    if isinstance(result, list | tuple):
        return tuple(handle(index, value) for index, value in enumerate(result))
    return handle(0, result)


def _put_elements(
    bb: Builder, x: Tensor, changed: Tensor, take: Callable[[Tensor], Tensor]
) -> Tensor:
    """Write any view back, by taking the same view of the elements' positions."""
    shape = dims(bb, x)
    size, count = scalars.product(shape), scalars.product(dims(bb, changed))
    positions = reshape(bb, take(reshape(bb, iota(bb, size), shape)), [count, 1])
    flat = scatter_nd(bb, reshape(bb, x, [size]), positions, reshape(bb, changed, [count]))
    return reshape(bb, flat, shape)
