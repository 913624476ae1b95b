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
"""The table from ONNX's operators to the functions that translate them."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ..lowering import Builder, const
from ..lowering.packages import import_modules

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Operator:
    """A translating function, and the names of the inputs that it wants to know at import."""

    function: Callable[..., Any]
    settings: Sequence[str] = ()

    @functools.cached_property
    def _parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function).parameters

    @functools.cached_property
    def input_names(self) -> list[str]:
        """The names of the inputs, but for a variadic tail."""
        parameters = self._parameters.values()
        return [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD][1:]

    def __call__(
        self, bb: Builder, inputs: list[Any], attributes: dict[str, Any], context: dict[str, Any]
    ) -> Any:
        parameters, names = self._parameters, self.input_names
        kinds = {p.kind for p in parameters.values()}
        if len(inputs) > len(names) and inspect.Parameter.VAR_POSITIONAL not in kinds:
            raise ValueError(f"it has {len(inputs)} inputs, but takes at most {len(names)}")
        given = dict.fromkeys(names) | dict(zip(names, inputs))
        keywords = {name: value for name, value in context.items() if name in parameters}
        for name, value in attributes.items():
            if name in given and given[name] is None:
                given[name] = const(value, "int64" if value == [] else None)
            elif name in parameters or inspect.Parameter.VAR_KEYWORD in kinds:
                keywords[name] = value
            else:
                raise ValueError(f"it has the unknown attribute {name!r}")
        for p in parameters.values():
            if p.default is p.empty and p.name in given and given[p.name] is None:
                raise ValueError(f"its input {p.name!r} is missing")
            if p.default is p.empty and p.kind is p.KEYWORD_ONLY and p.name not in keywords:
                raise ValueError(f"its attribute {p.name!r} is missing")
        return self.function(bb, *given.values(), *inputs[len(names) :], **keywords)


_OPERATORS: dict[str, Operator] = {}


def operator(*names: str, settings: Sequence[str] = ()) -> Callable[[_Function], _Function]:
    """Register a function as the translation of the operators ``names``, in every opset.

    It is called with the builder and the node's inputs, with None for one that is left out. An
    attribute goes to the keyword-only parameter of its name or, where later opsets made it an
    input, to that input as a constant. It may also ask for ``opset``, ``output_count``,
    ``loop_steps`` and ``rest`` (see :class:`.translator.Finished`).

    It returns a value or a list of them. It raises ValueError if the node is invalid, and
    NotImplementedError if it is valid but cannot be translated exactly.

    An initializer that is one of the inputs named in ``settings`` is a constant even under
    ``keep_params_in_input``.
    """

    def register(function: _Function) -> _Function:
        _OPERATORS.update(dict.fromkeys(names, Operator(function, settings)))
        return function

    return register


def operators() -> Mapping[str, Operator]:
    """All that the modules of the ``operators`` package register."""
    import_modules(f"{__package__}.operators")
    return _OPERATORS
