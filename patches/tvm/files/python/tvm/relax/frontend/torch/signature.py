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
"""The inputs of an exported program, and the sizes for which it is valid."""

import math
import re
from typing import Any

import sympy
import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, InputSpec
from torch.utils import _pytree as pytree

import tvm
from tvm import relax, te, tirx

from ..lowering import Int, require_all, scalars
from .builder import Builder
from .conditions import evaluate
from .operands import constant_tensor, dtype_name, is_tensor

# PyTorch traces as if no size were 0 or 1, and still lets the program run with those.
_UNCHECKED_MINIMUM = 2
# A Relax tensor is contiguous, and no operator's result here depends on strides.
_LAYOUT_GUARD = re.compile(r"\.stride\(\)|\.storage_offset\(\)")


class Signature:
    """A value for each placeholder of a program, and the parameters of its Relax function.

    Attributes
    ----------
    inputs : list
        The value of each placeholder.

    user_inputs, weights : list
        The parameters of the Relax function: first the former, then the latter.

    weight_values : list
        The tensor for each of ``weights``.
    """

    def __init__(self, bb: Builder, program: ExportedProgram, keep_params: bool) -> None:
        self._bb, self._program = bb, program
        self.user_inputs: list[relax.Var] = []
        self.weights: list[relax.Var] = []
        self.weight_values: list[tvm.runtime.Tensor] = []
        specs = program.graph_signature.input_specs
        examples = [node.meta.get("val") for node in program.graph.find_nodes(op="placeholder")]
        sizes = [size for example in examples for size in getattr(example, "shape", [])]
        traced = [size.node.expr for size in sizes if isinstance(size, torch.SymInt)]
        self._symbols: dict[str, Int] = {
            size.name: tirx.Var(size.name, "int64") for size in traced if size.is_Symbol
        }
        self._variables = dict(self._symbols)
        self._derived: dict[tirx.Var, sympy.Expr] = {}
        self.inputs = [
            self._user_input(spec, example)
            if spec.kind is InputKind.USER_INPUT
            else self._stored(spec, keep_params)
            for spec, example in zip(specs, examples)
        ]

    def _stored(self, spec: InputSpec, keep_params: bool) -> relax.Expr:
        if spec.kind not in (InputKind.PARAMETER, InputKind.BUFFER, InputKind.CONSTANT_TENSOR):
            raise ValueError(f"Cannot import the input {spec.arg.name!r}, a {spec.kind}")
        stored = self._program.state_dict
        tensor = (stored if spec.target in stored else self._program.constants)[spec.target]
        value = constant_tensor(tensor)
        if not keep_params or spec.kind is not InputKind.PARAMETER:
            return value
        self.weights.append(relax.Var(spec.arg.name, value.ty))
        self.weight_values.append(value.value)
        return self.weights[-1]

    def _user_input(self, spec: InputSpec, example: Any) -> Any:
        if isinstance(example, torch.Tensor):
            shape = [self._size(size) for size in example.shape]
            value = relax.Var(spec.arg.name, relax.TensorType(shape, dtype_name(example.dtype)))
        elif isinstance(example, torch.SymInt) and not example.node.expr.is_number:
            value = tirx.Var(spec.arg.name, "int64")
            self._derived[value], self._bb.examples[value] = example.node.expr, example.node.hint
        else:  # The export has fixed it.
            return getattr(spec.arg, "value", None) if example is None else _fixed(example)
        self.user_inputs.append(value)
        return value

    def _size(self, size: int | torch.SymInt) -> Int:
        if isinstance(size, int) or size.node.expr.is_number:
            return int(size)
        expression = size.node.expr
        if all(symbol.name in self._symbols for symbol in expression.free_symbols):
            result = evaluate(self._bb, expression, self._symbols)
        else:  # Relax learns a variable only from a dim that is nothing else.
            twins = (var for var, known in self._derived.items() if known == expression)
            result = next(twins, *self._bb.fresh_sizes(1))
            self._derived[result] = expression
        if isinstance(result, tvm.ir.Var) and size.node.hint is not None:
            self._bb.examples[result] = int(size.node.hint)
        return result

    def _ranges(self) -> dict[str, tuple[int, float]]:
        return {
            symbol.name: (int(max(bounds.lower, 0)), float(bounds.upper))
            for symbol, bounds in self._program.range_constraints.items()
            if str(symbol) in self._symbols
        }

    def attributes(self) -> dict[str, Any]:
        """The ranges of the sizes, as attributes of the function."""
        ranges = {name: pair for name, pair in self._ranges().items() if name in self._variables}
        bounds = {
            "tir_var_lower_bound": {name: low for name, (low, _) in ranges.items()},
            "tir_var_upper_bound": {
                n: int(high) for n, (_, high) in ranges.items() if high < math.inf
            },
        }
        return {key: value for key, value in bounds.items() if value}

    def require_valid_sizes(self) -> None:
        """Refuse, at run time, the sizes that ``program.module()`` refuses."""
        bb = self._bb
        for value in self.user_inputs:
            if not is_tensor(value):
                # As a tensor, because the simplifier takes any variable to be non-negative.
                is_valid = bb.emit_te(lambda n: te.compute([], lambda: n >= 0), value)
                require_all(bb, is_valid, f"the input {value.name} is negative")
        for size, expression in self._derived.items():
            (symbol,) = expression.free_symbols
            factor, offset = map(int, sympy.Poly(expression, symbol).all_coeffs())
            root = self._symbols.setdefault(symbol.name, scalars.floordiv(size - offset, factor))
            self._require(scalars.equal(root * factor + offset, size), f"a size is {expression}")
        for name, (low, high) in self._ranges().items():
            size = self._symbols[name]
            if low > _UNCHECKED_MINIMUM:
                self._require(size >= low, f"{self._describe(name)} >= {low}")
            if high < math.inf:
                self._require(size <= int(high), f"{self._describe(name)} <= {int(high)}")
        guards = [
            g for g in getattr(self._program, "_guards_code", []) if not _LAYOUT_GUARD.search(g)
        ]
        names = {"L": self._arguments()} if guards else {}
        for guard in guards:
            text = re.sub(r"L\['(\w+)'\]", r"\1", guard)
            self._require(evaluate(bb, guard, names), text)

    def _require(self, condition: Any, text: str) -> None:
        self._bb.require(condition, f"the program was exported for sizes where {text}")

    def _describe(self, symbol: str) -> str:
        places = (
            f"{x.name}.size()[{axis}]"
            for x in self.user_inputs
            for axis, size in enumerate(getattr(x.ty, "shape", ()))
            if scalars.same(size, self._symbols[symbol])
        )
        return next(places, symbol)

    def _arguments(self) -> dict[str, Any]:
        """The arguments of ``forward``, by the names that guards have for them."""
        specs = self._program.graph_signature.input_specs
        own = {s.arg.name: x for s, x in zip(specs, self.inputs) if s.kind is InputKind.USER_INPUT}
        call = self._program.module_call_graph[0].signature
        args, kwargs = pytree.tree_unflatten(own.values(), call.in_spec)
        named = {**own, **dict(zip(call.forward_arg_names or [], args)), **kwargs}
        for name, value in list(named.items()):
            if starred := re.fullmatch(r"(.+)_(\d+)", name):
                members = named.setdefault(starred[1], {})
                if isinstance(members, dict):
                    members.setdefault(int(starred[2]), value)
        return {"flat_args": list(own.values()), "kwargs": kwargs, **named}


def _fixed(example: Any) -> Any:
    return int(example) if isinstance(example, torch.SymInt) else example
