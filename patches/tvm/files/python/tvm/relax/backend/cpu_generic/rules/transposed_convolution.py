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
"""Transposed convolutions, as plain ones that multiply no inserted zeros.

The results at one position modulo the stride, a phase, are a plain convolution with some of the
taps. Phases with the same window make one convolution with more output channels.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tvm import ir, relax
from tvm.relax import op

from ..contraction import (
    TRANSPOSED_CONVOLUTIONS,
    channels_last,
    channels_last_convolution,
    is_supported_convolution,
)
from ..graph import Graph, constant, element_type, reshaped, shape_of
from ..permutations import permuted, relaid
from ..rewriting import Stage, rule


class _Phases(NamedTuple):
    """Consecutive phases of one axis: the taps of each, and the window that they share."""

    taps: list[list[int]]
    dilation: int
    before: int
    after: int


@rule(Stage.SIMPLIFY, *TRANSPOSED_CONVOLUTIONS)
def _transposed_convolution(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    if not is_supported_convolution(call):
        return None
    attrs, (data, kernel) = call.attrs, channels_last(call.ty.ndim)
    x = relaid(graph, call.args[0], attrs.data_layout, data)
    weight = relaid(graph, call.args[1], attrs.kernel_layout, kernel)
    (batch, *sizes, _), (*taps, _, outputs) = shape_of(x), shape_of(weight)
    strides, groups, rank = [int(stride) for stride in attrs.strides], attrs.groups, len(taps)
    growth = [
        ((count - 1) * int(dilation) + int(more)) // stride
        for count, dilation, more, stride in zip(
            taps, attrs.dilation, attrs.output_padding, strides
        )
    ]
    axes = list(map(_phases, taps, strides, map(int, attrs.dilation), growth))
    grown = [batch, *(size + more for size, more in zip(sizes, growth))]

    def gather(chosen: list[_Phases]) -> relax.Expr:
        """Return the phases as ``[batch, *positions, group, *phases, channel]``."""
        if len(chosen) < rank:
            parts = [gather([*chosen, phases]) for phases in axes[len(chosen)]]
            return graph.emit(op.concat(parts, rank + 2 + len(chosen))) if parts[1:] else parts[0]
        shape = [*grown, groups, *(len(phases.taps) for phases in chosen), outputs]
        if not all(phases.taps[0] for phases in chosen):
            return graph.emit(op.zeros(shape, element_type(var)))
        y = channels_last_convolution(
            x,
            _weights(graph, weight, chosen, groups),
            padding=[p.before for p in chosen] + [p.after for p in chosen],
            dilation=[p.dilation for p in chosen],
            groups=groups,
            out_dtype=element_type(var),
        )
        return graph.emit(reshaped(graph.emit(y), shape))

    spatial = list(range(1, rank + 1))
    pairs = (axis for i in spatial for axis in (i, rank + 1 + i))
    y = permuted(graph, gather([]), [0, *pairs, rank + 1, 2 * rank + 2])
    whole = [batch, *(size * stride for size, stride in zip(grown[1:], strides)), groups * outputs]
    first = [int(amount) for amount in attrs.padding[:rank]]
    wanted = [shape_of(var)[attrs.out_layout.index(name)] for name in data[1:-1]]
    end = [start + size for start, size in zip(first, wanted)]
    y = op.strided_slice(reshaped(y, whole), spatial, first, end, assume_inbound=True)
    return relaid(graph, graph.emit(y), data, attrs.out_layout)


def _phases(taps: int, stride: int, dilation: int, growth: int) -> list[_Phases]:
    """Group an axis's phases. Each has `growth` more positions than the input."""

    def window(chosen: list[int]) -> list[int]:
        return [tap * dilation // stride for tap in chosen]

    # A later tap reads an earlier element.
    phases = [
        [tap for tap in reversed(range(taps)) if tap * dilation % stride == phase]
        for phase in range(stride)
    ]
    step = dilation // math.gcd(dilation, stride)
    return [
        _Phases(list(alike), step, max(lags, default=0), growth - min(lags, default=0))
        for lags, alike in itertools.groupby(phases, window)
    ]


def _weights(
    graph: Graph, weight: relax.Expr, chosen: Sequence[_Phases], groups: int
) -> relax.Expr:
    """Return the weights of some phases, with the columns ``[group, *phases, channel]``."""
    *taps, inputs, outputs = shape_of(weight)
    # The rows of the flattened weights, as [*taps, input, group, *phases].
    rows = np.arange(math.prod(taps) * inputs).reshape(*taps, groups, -1).swapaxes(-1, -2)
    for axis, phases in enumerate(chosen):
        rows = np.moveaxis(rows.take(phases.taps, axis), axis, -1)
    shape = [*rows.shape[: len(taps) + 1], math.prod(rows.shape[len(taps) + 1 :]) * outputs]
    if (values := graph.constant(weight)) is not None:
        return constant(values.reshape(-1, outputs)[rows].reshape(shape))
    taken = op.take(
        op.reshape(weight, [math.prod(taps) * inputs, outputs]), constant(rows.ravel()), 0
    )
    return graph.emit(op.reshape(taken, shape))
