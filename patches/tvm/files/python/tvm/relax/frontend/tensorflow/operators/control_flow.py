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
"""Loops and conditionals. The passes have given TF1's the form of TF2's."""

from __future__ import annotations

from collections.abc import Callable

from tvm.relax import Expr

from ...lowering import Builder, Int, cast, dims, from_scalars, integer, scalars
from ...lowering.branch import Value, branch
from ...lowering.loop import loop
from ..registry import operator

_Block = Callable[..., list[Value]]


def _truth(bb: Builder, x: Expr) -> Expr:
    """A scalar is true unless it is zero, and any other tensor unless it is empty."""
    shape = dims(bb, x)
    return from_scalars(bb, scalars.product(shape) > 0, "bool") if shape else cast(bb, x, "bool")


@operator("While")
def _while(bb: Builder, *state: Value, blocks: list[_Block]) -> list[Value]:
    condition, body = blocks
    final, _ = loop(
        bb,
        lambda step, values, rows: (body(values), []),
        state,
        condition=lambda step, values: _truth(bb, *condition(values)),
    )
    return final


@operator("If")
def _if(bb: Builder, condition: Expr, *, blocks: list[_Block]) -> list[Value]:
    return branch(bb, _truth(bb, condition), *blocks)


@operator("Case")
def _case(bb: Builder, selector: Expr, *, blocks: list[_Block]) -> list[Value]:
    index = integer(bb, selector)
    # The last branch is also the default.
    return _bisect(bb, scalars.select(index < 0, len(blocks) - 1, index), blocks, 0)


def _bisect(bb: Builder, index: Int, blocks: list[_Block], first: int) -> list[Value]:
    half = len(blocks) // 2
    if not half:
        return blocks[0]()
    return branch(
        bb,
        index < first + half,
        lambda: _bisect(bb, index, blocks[:half], first),
        lambda: _bisect(bb, index, blocks[half:], first + half),
    )


@operator("DeviceIndex")
def _device_index(bb: Builder, *, device_names: list[str]) -> Expr:
    """The selector of a Case with a branch for each kind of device. The CPU's is the plainest."""
    return from_scalars(bb, [*device_names, "CPU"].index("CPU"), "int32")
