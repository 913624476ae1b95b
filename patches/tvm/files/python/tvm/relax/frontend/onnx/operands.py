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
"""Reading the sizes, bounds and axes that operators take as tensors."""

from collections.abc import Mapping
from typing import Any, TypeVar

from tvm.relax import Expr, op

from ..lowering import Builder, Int, conform, dims, ints, scalars

_Choice = TypeVar("_Choice")


def choice(options: Mapping[Any, _Choice], key: Any, what: str) -> _Choice:
    """What one of an attribute's allowed values stands for."""
    if key not in options:
        raise ValueError(f"its {what} is {key!r}, not one of {', '.join(map(repr, options))}")
    return options[key]


def shape_of_rank(bb: Builder, x: Expr, ndim: int, what: str) -> list[Int]:
    """The shape of a tensor that must have a certain rank."""
    shape = dims(bb, x)
    if len(shape) != ndim:
        raise ValueError(f"Expected a {ndim}-D tensor as its {what}, but the shape is {shape}")
    return shape


def vector(bb: Builder, x: Expr, what: str, length: int | None = None) -> list[Int]:
    """The elements of an integer vector or scalar. Without ``length``, their number is fixed."""
    x = x if dims(bb, x) else bb.emit(op.reshape(x, [1]))
    (actual,) = shape_of_rank(bb, x, 1, what)
    if length is not None:
        x = conform(bb, x, [length], f"its {what} must have {length} elements")
    elif not scalars.is_static(actual):
        raise NotImplementedError(f"the length of its {what} is known only at run time")
    return ints(bb, x)
