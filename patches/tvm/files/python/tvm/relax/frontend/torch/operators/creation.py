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
"""Making tensors, with sizes and values that may be known only at run time."""

from collections.abc import Callable
from typing import Any

from tvm import relax

from ...lowering import Int, cast, creation, dims, dtype_of, fold, scalars
from ...lowering.numeric import like
from ...lowering.reshaping import stack
from ...lowering.triangles import diagonal_offsets, triangle
from ..builder import Builder
from ..handles import leaves
from ..operands import (
    Ints,
    Tensor,
    dtype_name,
    result_type,
    to_int,
    to_ints,
    to_tensor,
)
from ..registry import converts

op = relax.op


@converts("full")
def _full(bb: Builder, size: Ints, fill_value: Any, dtype: Any = None) -> Tensor:
    fill = to_tensor(bb, fill_value, dtype_name(dtype, result_type(fill_value)))
    return creation.full(bb, to_ints(bb, size), fill)


@converts("new_full")
def _new_full(bb: Builder, input: Tensor, size: Ints, fill_value: Any, dtype: Any = None) -> Tensor:
    return _full(bb, size, fill_value, dtype or dtype_of(input))


@converts("full_like")
def _full_like(bb: Builder, input: Tensor, fill_value: Any, dtype: Any = None) -> Tensor:
    name = dtype_name(dtype, dtype_of(input))
    fill = creation.scalar_tensor(bb, to_tensor(bb, fill_value, name))
    return op.full_like(input, fill, None if name == dtype_of(input) else name)


@converts("fill")
def _fill(bb: Builder, input: Tensor, value: Any) -> Tensor:
    return _new_full(bb, input, dims(bb, input), value)


def _register_filled(names: str, value: int, like_op: Callable[..., Tensor]) -> None:
    @converts(*names.split())
    def filled(bb: Builder, *sizes: Any, size: Any = (), dtype: Any = None) -> Tensor:
        shape = to_ints(bb, *sizes or [size])
        if not value and scalars.is_static(*shape) and min(shape, default=0) >= 0:
            return op.zeros(shape, dtype_name(dtype))
        return _full(bb, shape, value, dtype_name(dtype))

    @converts(*(f"new_{name}" for name in names.split()))
    def new_filled(
        bb: Builder, input: Tensor, *sizes: Any, size: Any = (), dtype: Any = None
    ) -> Tensor:
        return _new_full(bb, input, to_ints(bb, *sizes or [size]), value, dtype)

    @converts(*(f"{name}_like" for name in names.split()))
    def filled_like(bb: Builder, input: Tensor, dtype: Any = None) -> Tensor:
        return like_op(input, dtype and dtype_name(dtype))


_register_filled("zeros empty", 0, op.zeros_like)
_register_filled("ones", 1, op.ones_like)
converts("zero")(lambda bb, input: op.zeros_like(input))


@converts("empty_strided", "empty_permuted")
def _empty_with_layout(bb: Builder, size: Ints, _: Ints, dtype: Any = None) -> Tensor:
    return _full(bb, size, 0, dtype_name(dtype))


@converts("tensor", "as_tensor")
def _tensor(bb: Builder, data: Any, dtype: Any = None) -> Tensor:
    name = dtype_name(dtype or result_type(*leaves(data) or [0.0]))
    if not isinstance(data, list | tuple) or all(isinstance(x, int | float) for x in leaves(data)):
        return to_tensor(bb, data, name)
    return stack(bb, [_tensor(bb, item, name) for item in data])


@converts("arange")
def _arange(
    bb: Builder, start: Any = None, end: Any = None, step: Any = 1, dtype: Any = None
) -> Tensor:
    bounds = [0, start, step] if end is None else [0 if start is None else start, end, step]
    is_whole = "float" not in result_type(*bounds)
    name = dtype_name(dtype, "int64" if is_whole else None)
    if (
        all(isinstance(bound, int | float) for bound in bounds)
        and (bounds[1] - bounds[0]) * step > 0
    ):
        if is_whole or "float" in name:
            return op.arange(*bounds, dtype=name)
    exact = "int64" if is_whole else "float64"
    first, last, stride = (to_tensor(bb, bound, exact) for bound in bounds)
    return cast(bb, creation.arange(bb, first, last, stride, exact), name)


@converts("linspace")
def _linspace(bb: Builder, start: Any, end: Any, steps: Any, dtype: Any = None) -> Tensor:
    count = to_int(bb, steps)
    bb.require(count >= 0, "the number of steps is negative")
    first, last, gaps = (
        to_tensor(bb, x, "float64") for x in (start, end, scalars.maximum(count - 1, 1))
    )
    index, step = creation.iota(bb, count, "float64"), bb.emit((last - first) / gaps)
    # Each half counts from its own end, so that both ends are exact.
    is_early = op.less(
        index, to_tensor(bb, scalars.maximum(scalars.floordiv(count, 2), 1), "float64")
    )
    values = op.where(is_early, first + index * step, last - (gaps - index) * step)
    return fold(bb, cast(bb, values, dtype_name(dtype)))


@converts("hamming_window")
def _hamming_window(
    bb: Builder,
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    dtype: Any = None,
) -> Tensor:
    return op.hamming_window(window_length, periodic, alpha, beta, dtype_name(dtype))


@converts("hann_window")
def _hann_window(
    bb: Builder, window_length: int, periodic: bool = True, dtype: Any = None
) -> Tensor:
    return _hamming_window(bb, window_length, periodic, 0.5, 0.5, dtype)


@converts("eye")
def _eye(bb: Builder, n: Int, m: Int | None = None, dtype: Any = None) -> Tensor:
    m = n if m is None else m
    bb.require(scalars.all_of(n >= 0, m >= 0), "a size is negative")
    if scalars.is_static(n, m):
        return op.eye(n, m, dtype=dtype_name(dtype))
    offsets = diagonal_offsets(bb, n, m)
    return cast(bb, op.equal(offsets, like(offsets, 0)), dtype_name(dtype))


@converts("tril")
def _lower_triangle(bb: Builder, input: Tensor, diagonal: Int = 0) -> Tensor:
    return triangle(bb, input, diagonal, upper=False)


@converts("triu")
def _upper_triangle(bb: Builder, input: Tensor, diagonal: Int = 0) -> Tensor:
    return triangle(bb, input, diagonal, upper=True)
