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
"""PyTorch's kinds of operands, and its rules for their types.

A tensor is a Relax expression. An int or a bool is a Python one or a symbolic expression, and a
float is a Python one or a :class:`Float`.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch

import tvm
from tvm import relax

from ..lowering import Int, as_tensor, axis_index, cast, const, dims, dtype_of, integer, scalars
from .builder import Builder

Tensor: TypeAlias = relax.Expr
Ints: TypeAlias = Int | Sequence[Int]

_DTYPES = {
    "bool",
    *("float16", "bfloat16", "float32", "float64"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}


@dataclass(frozen=True, eq=False)
class Float:
    """A Python float that is known only at run time, held in a float64 tensor of rank 0."""

    tensor: Tensor


def is_tensor(value: Any) -> bool:
    """Whether a value is a tensor, as opposed to a number or a sequence."""
    return isinstance(value, tvm.ir.Expr) and isinstance(value.ty, relax.TensorType)


def dtype_name(dtype: Any, default: str | None = None) -> str:
    """TVM's name of a PyTorch type. None stands for ``default``, or else for PyTorch's default."""
    if dtype is None:
        return default or dtype_name(torch.get_default_dtype())
    dtype = {bool: torch.bool, int: torch.int64, float: torch.float64}.get(dtype, dtype)
    name = str(dtype).removeprefix("torch.")
    if name not in _DTYPES:
        raise ValueError(f"the type {dtype} is not supported")
    return name


def number_type(value: Any) -> type:
    """Whether a number is a ``bool``, an ``int`` or a ``float``."""
    if isinstance(value, tvm.ir.Expr):
        return bool if value.ty.dtype == "bool" else int
    return float if isinstance(value, Float) else type(value)


def stand_in(bb: Builder, value: Any) -> Any:
    """A value that PyTorch can compute with: a tensor without data, or a Python number."""
    if is_tensor(value):
        shape = [bb.example(size) for size in dims(bb, value)]
        return torch.empty(shape, dtype=getattr(torch, dtype_of(value)), device="meta")
    if isinstance(value, tvm.ir.Expr):
        return bb.example(value)
    return 1.0 if isinstance(value, Float) else value


def result_type(*operands: Any) -> str:
    """The type in which PyTorch combines tensors and numbers."""

    def empty(has_axes: bool, dtype: torch.dtype) -> torch.Tensor:
        return torch.empty([0] * has_axes, dtype=dtype)

    tensors = sorted(filter(is_tensor, operands), key=lambda x: x.ty.ndim == 0)
    typed = [empty(x.ty.ndim != 0, getattr(torch, dtype_of(x))) for x in tensors]
    typed += [number_type(value)() for value in operands if not is_tensor(value)]
    first = typed[0]
    has_axes = bool(tensors) and first.ndim > 0
    result = functools.reduce(lambda a, b: empty(has_axes, torch.result_type(a, b)), typed, first)
    return dtype_name(result.dtype)


def float_type(*operands: Any) -> str:
    """The type of an operator whose result is a float even for integers."""
    dtype = result_type(*operands)
    return dtype if "float" in dtype else dtype_name(None)


def to_tensor(bb: Builder, value: Any, dtype: str) -> Tensor:
    """A tensor or a number as a tensor of the given type. Integers wrap around."""
    if isinstance(value, Float):
        value = value.tensor
    if not isinstance(value, tvm.ir.Expr):
        with np.errstate(all="ignore"):
            return const(np.asarray(value).astype(dtype))
    return cast(bb, value if is_tensor(value) else as_tensor(bb, value, dtype), dtype)


def promote(bb: Builder, *operands: Any, dtype: str | None = None) -> list[Tensor]:
    """The operands as tensors of one type, by default their :func:`result_type`."""
    dtype = dtype or result_type(*operands)
    return [to_tensor(bb, value, dtype) for value in operands]


def to_int(bb: Builder, value: Any) -> Int:
    """An integer argument, for which PyTorch also takes a tensor of one element."""
    return integer(bb, value) if is_tensor(value) else scalars.unwrap(value)


def to_ints(bb: Builder, *values: Any) -> list[Int]:
    """Integers that are given one by one, or as one sequence."""
    if len(values) == 1 and isinstance(values[0], list | tuple):
        values = tuple(values[0])
    return [to_int(bb, value) for value in values]


def per_axis(bb: Builder, values: Ints, count: int) -> list[Int]:
    """An integer for each of some axes, where one stands for all."""
    listed = to_ints(bb, values)
    return listed * count if len(listed) == 1 else listed


def axis_of(x: Tensor, dim: int) -> int:
    """An axis counted from the front. PyTorch lets a tensor of rank 0 pass for one of rank 1."""
    return axis_index(dim, max(x.ty.ndim, 1))


def constant_tensor(tensor: torch.Tensor) -> Tensor:
    """A PyTorch tensor as a Relax constant. A sparse one becomes dense."""
    dense = tensor.detach().to_dense().cpu().contiguous()
    dtype = dtype_name(dense.dtype)
    return const(
        dense.view(torch.int16).numpy().view(dtype) if dtype == "bfloat16" else dense.numpy()
    )


class WithIndices(NamedTuple):
    """What sorting and searching give."""

    values: Tensor
    indices: Tensor
