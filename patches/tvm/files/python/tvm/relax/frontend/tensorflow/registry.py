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
"""The table from TensorFlow's operators to the functions that translate them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from tvm import relax

from ..lowering import Builder, as_tensor
from ..lowering.packages import import_modules

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Operator(NamedTuple):
    """A translating function, and the names of its keyword-only parameters."""

    function: Callable[..., Any]
    keywords: tuple[str, ...]

    def apply(self, bb: Builder, inputs: Sequence[Any], offered: Mapping[str, Any]) -> list[Any]:
        """Call the function with the keywords that it asks for, and bind its results."""
        result = self.function(
            bb, *inputs, **{k: offered[k] for k in self.keywords if k in offered}
        )
        results = result if isinstance(result, list | tuple) else [result]
        return [as_tensor(bb, r) if isinstance(r, relax.Expr) else r for r in results]


_ON_REAL: dict[str, Operator] = {}
_ON_COMPLEX: dict[str, Operator] = {}


def operator(*names: str, on_complex: bool = False) -> Callable[[_Function], _Function]:
    """Register a function as the translation of the operators `names`.

    It is called with the builder and the values of the node's inputs. Its keyword-only parameters
    receive the attributes of the same names; one called ``node`` receives the node, and one called
    ``blocks`` a function for each of the node's blocks. It returns a value or a list of them, and
    raises ValueError for what it cannot translate exactly. Nodes with complex tensors have
    translations of their own, which are registered with `on_complex`.
    """

    def register(function: _Function) -> _Function:
        parameters = inspect.signature(function).parameters.values()
        keywords = tuple(p.name for p in parameters if p.kind is p.KEYWORD_ONLY)
        table = _ON_COMPLEX if on_complex else _ON_REAL
        table.update(dict.fromkeys(names, Operator(function, keywords)))
        return function

    return register


def operators(on_complex: bool = False) -> Mapping[str, Operator]:
    """All that the modules of the ``operators`` package register."""
    import_modules(f"{__package__}.operators")
    return _ON_COMPLEX if on_complex else _ON_REAL
