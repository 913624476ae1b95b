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
"""Operators that are reductions and elementwise operators in one."""

from collections.abc import Callable

from tvm import ir, relax
from tvm.relax import op
from tvm.relax.frontend.lowering import scalars

from ..graph import element_type, operator_name, shape_of


def decompose(call: ir.Call, bind: Callable[[relax.Expr], relax.Expr]) -> relax.Expr | None:
    """Return a call in simpler terms, if it has any. `bind` names a value that is used twice."""
    name, x, dtype = operator_name(call), call.args[0], element_type(call)
    if dtype not in ("float32", "float64"):
        return None
    if name == "mean":
        shape, axes = shape_of(x), call.attrs.axis
        count = scalars.product(shape if axes is None else [shape[int(axis)] for axis in axes])
        size = op.reshape(op.shape_to_tensor(relax.ShapeExpr([count])), [])
        return op.divide(op.sum(x, axes, call.attrs.keepdims), op.astype(size, dtype))
    if name == "variance":
        centred = op.subtract(x, op.mean(x, call.attrs.axis, keepdims=True))
        return op.mean(op.square(centred), call.attrs.axis, call.attrs.keepdims)
    if name in ("nn.softmax", "nn.log_softmax"):
        shifted = bind(op.subtract(x, op.max(x, call.attrs.axis, keepdims=True)))
        powers = bind(op.exp(shifted))
        total = op.sum(powers, call.attrs.axis, keepdims=True)
        is_log = name == "nn.log_softmax"
        return op.subtract(shifted, op.log(total)) if is_log else op.divide(powers, total)
    if name in ("nn.layer_norm", "nn.rms_norm") and x.ty.ndim - 1 in _axes(call):
        is_rms, axes = name == "nn.rms_norm", _axes(call)
        if len(axes) > 1:
            return None
        x = x if is_rms else bind(op.subtract(x, op.mean(x, axes, keepdims=True)))
        spread = op.mean(op.square(x), axes, keepdims=True)
        x = op.multiply(x, op.rsqrt(op.add(spread, relax.const(call.attrs.epsilon, dtype))))
        x = op.multiply(x, call.args[1]) if is_rms or call.attrs.scale else x
        return x if is_rms or not call.attrs.center else op.add(x, call.args[2])
    return None


def _axes(call: ir.Call) -> list[int]:
    return [int(axis) % call.args[0].ty.ndim for axis in call.attrs.axes]
