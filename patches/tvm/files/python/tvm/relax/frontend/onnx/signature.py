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

import ast
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import onnx

from tvm import tirx

from ..lowering import Int

Shape = list[Int] | None

# What exporters write for a dim that has no name.
_UNNAMED = ("", "?", "*", "None", "-1")
_LONGEST_FORMULA = 200
_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.FloorDiv: operator.floordiv,
}


def declared_shape(tensor: onnx.TypeProto.Tensor) -> list[int | str] | None:
    """A tensor's dims as sizes and names, or None if even its rank is unknown."""
    if not tensor.HasField("shape"):
        return None
    return [d.dim_value if d.HasField("dim_value") else d.dim_param for d in tensor.shape.dim]


def input_shapes(declared: Mapping[str, Sequence[Any] | None]) -> dict[str, Shape]:
    """Turn the dims of all inputs into constants and expressions.

    Dims of one name are one variable, and each dim without a name is a variable of its own. A
    name such as ``"2*n+1"`` is a formula, if other dims define the names in it.
    """
    named = {
        dim: tirx.Var(dim, "int64")
        for shape in declared.values()
        for dim in shape or ()
        if isinstance(dim, str) and dim not in _UNNAMED
    }

    def resolve(dim: Any, fresh_name: str) -> Int:
        if isinstance(dim, str) and dim not in _UNNAMED:
            formula = _formula(dim, named)
            return named[dim] if formula is None else formula
        if isinstance(dim, tirx.Expr):
            return dim
        is_unknown = dim is None or isinstance(dim, str) or dim < 0
        return tirx.Var(fresh_name, "int64") if is_unknown else int(dim)

    return {
        name: None if shape is None else [resolve(d, f"{name}_{i}") for i, d in enumerate(shape)]
        for name, shape in declared.items()
    }


def _formula(text: str, named: Mapping[str, tirx.Var]) -> Int | None:
    def value(node: ast.expr) -> Int:
        if isinstance(node, ast.Constant) and isinstance(node.value, int):
            return node.value
        if isinstance(node, ast.Name):
            return named[node.id]
        if isinstance(node, ast.BinOp):
            return _ARITHMETIC[type(node.op)](value(node.left), value(node.right))
        raise SyntaxError(text)

    if len(text) > _LONGEST_FORMULA:
        return None
    try:
        return value(ast.parse(text.strip(), mode="eval").body)
    except (KeyError, SyntaxError, ValueError, ZeroDivisionError):
        return None
