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
"""Operators that round floats as quantization would, and keep them floats."""

from __future__ import annotations

from typing import Any

from tvm import te, tirx
from tvm.relax import Expr, op

from ...lowering import Builder, Int, axis_index, conform, const, dims, dtype_of, rank, require_all
from ...lowering.creation import compute
from ...lowering.numeric import finite_limits
from ...lowering.reshaping import reshape
from ..operands import fixed_int
from ..registry import operator


def _clamp(value: Any, low: Any, high: Any) -> Any:
    return tirx.Select(value < low, low, tirx.Select(value > high, high, value))


@operator("FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsPerChannel")
def _fake_quant(
    bb: Builder, x: Expr, low: Expr, high: Expr, *, num_bits: int, narrow_range: bool
) -> Expr:
    shape = dims(bb, x)
    channels = shape[len(shape) - rank(bb, low) :]
    limits = [conform(bb, bound, channels, "the range does not fit") for bound in (low, high)]
    first, last = (tirx.const(level, "float32") for level in (int(narrow_range), 2**num_bits - 1))

    def element(index: list[Int], data: te.Tensor, *bounds: te.Tensor) -> Any:
        least, most = (bound(*index[len(index) - len(channels) :]) for bound in bounds)
        step, inverse = (most - least) / (last - first), (last - first) / (most - least)
        # The range is nudged until zero is one of the levels.
        zero = tirx.floor(_clamp(first - least / step, first, last) + 0.5)
        level = _clamp(tirx.floor(data(*index) * inverse + 0.5), first - zero, last - zero)
        return tirx.Select(tirx.And(least.equal(0), most.equal(0)), least, level * step)

    return compute(bb, "fake_quant", shape, element, x, *limits)


@operator("FakeQuantWithMinMaxArgs")
def _fixed_fake_quant(
    bb: Builder, x: Expr, *, min: float, max: float, num_bits: int, narrow_range: bool
) -> Expr:
    low, high = const(min, "float32"), const(max, "float32")
    return _fake_quant(bb, x, low, high, num_bits=num_bits, narrow_range=narrow_range)


@operator(*(f"QuantizeAndDequantizeV{version}" for version in (2, 3, 4)))
def _quantize_and_dequantize(
    bb: Builder,
    x: Expr,
    low: Expr,
    high: Expr,
    bits: Expr | None = None,
    *,
    signed_input: bool,
    range_given: bool,
    narrow_range: bool,
    axis: int,
    num_bits: int = 0,
    round_mode: str = "HALF_TO_EVEN",
) -> Expr:
    shape, dtype = dims(bb, x), dtype_of(x)
    kept = [] if axis == -1 else [axis_index(axis, len(shape))]
    if range_given:
        low, high = (reshape(bb, bound, [shape[a] for a in kept]) for bound in (low, high))
        require_all(bb, op.less_equal(low, high), "the range's minimum exceeds its maximum")
    else:
        others = [other for other in range(len(shape)) if other not in kept]
        low, high = (bb.emit(extreme(x, others)) if others else x for extreme in (op.min, op.max))
    levels = 2 ** ((num_bits if bits is None else fixed_int(bb, bits, "num_bits")) - signed_input)
    first = tirx.const(narrow_range - levels if signed_input else 0, dtype)
    last, huge = tirx.const(levels - 1, dtype), tirx.const(float(finite_limits(dtype)[1]), dtype)

    def element(index: list[Int], data: te.Tensor, *bounds: te.Tensor) -> Any:
        least, most = (bound(*(index[a] for a in kept)) for bound in bounds)
        from_least = tirx.Select(first * least > 0, first / least, huge)
        from_most = tirx.Select(last * most > 0, last / most, huge)
        is_least_tighter = from_least < from_most
        step = tirx.Select(is_least_tighter, least / first if signed_input else least, most / last)
        value = data(*index)
        if range_given:
            floor = tirx.Select(is_least_tighter, least, first * step)
            value = _clamp(value, floor, tirx.Select(is_least_tighter, last * step, most))
        level = value * tirx.min(from_least, from_most)
        return (
            tirx.floor(level + 0.5) if round_mode == "HALF_UP" else tirx.nearbyint(level)
        ) * step

    return compute(bb, "quantize", shape, element, x, low, high)
