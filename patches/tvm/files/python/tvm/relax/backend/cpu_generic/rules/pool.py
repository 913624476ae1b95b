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
"""Reduces pooling to windows that lie within their operand, which fusion can loop over."""

from collections.abc import Sequence

import numpy as np

from tvm import ir, relax
from tvm.relax import op

from .. import elementwise
from ..fusion.group import POOLS, is_plain_pool, pooled_axes
from ..fusion.reducers import identity
from ..graph import Graph, constant, element_type, is_constant, operator_name, shape_of, typed
from ..rewriting import Stage, rule


@rule(Stage.REDUCE, *POOLS)
def pad_first(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Pad with the identity. An average is then corrected for the padding that does not count."""
    attrs, dtype, axes = call.attrs, element_type(var), pooled_axes(call)
    is_average = POOLS[operator_name(call)] == "mean"
    types = elementwise.FLOATS if is_average else elementwise.NUMBERS
    if is_plain_pool(call) or attrs.layout != attrs.out_layout or dtype not in types:
        return None
    padding, none = [int(amount) for amount in attrs.padding], [0] * len(axes)
    overhang = none + ([int(stride) - 1 for stride in attrs.strides] if attrs.ceil_mode else none)
    whole = [amount + extra for amount, extra in zip(padding, overhang)]
    if not is_average:
        return _pool(call, _pad(call.args[0], axes, whole, identity("max", dtype)), var.ty)
    average = _pool(call, _pad(call.args[0], axes, whole, 0), var.ty)
    if attrs.count_include_pad and not any(overhang):
        return average

    def plane(tensor: relax.Expr) -> list:
        return [dim if axis in axes else 1 for axis, dim in enumerate(shape_of(tensor))]

    ones = graph.emit(op.broadcast_to(constant(np.ones((), dtype)), plane(call.args[0])))
    counted = graph.emit(_pad(ones, axes, padding, int(attrs.count_include_pad)))
    share = _pool(call, _pad(counted, axes, overhang, 0), relax.TensorType(plane(var), dtype))
    # A window that holds only padding gives 0.
    return op.divide(average, op.maximum(share, constant(np.array(np.finfo(dtype).tiny, dtype))))


@rule(Stage.SIMPLIFY, *(f"nn.adaptive_avg_pool{rank}d" for rank in (1, 2, 3)))
def global_average(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Take the mean where there is one window."""
    axes, shape = pooled_axes(call), shape_of(var)
    if call.attrs.layout != call.attrs.out_layout or element_type(var) not in elementwise.FLOATS:
        return None
    is_global = all(is_constant(shape[axis], 1) for axis in axes)
    return op.mean(call.args[0], axes, keepdims=True) if is_global else None


def _pad(x: relax.Expr, axes: Sequence[int], amounts: Sequence[int], value: float) -> relax.Expr:
    if not any(amounts):
        return x
    widths = [0] * (2 * x.ty.ndim)
    for axis, before, after in zip(axes, amounts, amounts[len(axes) :]):
        widths[2 * axis : 2 * axis + 2] = before, after
    return op.nn.pad(x, widths, "constant", float(value))


def _pool(call: ir.Call, x: relax.Expr, ty: relax.TensorType) -> relax.Expr:
    """Pool without padding. The type may leave out the last windows."""
    attrs, pool = call.attrs, getattr(op.nn, operator_name(call).removeprefix("nn."))
    window = {key: list(getattr(attrs, key)) for key in ("pool_size", "strides", "dilation")}
    return typed(pool(x, **window, layout=str(attrs.layout)), ty)
