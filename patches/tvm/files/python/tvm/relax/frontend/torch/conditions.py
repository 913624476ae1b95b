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
"""Reads the expressions over sizes that PyTorch writes as Python text. None of it is executed."""

import ast
import functools
from collections.abc import Mapping
from typing import Any

import sympy
from torch.utils._sympy.printers import PythonPrinter

from ..lowering import dims
from . import registry
from .builder import Builder
from .operands import number_type

_OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv"},
    **{ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.Pow: "pow"},
    **{ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor", ast.And: "and_", ast.Or: "or_"},
    **{ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"},
    **{ast.Not: "not_", ast.USub: "neg", ast.UAdd: "pos"},
}


def evaluate(bb: Builder, expression: str | sympy.Basic, names: Mapping[str, Any]) -> Any:
    """The value of an expression, given the numbers, tensors and containers that it names."""
    text = expression if isinstance(expression, str) else PythonPrinter().doprint(expression)
    is_long = text.count("//") + text.count("%") > 1

    def apply(name: str, *operands: Any) -> Any:
        operator = registry.find(name, on_numbers=True)
        if operator is None:
            raise ValueError(f"cannot evaluate {name} in {text!r}")
        result = operator.function(bb, *operands)
        # Guards repeat and nest their divisions, which would take exponential time to compile.
        if name in ("floordiv", "mod") and is_long and number_type(result) is int:
            return bb.named_size(result) if bb.proves(result >= 0) else result
        return result

    def combine(name: str, operands: list[ast.expr]) -> Any:
        return functools.reduce(functools.partial(apply, name), map(visit, operands))

    def visit(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return names[name]
            case ast.Subscript(container, key):
                return visit(container)[visit(key)]
            case ast.UnaryOp(op, operand):
                return apply(_OPERATORS[type(op)], visit(operand))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return combine(_OPERATORS[type(op)], [left, right])
            case ast.BoolOp(op, operands):
                return combine(_OPERATORS[type(op)], operands)
            case ast.IfExp(test, body, otherwise):
                return apply("sym_ite", visit(test), visit(body), visit(otherwise))
            case ast.Call(ast.Attribute(tensor, "size"), []):
                return dims(bb, visit(tensor))
            case ast.Call(ast.Name(name) | ast.Attribute(_, name), operands):
                if name in ("max", "min"):
                    return combine(name, operands)
                return apply(name, *map(visit, operands))
            case ast.Attribute(container, name) if hasattr(visit(container), "__dict__"):
                return vars(visit(container))[name]
            case ast.Attribute(container, name):
                return visit(container)._asdict()[name]
        raise ValueError(f"cannot evaluate {text!r}")

    return visit(ast.parse(text, mode="eval").body)
