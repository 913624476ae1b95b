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
"""Loop and Scan."""

from collections.abc import Sequence

import numpy as np

from tvm.relax import Expr

from ...lowering import Builder, Int, const, from_scalars, integer, rank
from ...lowering.branch import Value
from ...lowering.loop import loop
from ...lowering.reshaping import moved_axis, reshape
from ...lowering.slicing import slice_axes
from ..registry import operator
from ..translator import Body


@operator("Loop")
def _loop(
    bb: Builder, count: Expr | None = None, condition: Expr | None = None, *state: Value, body: Body
) -> list[Value]:
    if len(body.graph.input) < 2 or len(body.graph.output) <= len(state):
        raise ValueError("its body lacks the step's number, the condition or some of the state")
    # The step's number and the condition are scalars or vectors, as the body declares them.
    number_shape, flag_shape = (
        [1] * len(value.type.tensor_type.shape.dim) for value in body.graph.input[:2]
    )

    def step(number: Int, values: list[Value], _: list[Expr]) -> tuple[list[Value], list[Expr]]:
        counter = _shaped(bb, from_scalars(bb, number), number_shape)
        goes_on, *results = body(
            counter, const(np.ones(flag_shape, bool)), *values[1:], step=number
        )
        return [_shaped(bb, goes_on, []), *results[: len(state)]], results[len(state) :]

    starts = const(True) if condition is None else _shaped(bb, condition, [])
    final, outputs = loop(
        bb,
        step,
        [starts, *state],
        count=None if count is None else integer(bb, count),
        condition=lambda _, values: values[0],
    )
    return [*final[1:], *outputs]


def _shaped(bb: Builder, x: Expr, shape: Sequence[int]) -> Expr:
    return x if rank(bb, x) == len(shape) == 0 else reshape(bb, x, shape)


@operator("Scan")
def _scan(
    bb: Builder,
    *inputs: Expr,
    body: Body,
    num_scan_inputs: int,
    scan_input_axes: Sequence[int] = (),
    scan_input_directions: Sequence[int] = (),
    scan_output_axes: Sequence[int] = (),
    scan_output_directions: Sequence[int] = (),
    directions: Sequence[int] = (),
    opset: int,
) -> list[Value]:
    backward = scan_input_directions or directions or [0] * num_scan_inputs
    reverse = all(backward)

    def turned(x: Expr, direction: int) -> Expr:
        return x if bool(direction) == reverse else slice_axes(bb, x, {0: slice(None, None, -1)})

    def scan(operands: Sequence[Expr]) -> list[Value]:
        if not 0 < num_scan_inputs <= len(operands):
            raise ValueError(f"it cannot scan {num_scan_inputs} of {len(operands)} inputs")
        carried = len(operands) - num_scan_inputs

        def step(i: Int, state: list[Value], rows: list[Expr]) -> tuple[list[Value], list[Expr]]:
            results = body(*state, *rows, step=i)
            return results[:carried], results[carried:]

        axes = scan_input_axes or [0] * num_scan_inputs
        scanned = [
            turned(moved_axis(bb, x, axis, 0), direction)
            for x, axis, direction in zip(operands[carried:], axes, backward, strict=True)
        ]
        final, stacked = loop(bb, step, operands[:carried], scanned=scanned, reverse=reverse)
        zeros = [0] * len(stacked)
        placed = zip(
            stacked, scan_output_axes or zeros, scan_output_directions or zeros, strict=True
        )
        return final + [moved_axis(bb, turned(x, way), 0, axis) for x, axis, way in placed]

    if opset > 8:
        return scan(inputs)
    if inputs[0] is not None:
        raise NotImplementedError("sequence_lens, which only opset 8 has, is not supported")
    # In opset 8, every input has a batch axis in front.
    return loop(bb, lambda _, __, rows: ([], scan(rows)), [], scanned=inputs[1:])[1]
