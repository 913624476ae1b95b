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
"""Walk a graph and emit Relax for each node. Subgraphs take the same way."""

import math
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import onnx

import tvm
from tvm import relax

from .. import lowering
from ..lowering.evaluation import LARGEST_SYMBOLIC_TENSOR
from . import protos
from .registry import operators

Rest = Callable[[Sequence[Any]], list[Any]]
"""Maps some results to those of the graph, by translating all that follows."""

_DEEPEST_NESTING = 32
_MOST_FORKS = 256
_LONGEST_SHAPE = 16


class NodeError(ValueError):
    """A node cannot be imported. The message names it, its operator and the cause."""


class Finished(NamedTuple):
    """What an operator returns if it has translated the rest of the graph itself.

    A rank is fixed at import. So an operator whose result has one of several ranks branches, and
    calls its argument ``rest`` on each side.
    """

    outputs: list[Any]


@dataclass(frozen=True)
class Scope:
    """What a node can refer to."""

    opset: int
    values: ChainMap[str, Any] = field(default_factory=ChainMap)
    depth: int = 0
    #: The number of the step of each enclosing loop.
    steps: tuple[lowering.Int, ...] = ()

    def child(self, values: Mapping[str, Any]) -> "Scope":
        return replace(self, values=self.values.new_child(dict(values)))

    def look_up(self, name: str) -> Any:
        if name and name not in self.values:
            raise ValueError(f"The value {name!r} is used, but nothing before defines it")
        return self.values[name] if name else None


@dataclass(frozen=True)
class Body:
    """A graph that is a node's attribute. Each call translates it anew."""

    graph: onnx.GraphProto
    _translator: "Translator"
    _scope: Scope

    def __call__(self, *arguments: Any, rest: Rest = list, step: Any = None) -> list[Any]:
        values = {name: lowering.const(array) for name, array in protos.initializers(self.graph)}
        names = [value.name for value in self.graph.input if value.name not in values]
        if len(names) != len(arguments):
            raise ValueError(f"its body has {len(names)} inputs, but is given {len(arguments)}")
        steps = self._scope.steps if step is None else (*self._scope.steps, step)
        scope = replace(self._scope, depth=self._scope.depth + 1, steps=steps)
        scope = scope.child(values | dict(zip(names, arguments)))
        outputs = [value.name for value in self.graph.output]
        return self._translator.walk(self.graph.node, scope, outputs, rest)


