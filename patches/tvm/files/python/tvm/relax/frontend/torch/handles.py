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
"""Tensors that change in place, and the views that share their elements.

Relax values never change. A :class:`Handle` stands for one PyTorch tensor, and holds the value that
it has now. A write to a view goes on to the tensor that it is a view of, and that tensor's other
views are taken anew when they are next read.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from .builder import Builder
from .operands import Tensor, stand_in


@dataclass(frozen=True)
class View:
    """How a tensor is a view of another."""

    source: "Handle"
    take: Callable[[Tensor], Tensor]
    """From the source's value to the view's."""
    put: Callable[[Tensor, Tensor], Tensor]
    """From the source's value and a new value of the view to the source's new value."""
    replay: Callable[[torch.Tensor], torch.Tensor]
    """``take`` in PyTorch."""
    may_copy: bool
    """Whether PyTorch makes a copy instead, if the source's strides call for that."""


class Handle:
    """A PyTorch tensor, as the Relax value that it has at this point of the program."""

    def __init__(self, bb: Builder, value: Tensor, view: View | None = None) -> None:
        self._bb, self._value, self._view = bb, value, view
        self._views: list[Handle] = []
        self._is_stale = False
        if view:
            view.source._views.append(self)

    def read(self) -> Tensor:
        """The current value."""
        if self._is_stale and self._view:
            self._value, self._is_stale = self._view.take(self._view.source.read()), False
        return self._value

    def write(self, value: Tensor) -> None:
        """Replace the elements with those of a tensor of the same shape and type."""
        if self._view and self._is_shared:
            self._view.source.write(self._view.put(self._view.source.read(), value))
        else:
            self._expire_views()
        self._value, self._is_stale = value, False

    def rebind(self, value: Tensor) -> None:
        """Give the tensor another shape, as ``unsqueeze_`` does."""
        if self._view or self._views:
            raise ValueError("cannot change the shape of a tensor in place while it has views")
        self._value = value

    def _expire_views(self) -> None:
        for handle in self._views:
            if handle._is_shared:
                handle._is_stale = True
                handle._expire_views()

    @functools.cached_property
    def _is_shared(self) -> bool:
        """Whether this view really has the elements of its source."""
        assert self._view
        source = self._view.source
        return not self._view.may_copy or torch._C._is_alias_of(self._layout, source._layout)

    @functools.cached_property
    def _layout(self) -> torch.Tensor:
        """A tensor without data that has the strides of this one."""
        if self._view:
            return self._view.replay(self._view.source._layout)
        return stand_in(self._bb, self._value)


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    """Apply a function to whatever is inside lists, tuples, dicts and slices."""
    if isinstance(value, list | tuple):
        items = [map_leaves(function, item) for item in value]
        if hasattr(value, "_fields"):
            return type(value)(*items)
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, dict):
        return {key: map_leaves(function, item) for key, item in value.items()}
    if isinstance(value, slice):
        return slice(*map_leaves(function, (value.start, value.stop, value.step)))
    return function(value)


def leaves(value: Any) -> list[Any]:
    """Whatever is inside lists, tuples, dicts and slices."""
    found: list[Any] = []
    map_leaves(found.append, value)
    return found


def read(value: Any) -> Any:
    """The value with what each handle in it holds now."""
    return map_leaves(lambda leaf: leaf.read() if isinstance(leaf, Handle) else leaf, value)
