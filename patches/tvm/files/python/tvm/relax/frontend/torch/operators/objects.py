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
"""Python's attributes and containers, and the operators that leave a tensor's values alone."""

from typing import Any

import torch

import tvm
from tvm import relax

from ...lowering import cast, dims, dtype_of
from ..builder import Builder
from ..handles import Handle
from ..operands import Tensor, dtype_name, is_tensor, result_type
from ..registry import converts, converts_numbers, expands
from ..translator import GraphTranslator

_CASTS = {
    **{"float": "float32", "double": "float64", "half": "float16", "bfloat16": "bfloat16"},
    **{"long": "int64", "int": "int32", "short": "int16", "char": "int8"},
    **{"byte": "uint8", "bool": "bool"},
}
_COMPUTED_ATTRIBUTES = {"T": "numpy_T", "mT": "mT", "data": "detach", "real": "detach"}


@expands("getitem")
def _getitem(translator: GraphTranslator, container: Any, key: Any) -> Any:
    if isinstance(container, Handle):
        return translator.call("subscript", container, key)
    if isinstance(container, tvm.ir.Expr):  # a tuple from a converter of convert_map
        return relax.TupleGetItem(container, key)
    return container[key]


@expands("getattr")
def _getattr(translator: GraphTranslator, owner: Any, name: str) -> Any:
    if not isinstance(owner, Handle):
        return getattr(owner, name)
    if name in _COMPUTED_ATTRIBUTES:
        return translator.call(_COMPUTED_ATTRIBUTES[name], owner)
    x = owner.read()
    if name in ("shape", "ndim"):
        return x.ty.ndim if name == "ndim" else tuple(dims(translator.block_builder, x))
    if name in ("dtype", "device", "layout", "requires_grad") or name.startswith("is_"):
        return getattr(torch.empty(0, dtype=getattr(torch, dtype_of(x))), name)
    raise ValueError(f"the attribute {name!r} of a tensor is not supported")


@converts_numbers("Size")
def _size_object(bb: Builder, sizes: Any) -> tuple[Any, ...]:
    return tuple(sizes)


@converts("is_floating_point")
def _is_floating_point(bb: Builder, input: Any) -> bool:
    return "float" in result_type(input)


@converts("is_complex")
def _is_complex(bb: Builder, input: Tensor) -> bool:
    return False


@converts("alias", "detach", "lift_fresh", "requires_grad", "cpu", "positive", "pos", view=True)
@converts("contiguous", may_copy=True)
@converts("clone", "lift_fresh_copy", "alias_copy", "to_sparse", "_to_sparse", "to_dense")
def _same(bb: Builder, input: Tensor, *_: Any, **__: Any) -> Tensor:
    return input


@converts("dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout", view=True)
def _dropout(bb: Builder, input: Tensor, p: float = 0.5, train: bool = False) -> Tensor:
    """Dropout belongs to training, which the importers leave out."""
    return input


converts("torchvision.ops.stochastic_depth.stochastic_depth", view=True)(_same)


@converts("native_dropout")
def _native_dropout(bb: Builder, input: Tensor, p: float, train: bool | None) -> tuple[Tensor, ...]:
    return input, relax.op.ones(dims(bb, input), "bool")


@converts("_to_copy", "prims.convert_element_type")
def _to_copy(bb: Builder, input: Tensor, *args: Any, dtype: Any = None) -> Tensor:
    """The type is given as itself or by another tensor, among devices and flags."""
    types = [
        dtype_of(x) if is_tensor(x) else x for x in args if is_tensor(x) or type(x) is torch.dtype
    ]
    return cast(bb, input, dtype_name(next(iter(types), dtype), dtype_of(input)))


@expands("to", "type_as")
def _to(
    translator: GraphTranslator, input: Handle, *args: Any, copy: bool = False, **kw: Any
) -> Any:
    args = (*args, kw.pop("other")) if "other" in kw else args
    result = translator.call("_to_copy", input, *args, **kw)
    flags = [argument for argument in args if isinstance(argument, bool)]
    is_same = result.read().same_as(input.read()) and not (copy or any(flags[1:]))
    return input if is_same else result


@converts("type", "astype", view=True)
def _type(bb: Builder, input: Tensor, dtype: Any) -> Tensor:
    return cast(bb, input, dtype_name(getattr(dtype, "dtype", dtype)))


for _name, _dtype in _CASTS.items():
    converts(_name, view=True)(lambda bb, input, dtype=_dtype: cast(bb, input, dtype))
