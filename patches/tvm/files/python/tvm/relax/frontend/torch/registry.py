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
"""The table from PyTorch's operators to the functions that translate them.

An operator has one name, however it is spelled: ``aten.clamp.Tensor``, ``torch.clamp`` and the
method ``clamp`` are all "clamp". Its parameters have the names that PyTorch gives them. Its
in-place form, "clamp_", needs no translation of its own.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import torch

from ..lowering.packages import import_modules

_Function = TypeVar("_Function", bound=Callable[..., Any])

_LIBRARIES = ("torch", "_operator", "math", "builtins")
_PYTHON_WRAPPERS = ("torch.nn.functional", "torch.functional")
_AUGMENTED = {
    spelling: name
    for name in "add sub mul truediv floordiv mod pow and or xor lshift rshift".split()
    for spelling in (f"i{name}", f"__i{name}__")
}
_NOT_IN_PLACE = ("and_", "or_", "not_", "is_")


@dataclass(frozen=True)
class Operator:
    """A translating function. See :func:`converts` and :func:`expands` for the rest."""

    function: Callable[..., Any]
    view: bool = False
    may_copy: bool = False
    put: Callable[..., Any] | None = None
    is_expansion: bool = False


_OPERATORS: dict[str, Operator] = {}
_NUMBER_OPERATORS: dict[str, Operator] = {}
_FALLBACKS: list[Callable[[Any], Callable[..., Any] | None]] = []


def converts(
    *names: str, view: bool = False, may_copy: bool = False, put: Callable[..., Any] | None = None
) -> Callable[[_Function], _Function]:
    """Register ``function(bb, *args, **kwargs)``, which gets and returns Relax values.

    It raises ValueError for what it cannot translate exactly.

    Parameters
    ----------
    names : str
        The operators. A name may carry an overload, as in "upsample_nearest2d.vec". That of
        a method is "method".

    view : bool
        Whether the results share their elements with the first argument.

    may_copy : bool
        Whether they do so only if the strides of that argument allow it.

    put : Optional[Callable]
        ``put(bb, input, changed, *args, **kwargs)`` gives the first argument after a write to the
        view. Without it, the elements are written back one by one.
    """
    return _register(_OPERATORS, names, view=view or may_copy, may_copy=may_copy, put=put)


def converts_numbers(*names: str) -> Callable[[_Function], _Function]:
    """Like :func:`converts`, for calls in which no argument is a tensor."""
    return _register(_NUMBER_OPERATORS, names)


def expands(*names: str) -> Callable[[_Function], _Function]:
    """Register ``function(translator, *args, **kwargs)``, which calls operators or graphs.

    Its tensors are handles, so that views and writes keep their meaning across it.
    """
    return _register(_OPERATORS, names, is_expansion=True)


def fallback(function: _Function) -> _Function:
    """Register a function that offers an expansion, or None, for a target with no translation."""
    _FALLBACKS.append(function)
    return function


def _register(
    table: dict[str, Operator], names: tuple[str, ...], **traits: Any
) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        table.update(dict.fromkeys(names, Operator(function, **traits)))
        return function

    return register


def name_of(target: Any) -> str:
    """The name of a function, of a method given as a string, or of a module's class.

    What only looks like one of PyTorch's operators has its library in its name.
    """
    if isinstance(target, str):
        return target
    if isinstance(target, torch._ops.OpOverload | torch._ops.OpOverloadPacket):
        namespace, name = str(target).split(".")[:2]
        return name if namespace == "aten" else f"{namespace}.{name}"
    if isinstance(target, torch.nn.Module):
        target = type(target)
    module = getattr(target, "__module__", None) or "torch"
    is_wrapper = inspect.isfunction(target) and module in _PYTHON_WRAPPERS
    is_operator = module.split(".")[0] in _LIBRARIES and not inspect.isclass(target)
    return target.__name__ if is_operator and not is_wrapper else f"{module}.{target.__name__}"


def functional_form(target: Any) -> Any:
    """What an in-place operator computes, or None for any other operator."""
    name = name_of(target)
    if name in _AUGMENTED:
        return _AUGMENTED[name]
    if not name.endswith("_") or name.endswith("__") or name in _NOT_IN_PLACE or "." in name:
        return None
    return name[:-1] if isinstance(target, str) else getattr(torch.ops.aten, name[:-1], name[:-1])


def find(target: Any, on_numbers: bool = False) -> Operator | None:
    """The translation that is registered for a target."""
    import_modules(f"{__package__}.operators")
    name = name_of(target)
    if on_numbers and name in _NUMBER_OPERATORS:
        return _NUMBER_OPERATORS[name]
    overload = "method" if isinstance(target, str) else getattr(target, "_overloadname", "")
    return _OPERATORS.get(f"{name}.{overload}") or _OPERATORS.get(name)


def resolve(target: Any, on_numbers: bool = False) -> Operator | None:
    """What :func:`find` gives, or else an expansion that a fallback offers."""
    operator = find(target, on_numbers)
    if operator:
        return operator
    expansion = next(filter(None, (offer(target) for offer in _FALLBACKS)), None)
    return Operator(expansion, is_expansion=True) if expansion else None
