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
"""Elementwise functions of one tensor, and the activations."""

import math
from collections.abc import Callable
from typing import Any

from tvm import relax

from ...lowering import cast, dims, dtype_of, scalars, special
from ...lowering.broadcasting import elementwise
from ...lowering.numeric import is_float, like, widened
from ...lowering.reshaping import reshape
from ..builder import Builder
from ..operands import Tensor, axis_of, dtype_name, float_type, to_tensor
from ..registry import converts
from .arithmetic import scaled

op = relax.op
_Function = Callable[[Tensor], Tensor]


def _hard_sigmoid(x: Tensor) -> Tensor:
    return op.divide(op.clip(op.add(x, like(x, 3)), 0, 6), like(x, 6))


_OF_FLOATS: dict[str, _Function] = {
    **{name: getattr(op, name) for name in "cos cosh sin sinh tan tanh".split()},
    **{
        f"a{name} arc{name}": getattr(op, f"a{name}")
        for name in "cos cosh sin sinh tan tanh".split()
    },
    **{name: getattr(op, name) for name in "erf exp log rsqrt sigmoid sqrt".split()},
    "exp2": lambda x: op.power(like(x, 2), x),
    "log2": lambda x: op.divide(op.log(x), like(x, math.log(2))),
    "log10": lambda x: op.divide(op.log(x), like(x, math.log(10))),
    "reciprocal": lambda x: op.divide(like(x, 1), x),
    "isfinite": op.isfinite,
    "isinf": op.isinf,
    "isnan": op.isnan,
    "hardsigmoid": _hard_sigmoid,
    "hardswish": lambda x: op.multiply(x, _hard_sigmoid(x)),
    "selu": op.nn.selu,
    "silu": op.nn.silu,
}
_OF_ANY_TYPE: dict[str, _Function] = {
    "abs absolute": op.abs,
    "bitwise_not invert": op.bitwise_not,
    "logical_not": lambda x: op.logical_not(x if dtype_of(x) == "bool" else op.astype(x, "bool")),
    "relu": op.nn.relu,
    "relu6": op.nn.relu6,
    "sign sgn": op.sign,
    "square": op.square,
    **{
        name: lambda x, rounding=getattr(op, name): rounding(x) if is_float(x) else x  # type: ignore
        for name in ("ceil", "floor", "trunc")
    },
}

for _names, _function in _OF_FLOATS.items():
    converts(*_names.split())(lambda bb, input, f=_function: f(cast(bb, input, float_type(input))))
for _special in (special.erfc, special.expm1, special.log1p):
    converts(_special.__name__)(
        lambda bb, input, f=_special: f(bb, cast(bb, input, float_type(input)))
    )
for _names, _function in _OF_ANY_TYPE.items():
    converts(*_names.split())(lambda bb, input, f=_function: f(input))


@converts("round")
def _round(bb: Builder, input: Tensor, decimals: int = 0) -> Tensor:
    if not decimals or not is_float(input):
        return op.round(input) if is_float(input) else input
    x = widened(bb, input)
    # A whole power of ten is exact, where 0.1 is not.
    scale = to_tensor(bb, float(f"1e{abs(decimals)}"), dtype_of(x))
    there, back = (op.multiply, op.divide) if decimals > 0 else (op.divide, op.multiply)
    return cast(bb, back(op.round(there(x, scale)), scale), dtype_of(input))


@converts("elu")
def _elu(
    bb: Builder, input: Tensor, alpha: Any = 1, scale: Any = 1, input_scale: Any = 1
) -> Tensor:
    growth = op.exp(scaled(bb, input, input_scale))
    if isinstance(alpha, int | float) and input_scale == 1:
        shortfall = op.nn.relu(op.subtract(like(input, 1), growth))
        result = op.add(op.multiply(like(input, -alpha), shortfall), op.nn.relu(input))
    else:
        below = scaled(bb, bb.emit(op.subtract(growth, like(input, 1))), alpha)
        result = op.where(op.greater(input, like(input, 0)), input, below)
    return scaled(bb, bb.emit(result), scale)


@converts("celu")
def _celu(bb: Builder, input: Tensor, alpha: float = 1.0) -> Tensor:
    return _elu(bb, input, alpha, 1, 1 / alpha)


@converts("gelu")
def _gelu(bb: Builder, input: Tensor, approximate: str = "none") -> Tensor:
    return {"none": op.nn.gelu, "tanh": op.nn.gelu_tanh}[approximate](input)


@converts("leaky_relu")
def _leaky_relu(bb: Builder, input: Tensor, negative_slope: Any = 0.01) -> Tensor:
    if isinstance(negative_slope, int | float):
        return op.nn.leakyrelu(input, negative_slope)
    return op.where(op.greater(input, like(input, 0)), input, scaled(bb, input, negative_slope))


@converts("prelu")
def _prelu(bb: Builder, input: Tensor, weight: Tensor) -> Tensor:
    shape, count = dims(bb, input), scalars.product(dims(bb, weight))
    has_channels = len(shape) > 1 and scalars.is_static(shape[1])  # as TOPI requires
    if has_channels and any(scalars.same(count, size) for size in (1, shape[1])):
        return op.nn.prelu(input, weight if weight.ty.ndim else reshape(bb, weight, [1]), 1)
    slopes = reshape(bb, weight, [count, *[1] * (len(shape) - 2)] if shape else [])
    below = elementwise(bb, op.multiply, input, slopes)
    return op.where(op.greater(input, like(input, 0)), input, below)


@converts("softplus")
def _softplus(bb: Builder, input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    return op.nn.softplus(input, float(beta), float(threshold))


def _softmax_like(function: Callable[[Tensor, int], Tensor]) -> Callable[..., Tensor]:
    def convert(bb: Builder, input: Tensor, dim: int, dtype: Any = None) -> Tensor:
        if isinstance(dtype, bool):  # half_to_float
            dtype = "float32" if dtype else None
        x = cast(bb, input, dtype_name(dtype, dtype_of(input)))
        axis_of(x, dim)
        return function(x, dim) if x.ty.ndim else reshape(bb, function(reshape(bb, x, [1]), 0), [])

    return convert


def _safe_softmax(x: Tensor, axis: int) -> Tensor:
    is_masked = op.equal(op.max(x, axis, keepdims=True), like(x, -math.inf))
    return op.where(is_masked, like(x, 0), op.nn.softmax(x, axis))


converts("softmax", "_softmax")(_softmax_like(op.nn.softmax))
converts("log_softmax", "_log_softmax")(_softmax_like(op.nn.log_softmax))
converts("_safe_softmax")(_softmax_like(_safe_softmax))
