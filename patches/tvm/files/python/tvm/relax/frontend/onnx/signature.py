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
"""The shapes of a graph's inputs, with a symbolic variable for each dim that is unknown."""

from collections.abc import Mapping, Sequence
from typing import Any

import onnx

from tvm import tirx

from ..lowering import Int

Shape = list[Int] | None

# What exporters write for a dim that has no name.
_UNNAMED = ("", "?", "*", "None", "-1")


def declared_shape(tensor: onnx.TypeProto.Tensor) -> list[int | str] | None:
    """A tensor's dims as sizes and names, or None if even its rank is unknown."""
    if not tensor.HasField("shape"):
        return None
    return [d.dim_value if d.HasField("dim_value") else d.dim_param for d in tensor.shape.dim]


def input_shapes(declared: Mapping[str, Sequence[Any] | None]) -> dict[str, Shape]:
    """Turn the dims of all inputs into constants and variables.

    Dims of one name are one variable, and each dim without a name is a variable of its own. A
    name such as ``"past + 1"`` is only a name: onnxruntime does not hold a model to it, and
    exported decoders do not keep to it.
    """
    named = {
        dim: tirx.Var(dim, "int64")
        for shape in declared.values()
        for dim in shape or ()
        if isinstance(dim, str) and dim not in _UNNAMED
    }

    def resolve(dim: Any, fresh_name: str) -> Int:
        if isinstance(dim, str) and dim not in _UNNAMED:
            return named[dim]
        if isinstance(dim, tirx.Expr):
            return dim
        is_unknown = dim is None or isinstance(dim, str) or dim < 0
        return tirx.Var(fresh_name, "int64") if is_unknown else int(dim)

    return {
        name: None if shape is None else [resolve(d, f"{name}_{i}") for i, d in enumerate(shape)]
        for name, shape in declared.items()
    }
