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

from tvm import relax

from ..lowering import Builder, Int, conform, constant, ints, scalars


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
