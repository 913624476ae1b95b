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
"""Convolutions that an algorithm with fewer multiplications makes faster."""

import math

import numpy as np

from tvm import ir, relax, tirx

from ..contraction import CONVOLUTIONS, Result
from ..fast_algorithms import algorithm_for
from ..graph import Graph, shape_of
from ..kernel import Kernel
from ..panels import gemm_format
from ..product import Columns, emit_product
from ..rewriting import Stage, rule
from ..tile_kernels import Plan
from ..tiled_convolution import TiledConvolution
from ..windows import Windows
from .convolution import has_kernel, read_image, read_weights


@rule(Stage.CONTRACT, *CONVOLUTIONS, priority=1)
def _fast_convolution(graph: Graph, var: relax.Var, call: ir.Call) -> None:
    """Emit both forms. The direct one runs if it is faster at this size, or the other fails."""
    if not has_kernel(call) or call.attrs.groups > 1 or max(call.attrs.strides) > 1:
        return
    *taps, inputs, outputs = shape_of(call.args[1])
    algorithm = algorithm_for(tuple(taps))
    if algorithm is None or outputs < graph.machine.lanes():
        return
    if (weights := graph.constant(call.args[1])) is not None and _has_blind_corner(weights):
        return
    plan = Plan(graph.machine, algorithm)
    row_work = math.prod(taps) * inputs * -(-outputs // graph.machine.lanes())
    rows = plan.most_tiles * math.prod(algorithm.tile)
    if 4 * int(plan.work(plan.most_tiles, inputs, outputs)) > 3 * rows * row_work:
        return

    k = Kernel(graph, "fast_convolution")
    image = read_image(k, var, call)
    windows = Windows(image, joins_taps=False)
    form = gemm_format(k.machine, math.prod(taps), inputs, plan.width)
    columns = Columns(form, outputs, read_weights(k, var, call, form))
    result = Result(k, var, outputs)
    tiled, failed = TiledConvolution(k, plan, image, columns), k.scratch(1, "int32")
    is_faster = k.let(tiled.work < windows.count * row_work)
    k.store(failed, 0, tirx.Not(is_faster).astype("int32"))
    with k.when(is_faster):
        tiled.emit(result, failed)
    with k.when(k.load(failed, 0) != 0):
        emit_product(k, windows, columns, result)
    result.finish()


def _has_blind_corner(weights: np.ndarray) -> bool:
    """Whether an outlier in an image's corner could meet only zeros, and so escape the check."""
    *taps, inputs, _ = weights.shape
    corners = weights[np.ix_(*([0, -1] for _ in taps))]
    blind = np.flatnonzero(~corners.any(-1).reshape(-1, inputs).all(0))
    return bool(weights[..., blind, :].any())