class Translator:
    """Translates a graph into the function that ``bb`` is building.

    Parameters
    ----------
    bb : Builder
        The builder.

    converters : Mapping[str, Callable]
        Operators besides the registry's. Each maps the inputs, the node and the opset to a
        list of results.

    kept : Mapping[Var, Tensor]
        The values of the parameters that stand for initializers.
    """

    def __init__(
        self,
        bb: lowering.Builder,
        converters: Mapping[str, Callable[..., Any]],
        kept: Mapping[relax.Var, tvm.runtime.Tensor],
    ) -> None:
        self._bb, self._converters, self._kept = bb, converters, kept
        self._forks = 0
        self._bound_by_converters: set[relax.Var] = set()

    def translate(self, graph: onnx.GraphProto, values: dict[str, Any], opset: int) -> list[Any]:
        """Emit a graph whose inputs and initializers are ``values``, and return its outputs."""
        missing = {protos.qualified_name(n): n for n in self.unsupported(graph.node, opset)[::-1]}
        if missing:
            raise tvm.error.OpNotImplemented(
                "The following operators are not supported for frontend ONNX: "
                + ", ".join(sorted(missing))
                + "".join(f"\n  {protos.describe(missing[name])}" for name in sorted(missing))
            )
        # Short integer vectors describe shapes and axes. Nobody trains them.
        known = {
            name: self._setting(value)
            for name, value in values.items()
            if _is_tensor(value) and value.ty.dtype == "int64"
            if value.ty.ndim <= 1 and _size(value) <= _LONGEST_SHAPE
        }
        outputs = [value.name for value in graph.output]
        return self.walk(graph.node, Scope(opset).child(values | known), outputs, list)

    def joined(self, outputs: Sequence[relax.Expr]) -> relax.Expr:
        """The function's result. The last operator binds it itself, and needs no copy."""
        if len(outputs) > 1:
            return relax.Tuple(outputs)
        (output,) = outputs
        if not isinstance(output, relax.Var) or output in self._bound_by_converters:
            return output
        last: Any = self._bb.lookup_binding(output)
        is_operator = isinstance(last, relax.Call) and isinstance(last.op, tvm.ir.Op)
        return last if is_operator and last.ty == output.ty else output

    def unsupported(self, nodes: Sequence[onnx.NodeProto], opset: int) -> list[onnx.NodeProto]:
        """The nodes that cannot be translated, also in subgraphs."""
        return [node for node in protos.all_nodes(nodes) if not self.find(node, opset)]

    def walk(
        self, nodes: Sequence[onnx.NodeProto], scope: Scope, outputs: Sequence[str], then: Rest
    ) -> list[Any]:
        """Emit some nodes, and pass the values named ``outputs`` to ``then``."""
        if scope.depth > _DEEPEST_NESTING:
            raise NotImplementedError(f"graphs and functions nest over {_DEEPEST_NESTING} deep")
        for position, node in enumerate(nodes):

            def rest(results: Sequence[Any]) -> list[Any]:
                self._forks += 1
                if self._forks > _MOST_FORKS:
                    raise NotImplementedError("too many ranks depend on the inputs' sizes")
                following = scope.child(self._bind(node, results, 0))
                return self.walk(nodes[position + 1 :], following, outputs, then)

            results = self._node(node, scope, rest)
            if isinstance(results, Finished):
                return results.outputs
            scope.values.update(results)
        return then([scope.look_up(name) for name in outputs])

    def _node(self, node: onnx.NodeProto, scope: Scope, rest: Rest) -> Finished | dict[str, Any]:
        where = protos.describe(node)
        try:
            inputs = [scope.look_up(name) for name in node.input]
            method = self.find(node, scope.opset)
            if method is None:
                raise NotImplementedError("the operator is not supported for frontend ONNX")
            with self._bb.label(where):
                result = method(node, inputs, scope, rest)
            if isinstance(result, Finished):
                return result
            is_fixed = all(x is None or isinstance(x, tvm.ir.GenericConst) for x in inputs)
            largest = sum((_size(x) for x in inputs if x is not None), 1.0) if is_fixed else 0
            return self._bind(node, result if isinstance(result, list) else [result], largest)
        except (NodeError, tvm.error.OpNotImplemented):
            raise
        except NotImplementedError as error:
            raise tvm.error.OpNotImplemented(f"Cannot import {where}: {error}") from error
        except Exception as error:
            raise NodeError(f"Cannot import {where}: {str(error) or repr(error)}") from error

    def _bind(self, node: onnx.NodeProto, results: Sequence[Any], largest: float) -> dict[str, Any]:
        """Name a node's results. One that is constant and takes no more room is worked out."""
        if any(node.output[len(results) :]):
            raise ValueError(f"it has {len(node.output)} outputs, but gives {len(results)}")
        values = {}
        for name, value in zip(node.output, results):
            if isinstance(value, relax.Expr):
                value = self._bb.normalize(value)
            if _is_tensor(value):
                value = lowering.as_tensor(self._bb, value)
                is_float = "float" in str(value.ty.dtype)
                if 0 < _size(value) <= max(largest, 0 if is_float else LARGEST_SYMBOLIC_TENSOR):
                    value = lowering.fold(self._bb, value)
            values[name] = value
        return values

    def find(self, node: onnx.NodeProto, opset: int) -> Callable[..., Any] | None:
        """The method that translates a node, given it, its inputs, its scope and the rest."""
        name = protos.qualified_name(node)
        if name in operators():
            return self._call_operator
        return self._call_converter if {name, node.op_type} & self._converters.keys() else None

    def _setting(self, value: Any) -> Any:
        is_kept = isinstance(value, relax.Var) and value in self._kept
        return relax.const(self._kept[value]) if is_kept else value

    def _call_operator(
        self, node: onnx.NodeProto, inputs: list[Any], scope: Scope, rest: Rest
    ) -> Any:
        operator = operators()[protos.qualified_name(node)]
        for position, name in enumerate(operator.input_names[: len(inputs)]):
            if name in operator.settings:
                inputs[position] = self._setting(inputs[position])
        attributes = {
            a.name: Body(a.g, self, scope) if a.type == a.GRAPH else protos.attribute_value(a)
            for a in node.attribute
            if a.name != "consumed_inputs"  # A hint of the first opsets.
        }
        context = {"opset": scope.opset, "output_count": len(node.output), "rest": rest}
        return operator(self._bb, inputs, attributes, context | {"loop_steps": scope.steps})

    def _call_converter(
        self, node: onnx.NodeProto, inputs: list[Any], scope: Scope, rest: Rest
    ) -> Any:
        converter = self._converters.get(protos.qualified_name(node))
        converter = converter or self._converters[node.op_type]
        results = converter(inputs, node, scope.opset)
        given = set(filter(_is_tensor, inputs))
        self._bound_by_converters |= {x for x in results if isinstance(x, relax.Var)} - given
        return results


def _is_tensor(value: Any) -> bool:
    return isinstance(value, relax.Expr) and isinstance(value.ty, relax.TensorType)


def _size(x: relax.Expr) -> float:
    """The number of elements, which is infinite unless it is known."""
    sizes: list[Any] = [None] if x.ty.shape is None else [*map(lowering.scalars.unwrap, x.ty.shape)]
    return math.prod(sizes) if all(isinstance(size, int) for size in sizes) else math.inf
