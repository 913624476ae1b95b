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
"""Operators without a translation, which PyTorch can write in terms of others."""

import functools
from collections.abc import Callable
from typing import Any

import sympy
import torch
from torch._dynamo.source import ConstantSource
from torch._subclasses import FakeTensorMode
from torch._subclasses.fake_tensor import DataDependentOutputException, DynamicOutputShapeException
from torch.export import ExportedProgram
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv

import tvm

from ...lowering import Int, dims, dtype_of, scalars
from .. import registry
from ..builder import Builder
from ..conditions import evaluate
from ..errors import UnsupportedError
from ..handles import Handle, leaves, map_leaves
from ..operands import Float
from ..translator import GraphTranslator

aten = torch.ops.aten

_RECURRENT = ("lstm", "gru", "rnn_tanh", "rnn_relu")
# The starts of the names of operators whose decompositions hide them from fast kernels, skip a
# check, draw random numbers or depend on strides.
_KEPT_WHOLE = (
    *("scaled_dot_product_attention", "unfold", "diagonal", "grid_sampler", "one_hot"),
    *("upsample_", "_upsample_"),
    *("dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout", "native_dropout"),
)


def decompose_program(program: ExportedProgram, has_custom_converters: bool) -> ExportedProgram:
    """The program in Core ATen operators, unless tracing it again would do harm.

    Tracing unrolls a recurrent layer, and is slow on symbolic sizes, to which it may add guards.
    The operators of such a program are decomposed one by one, if they have no translation. Custom
    converters are named after Core ATen operators, so they do need the whole program traced.
    """
    graphs = [part.graph for part in program.graph_module.modules() if hasattr(part, "graph")]
    calls = [node.target for graph in graphs for node in graph.nodes if node.op == "call_function"]
    if any(registry.name_of(target) in _RECURRENT for target in calls):
        return program
    if program.range_constraints and not has_custom_converters:
        return program
    table = torch.export.default_decompositions()
    for target in set(calls):
        if registry.name_of(target).startswith(_KEPT_WHOLE) and registry.find(target):
            table.pop(target, None)
    return program.run_decompositions(table)


def _is_translated(target: Any) -> bool:
    return registry.find(registry.functional_form(target) or target) is not None


@functools.cache
def _decompositions() -> dict[Any, Callable[..., Any]]:
    known = {**torch._decomp.decomposition_table, **torch._decomp.core_aten_decompositions()}
    return {target: rule for target, rule in known.items() if not _is_translated(target)}


class _Fakes:
    """Tensors without data, whose symbolic sizes stand for Relax's."""

    def __init__(self, bb: Builder) -> None:
        self._bb = bb
        self.sizes = ShapeEnv()
        self._symbols: list[tuple[Int, torch.SymInt]] = []

    def make(self, value: Any) -> Any:
        if isinstance(value, Float):
            return torch.empty((), dtype=torch.float64)
        if not isinstance(value, Handle):
            return self._integer(value, self._bb.proves(value >= 0))
        shape = [self._integer(size, True) for size in dims(self._bb, value.read())]
        return torch.empty(shape, dtype=getattr(torch, dtype_of(value.read())))

    def _integer(self, value: Int, is_size: bool) -> Any:
        if scalars.is_static(value):
            return value
        for known, symbol in self._symbols:
            if scalars.same(known, value):
                return symbol
        hint = max(self._bb.example(value), 2) if is_size else self._bb.example(value)
        create = self.sizes.create_symbol if is_size else self.sizes.create_unspecified_symbol
        symbol = create(hint, ConstantSource(f"size{len(self._symbols)}"), DimDynamic.DYNAMIC)
        self._symbols.append((value, self.sizes.create_symintnode(symbol, hint=hint)))
        return self._symbols[-1][1]

    def require_guards(self) -> None:
        """Check at run time what the trace has assumed about the sizes."""
        names = {str(symbol.node._expr): value for value, symbol in self._symbols}
        for guard in self.sizes.guards:
            if isinstance(guard.expr, sympy.Ne):  # It has only passed up a shortcut.
                continue
            if isinstance(guard.expr, sympy.Eq) and all(side.is_Atom for side in guard.expr.args):
                if guard.expr.rhs.is_number:
                    raise ValueError("PyTorch can decompose it only for static sizes")
            holds = evaluate(self._bb, guard.expr, names)
            self._bb.require(holds, "PyTorch decomposes the operator differently for these sizes")


def _expand(function: Any, translator: GraphTranslator, /, *args: Any, **kwargs: Any) -> Any:
    def is_input(leaf: Any) -> bool:
        return isinstance(leaf, Handle | Float | tvm.ir.Expr)

    def traced(*fakes: Any) -> Any:
        numbered = (x.item() if isinstance(leaf, Float) else x for leaf, x in zip(inputs, fakes))
        rest, named = map_leaves(lambda x: next(numbered) if is_input(x) else x, (args, kwargs))
        return function(*rest, **named)

    inputs = list(filter(is_input, leaves((args, kwargs))))
    fakes = _Fakes(translator.block_builder)
    with FakeTensorMode(shape_env=fakes.sizes), torch.no_grad():
        try:
            module = make_fx(traced, _decompositions())(*map(fakes.make, inputs))
        except (
            NotImplementedError,
            DataDependentOutputException,
            DynamicOutputShapeException,
        ) as error:
            raise UnsupportedError(str(getattr(error, "func", function))) from error
    for node in module.graph.nodes:
        if isinstance(node.target, torch._ops.OpOverload) and not _is_translated(node.target):
            raise UnsupportedError(str(node.target))
    fakes.require_guards()
    values = [leaf.tensor if isinstance(leaf, Float) else leaf for leaf in inputs]
    return translator.run(module, values, inner=True)


@registry.fallback
def _decomposition(target: Any) -> Callable[..., Any] | None:
    name = registry.name_of(target)
    if "." in name or not hasattr(aten, name):
        return None
    function = (
        getattr(torch.Tensor, name, getattr(aten, name)) if isinstance(target, str) else target
    )
    return functools.partial(_expand, function)
