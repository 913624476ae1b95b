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
"""Modules and Python functions, which an FX graph calls as a whole.

Each is run on proxies, so that it comes apart into the operators that it calls. That covers
``torch.nn`` and ``torch.nn.functional`` with their own handling of options and defaults.
"""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any

import torch

import tvm

from ...lowering import scalars
from ..handles import Handle, leaves, map_leaves, read
from ..operands import Float, is_tensor
from ..registry import fallback, find
from ..translator import GraphTranslator
from .numbers import truth

_REFLECTED = "add sub mul div truediv floordiv mod pow matmul and or xor lshift rshift".split()


class _Proxy(torch.Tensor):
    """Stands for a tensor, or for a number that is known only at run time."""

    tracer: "_Tracer"
    stands_for: Any

    @classmethod
    def __torch_function__(cls, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        proxy = next(leaf for leaf in leaves((args, kwargs)) if isinstance(leaf, cls))
        return proxy.tracer.call(function, args, kwargs or {})


class _Tracer:
    """Passes the operations on proxies to a translator."""

    def __init__(self, translator: GraphTranslator) -> None:
        self._translator = translator
        # One proxy for each tensor, since code such as attention asks whether `query is key`.
        self._proxies: dict[int, _Proxy] = {}

    def to_proxies(self, values: Any) -> Any:
        def proxy(value: Any) -> Any:
            if not isinstance(value, Handle | Float | tvm.ir.Expr):
                return value
            if id(value) not in self._proxies:
                new = self._proxies[id(value)] = torch.empty(()).as_subclass(_Proxy)
                new.tracer, new.stands_for = self, value
            return self._proxies[id(value)]

        return map_leaves(proxy, self._translator.wrap(values))

    def from_proxies(self, values: Any) -> Any:
        bare = map_leaves(lambda x: x.stands_for if isinstance(x, _Proxy) else x, values)
        return self._translator.wrap(bare)

    def call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        name = function.__name__
        is_method = getattr(torch.Tensor, name, None) is function
        if inspect.isfunction(function) and not is_method and not find(function, on_numbers=True):
            return torch.overrides.redispatch_function(function, (_Proxy,), args, kwargs)
        args, kwargs = self.from_proxies((args, kwargs))
        if name == "__bool__":
            return self._decide(read(args[0]))
        if name in ("__format__", "__repr__"):
            return "a run-time value"
        if name in ("__int__", "__index__", "__float__"):
            raise ValueError("its code needs a Python number where there is a run-time value")
        if name == "__get__":
            function, args = getattr, (*args, function.__self__.__name__)
        elif name.startswith("__r") and name[3:-2] in _REFLECTED:
            function, args = name[3:-2], args[::-1]
        elif is_method:
            function = name.strip("_") if name.startswith("__") else name
        return self.to_proxies(self._translator.call(function, *args, **kwargs))

    def _decide(self, value: Any) -> bool:
        bb = self._translator.block_builder
        if is_tensor(value) or not bb.data_variables.isdisjoint(
            scalars.variables(truth(bb, value))
        ):
            raise ValueError("its code branches on the contents of a tensor")
        return bb.decide(truth(bb, value), "the code takes another path for these sizes")


def _run_module(
    module: torch.nn.Module, translator: GraphTranslator, /, *args: Any, **kw: Any
) -> Any:
    tracer = _Tracer(translator)
    attributes = leaves([vars(part) for part in module.modules()])
    proxies = {id(x): tracer.to_proxies(x) for x in attributes if isinstance(x, torch.Tensor)}
    args, kw = tracer.to_proxies((args, kw))
    return tracer.from_proxies(copy.deepcopy(module, proxies)(*args, **kw))


def _run_function(function: Any, translator: GraphTranslator, /, *args: Any, **kw: Any) -> Any:
    tracer = _Tracer(translator)
    args, kw = tracer.to_proxies((args, kw))
    return tracer.from_proxies(function(*args, **kw))


@fallback
def _python_code(target: Any) -> Callable[..., Any] | None:
    if isinstance(target, torch.nn.Module):
        return functools.partial(_run_module, target)
    return functools.partial(_run_function, target) if inspect.isfunction(target) else None
