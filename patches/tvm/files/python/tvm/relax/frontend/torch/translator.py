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
"""Translates an FX graph node by node. Both importers are built on this."""

import inspect
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
import tvm_ffi
from torch import fx

import tvm
from tvm import relax

from ..lowering import as_tensor, cast, conform, dims, dtype_of, scalars
from . import registry
from .builder import Builder
from .errors import NodeError, UnsupportedError, describe, unsupported_operators
from .handles import Handle, leaves, map_leaves, read
from .operands import Float, Tensor, constant_tensor, is_tensor
from .views import call_view

_IGNORED_KEYWORDS = {
    *("device", "layout", "memory_format", "pin_memory"),
    *("non_blocking", "requires_grad"),
}
_KEYWORD_ALIASES = {"self": "input", "axis": "dim", "keepdims": "keepdim"}


class GraphTranslator:
    """Runs FX graphs on Relax values.

    Attributes
    ----------
    block_builder : Builder
        Where the operators are emitted.

    env : dict
        The value of each node, for the converters in ``convert_map``.

    params : dict
        The Relax value of each parameter, and of each constant that has been met.

    convert_map : dict
        Converters that take a node. They go before the operators in :mod:`.registry`.

    custom_ops : set
        The functions whose converters also take the importer.
    """

    def __init__(self) -> None:
        self.block_builder = Builder()
        self.env: dict[fx.Node, Any] = {}
        self.params: dict[torch.Tensor, Tensor] = {}
        self.convert_map: dict[Any, Callable[..., Any]] = {}
        self.custom_ops: set[Any] = set()
        self._attributes: dict[torch.Tensor, Handle] = {}
        self._unsupported: dict[fx.Node, str] = {}

    def translate(self, module: fx.GraphModule, inputs: Sequence[Any]) -> Any:
        """:meth:`run` the model's graph. One error lists all operators that have no translation."""
        result = self.run(module, inputs)
        if self._unsupported:
            raise unsupported_operators(self._unsupported)
        return result

    def run(self, module: fx.GraphModule, inputs: Sequence[Any], *, inner: bool = False) -> Any:
        """Translate a graph, and return its output with a handle for each tensor.

        An ``inner`` graph is not the user's, so its errors are left to the node that called it.
        """
        placeholders = module.graph.find_nodes(op="placeholder")
        results = dict(zip(placeholders, self.wrap(list(inputs)), strict=True))
        for node in self._needed(module.graph):
            if node.op == "output":
                return _arguments(node, results)[0][0]
            if node.op == "get_attr":
                results[node] = self.wrap(_attribute(node))
            elif node.op != "placeholder":
                results[node] = (self._translate if inner else self._translate_named)(node, results)
            self.env[node] = read(results[node])
        raise ValueError("the graph has no output")

    def call(self, target: Any, *args: Any, **kwargs: Any) -> Any:
        """Translate a call of a function, a module, or a method that is given by its name."""
        on_numbers = not any(isinstance(leaf, Handle) for leaf in leaves((args, kwargs)))
        out = kwargs.pop("out", None)
        functional = registry.functional_form(target)
        if functional is not None:
            target, out = functional, args[0] if isinstance(args[0], Handle) else None
        found = registry.resolve(target, on_numbers)
        if found is None:
            raise UnsupportedError(_label(target))
        if registry.find(target, on_numbers):
            kwargs = {
                _KEYWORD_ALIASES.get(key, key): value
                for key, value in kwargs.items()
                if key not in _IGNORED_KEYWORDS
            }
        if found.is_expansion:
            result = self.wrap(found.function(self, *args, **kwargs))
        elif found.view and out is None:
            args = args or (kwargs.pop("input"),)
            result = call_view(
                self.block_builder, found, target, args[0], read(args[1:]), read(kwargs)
            )
        else:
            result = self.wrap(found.function(self.block_builder, *read(args), **read(kwargs)))
        return result if out is None else self._store(out, result, found)

    def wrap(self, value: Any) -> Any:
        """The value with a new handle for each Relax tensor, and the handle of each attribute."""

        def wrap_leaf(leaf: Any) -> Any:
            if isinstance(leaf, torch.Tensor):
                if leaf not in self._attributes:
                    known = self.params[leaf] if leaf in self.params else constant_tensor(leaf)
                    self._attributes[leaf] = wrap_leaf(known)
                return self._attributes[leaf]
            if isinstance(leaf, relax.ShapeExpr):
                return tuple(map(scalars.unwrap, leaf))
            if not isinstance(leaf, tvm.ir.Expr) or tvm.ir.is_prim_expr(leaf):
                return scalars.unwrap(leaf)
            leaf = as_tensor(self.block_builder, leaf)
            return Handle(self.block_builder, leaf) if is_tensor(leaf) else leaf

        return map_leaves(wrap_leaf, value)

    def outputs(self, result: Any, unwrap_unit_tuple: bool) -> relax.Expr:
        """A graph's output as one Relax expression."""

        def expression(value: Any) -> relax.Expr:
            if isinstance(value, list | tuple | dict):
                members = value.values() if isinstance(value, dict) else value
                return relax.Tuple([expression(member) for member in members])
            if isinstance(value, Float):
                return value.tensor
            if value is None:
                return relax.op.null_value()
            return value if isinstance(value, tvm.ir.Expr) else scalars.to_expr(value)

        output = expression(read(result))
        is_unit = isinstance(output, relax.Tuple) and len(output.fields) == 1
        return output.fields[0] if is_unit and unwrap_unit_tuple else output

    def regathered(self, output: relax.Expr) -> relax.Expr:
        """The tuple that one operator gave, if the output is just its members."""
        fields = output.fields if isinstance(output, relax.Tuple) else []
        items = [self.block_builder.lookup_binding(x) for x in fields if isinstance(x, relax.Var)]
        if not items or not isinstance(items[0], relax.TupleGetItem):
            return output
        whole = items[0].tuple_value
        members = [relax.TupleGetItem(whole, index) for index in range(len(whole.ty.fields))]
        is_whole = len(items) == len(fields) and tvm_ffi.structural_equal(items, members)
        return whole if is_whole else output

    def emit_outputs(self, output: relax.Expr, bind_tuple: bool) -> Any:
        """End the dataflow block, and return what the function is to return."""
        if isinstance(output, relax.Tuple) and not bind_tuple:
            return [self.block_builder.emit_output(field) for field in output.fields]
        return self.block_builder.emit_output(output)

    def finish(self) -> tvm.IRModule:
        """The module, without the results and the functions that nothing uses."""
        return relax.transform.DeadCodeElimination()(self.block_builder.get())

    def _needed(self, graph: fx.Graph) -> Iterator[fx.Node]:
        """The nodes that the output depends on, or that may have an effect."""
        needed: dict[fx.Node, None] = {}
        for node in reversed(graph.nodes):
            if any(user in needed for user in node.users) or not self._is_pure(node):
                needed[node] = None
        return reversed(needed)

    def _is_pure(self, node: fx.Node) -> bool:
        if node.op not in ("call_function", "call_method") or _key(node) in self.custom_ops:
            return False
        return not (
            node.is_impure(impure_random=False)
            or isinstance(node.target, torch._ops.HigherOrderOperator)
            or registry.name_of(node.target).startswith(("_check", "setitem", "__setitem__"))
            or registry.functional_form(node.target) is not None
            or (inspect.isfunction(node.target) and not registry.find(node.target, True))
            or node.kwargs.get("out") is not None
        )

    def _translate_named(self, node: fx.Node, results: dict[fx.Node, Any]) -> Any:
        try:
            with self.block_builder.label(describe(node)):
                return self._translate(node, results)
        except UnsupportedError as error:
            name, part = _label(_target(node)), str(error)
            self._unsupported[node] = name if name == part else f"{name} (for lack of {part})"
        except (
            ValueError,
            TypeError,
            LookupError,
            RuntimeError,
            AssertionError,
            AttributeError,
        ) as error:
            if isinstance(error, NodeError):
                raise
            if not self._unsupported:
                raise NodeError(node, _label(_target(node)), error) from error
        # The import has failed. A guess at the result lets it go on, to find what else is missing.
        return next((x for x in leaves(_arguments(node, results)) if isinstance(x, Handle)), None)

    def _translate(self, node: fx.Node, results: dict[fx.Node, Any]) -> Any:
        if _key(node) in self.convert_map:
            return self._convert(node, results)
        args, kwargs = self.wrap(_arguments(node, results))
        result = self.call(_target(node), *args, **kwargs)
        self.note_example(result, node.meta.get("val"))
        return result

    def _convert(self, node: fx.Node, results: dict[fx.Node, Any]) -> Any:
        """Call a converter of ``convert_map``. It writes to an input by changing ``env``."""
        inputs = {source: read(results[source]) for source in node.all_input_nodes}
        self.env.update(inputs)
        converter = self.convert_map[_key(node)]
        takes_importer = node.op == "call_function" and _key(node) in self.custom_ops
        result = converter(node, self) if takes_importer else converter(node)
        for source, value in inputs.items():
            if isinstance(results[source], Handle) and self.env[source] is not value:
                results[source].write(self.env[source])
        return self.wrap(result)

    def note_example(self, result: Any, example: Any) -> None:
        """Record the sizes that a result had when the graph was traced."""
        if isinstance(result, Handle) and isinstance(example, torch.Tensor):
            for size, traced in zip(dims(self.block_builder, result.read()), example.shape):
                hint = traced if isinstance(traced, int) else traced.node.hint
                if isinstance(size, tvm.ir.Var) and hint is not None:
                    self.block_builder.examples.setdefault(size, int(hint))

    def _store(self, out: Handle, result: Handle, found: registry.Operator) -> Handle:
        bb, old, new = self.block_builder, out.read(), result.read()
        if not found.view:
            new = cast(bb, new, dtype_of(old))
            out.write(conform(bb, new, dims(bb, old), "the result does not fit its destination"))
        elif not new.same_as(old):
            out.rebind(new)
        return out


def _arguments(node: fx.Node, results: dict[fx.Node, Any]) -> Any:
    return map_leaves(
        lambda leaf: results[leaf] if isinstance(leaf, fx.Node) else leaf, (node.args, node.kwargs)
    )


def _attribute(node: fx.Node) -> Any:
    return operator.attrgetter(node.target)(node.graph.owning_module)


def _target(node: fx.Node) -> Any:
    return _attribute(node) if node.op == "call_module" else node.target


def _key(node: fx.Node) -> Any:
    """What ``convert_map`` calls the node's operator."""
    if node.op == "call_module":
        return type(_attribute(node))
    return getattr(node.target, "__name__", node.target)


def _label(target: Any) -> str:
    return str(target) if isinstance(target, torch._ops.OpOverload) else registry.name_of(target)
