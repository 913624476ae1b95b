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
"""Small helpers with which operators read their operands."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tvm import relax, te

from ..lowering import Builder, Int, cast, conform, const, constant, dtype_of, ints, scalars


def fixed_ints(bb: Builder, tensor: relax.Expr, what: str) -> list[int]:
    """Integers that decide a rank or an axis, and so cannot wait for run time."""
    value = constant(bb, tensor)
    if value is None:
        raise ValueError(f"its {what} must be constant")
    return value.ravel().tolist()


def fixed_int(bb: Builder, tensor: relax.Expr, what: str) -> int:
    """The one element of :func:`fixed_ints`."""
    (value,) = fixed_ints(bb, tensor, what)
    return value


def int_vector(bb: Builder, tensor: relax.Expr, length: int) -> list[Int]:
    """A vector that must have `length` elements, even if its own size is unknown."""
    return ints(bb, conform(bb, tensor, [length], "an operand has the wrong length"))


def int_pairs(bb: Builder, tensor: relax.Expr, count: int) -> list[tuple[Int, Int]]:
    """Paddings or crops: a before and an after for each of `count` axes, none negative."""
    amounts = ints(bb, conform(bb, tensor, [count, 2], "the paddings or crops do not fit"))
    bb.require(scalars.all_of(*(n >= 0 for n in amounts)), "a padding or a crop is negative")
    return list(zip(amounts[::2], amounts[1::2]))


def like(x: relax.Expr, value: float) -> relax.Expr:
    """A scalar of the type of `x`."""
    return const(value, dtype_of(x))


def is_float(x: relax.Expr) -> bool:
    """Whether the tensor is of a floating-point type."""
    return "float" in dtype_of(x)


def widened(bb: Builder, x: relax.Expr) -> relax.Expr:
    """The tensor in float32 if it has 16-bit floats, which TensorFlow computes in float32."""
    return cast(bb, x, "float32") if dtype_of(x).endswith("float16") else x


def map_elements(
    bb: Builder, x: relax.Expr, function: Callable[[Any], Any], name: str
) -> relax.Expr:
    """Apply a function of TIR scalars that Relax has no operator for."""

    def compute(data: te.Tensor) -> te.Tensor:
        return te.compute(data.shape, lambda *index: function(data(*index)), name=name)

    return cast(
        bb, bb.emit_te(compute, widened(bb, x), primfunc_name_hint=f"map_{name}"), dtype_of(x)
    )
