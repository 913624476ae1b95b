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
"""Channels-last convolutions, as products of their windows and their weights."""

import itertools
import math
from dataclasses import replace

import numpy as np

from tvm import ir, relax

from ..builder import Array, Int
from ..column_scales import absorb_scales
from ..contraction import (
    CONVOLUTIONS,
    Result,
    as_float32,
    is_channels_last,
    is_supported_convolution,
    require_equal,
)
from ..graph import Graph, as_int, constant, has_shapes, is_constant, shape_of
from ..kernel import Kernel
from ..panels import Matrix, PanelFormat, depthwise_format, fastest_format
from ..product import Columns, emit_product
from ..rewriting import Stage, rule
from ..windows import Axis, Image, Windows


@rule(Stage.CONTRACT, *CONVOLUTIONS)
def _convolution(graph: Graph, var: relax.Var, call: ir.Call) -> None:
    if not has_kernel(call):
        return
    k, groups = Kernel(graph, "convolution"), call.attrs.groups
    *taps, inputs, outputs = shape_of(call.args[1])
    image = read_image(k, var, call)
    if groups > 1 and inputs == 1 and outputs == groups:
        form: PanelFormat = depthwise_format(k.machine, math.prod(taps), groups)
        windows = Windows(image, joins_taps=False, overrun=-groups % form.width)
        columns = Columns(form, outputs, read_weights(k, var, call, form))
        columns = replace(columns, group_columns=form.width, group_depth=form.width)
    else:
        joins_taps = groups == 1 and image.axes[-1].dilation == 1
        joined = taps[-1] if joins_taps else 1
        runs, depth = math.prod(taps) // joined, inputs * joined
        form = fastest_format(k.machine, runs, depth, outputs // groups)
        windows = Windows(image, joins_taps)
        columns = Columns(form, outputs, read_weights(k, var, call, form, groups))
        if groups > 1:
            columns = replace(columns, group_columns=outputs // groups, group_depth=inputs)
    result = Result(k, var, outputs)
    emit_product(k, windows, columns, result)
    result.finish()


def has_kernel(call: ir.Call) -> bool:
    """Return whether a convolution can become a kernel as it is."""
    return is_supported_convolution(call) and is_channels_last(call)


def read_image(k: Kernel, var: relax.Var, call: ir.Call) -> Image:
    """Return a convolution's input. Padding with zeros before it becomes its own."""
    x, attrs = call.args[0], call.attrs
    *taps, inputs, _ = shape_of(call.args[1])
    padding = np.array([int(amount) for amount in attrs.padding]).reshape(2, -1).T
    skipped: list[Int] = [0] * len(taps)
    if not padding.any():
        x, skipped = _before_crop(k.graph, x)
    while (pad := k.graph.call(x, "nn.pad")) is not None:
        amounts = np.array([int(amount) for amount in pad.attrs.pad_width]).reshape(-1, 2)
        is_zero = pad.attrs.pad_mode == "constant" and pad.attrs.pad_value == 0
        if not is_zero or amounts[[0, -1]].any() or amounts.min() < 0:
            break
        x, padding = pad.args[0], padding + amounts[1:-1]
    batch, *sizes, channels = shape_of(x)
    require_equal(k, channels, inputs * attrs.groups, "conv: the channels do not fit the weights")
    windows = shape_of(var)[1:-1]
    axes = [
        Axis(size, count, tap, int(stride), int(dilation), int(pair[0]) - skip, bool(pair.any()))
        for size, count, tap, stride, dilation, pair, skip in zip(
            sizes, windows, taps, attrs.strides, attrs.dilation, padding, skipped
        )
    ]
    return Image(k.input(as_float32(k.graph, x)), batch, axes, inputs * attrs.groups)


def _before_crop(graph: Graph, x: relax.Expr) -> tuple[relax.Expr, list[Int]]:
    """Look through a slice of spatial axes, and return how much it skips of each."""
    skipped: list[Int] = [0] * (x.ty.ndim - 2)
    call = graph.call(x, "strided_slice")
    if call is None or not has_shapes(call) or not call.attrs.assume_inbound:
        return x, skipped
    axes, begins, _, *steps = ([*map(as_int, graph.fields(argument))] for argument in call.args[1:])
    is_spatial = all(0 < axis <= len(skipped) for axis in axes)
    is_dense = all(is_constant(step, 1) for step in itertools.chain(*steps))
    if not is_spatial or not is_dense or any(isinstance(at, int) and at < 0 for at in begins):
        return x, skipped
    for axis, begin in zip(axes, begins):
        skipped[axis - 1] = begin
    return call.args[0], skipped


def read_weights(
    k: Kernel, var: relax.Var, call: ir.Call, form: PanelFormat, groups: int = 1
) -> Array | Matrix:
    """Return a convolution's weights, packed if they are constant. Call it before `Result`."""
    weight = call.args[1]
    outputs, values = shape_of(weight)[-1], k.graph.constant(weight)
    if values is None:
        return Matrix(k.input(as_float32(k.graph, weight)), outputs, 1)
    matrices = absorb_scales(k.graph, var, values).reshape(-1, groups, outputs // groups)
    return k.input(constant(form.pack(matrices.swapaxes(0, 1))))
