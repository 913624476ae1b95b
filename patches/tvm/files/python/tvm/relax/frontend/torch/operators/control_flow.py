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
"""The higher-order operators: branches, loops, and blocks that only set a mode."""

from collections.abc import Sequence
from typing import Any

from torch import fx

from ...lowering import Int
from ...lowering.branch import branch
from ...lowering.loop import loop
from ..builder import Builder
from ..handles import leaves, read
from ..operands import Float, Tensor, is_tensor, result_type, to_tensor
from ..registry import expands
from ..translator import GraphTranslator
from .numbers import from_tensor


def _run(translator: GraphTranslator, module: fx.GraphModule, *inputs: Any) -> list[Any]:
    """The results of a subgraph. It gets handles of its own, since it may not run."""
    return leaves(read(translator.run(module, read(inputs))))


def _to_tensors(bb: Builder, values: Sequence[Any]) -> list[Tensor]:
    """Only tensors leave a branch or go round a loop, so a number travels as one."""
    return [
        x.tensor if isinstance(x, Float) else to_tensor(bb, x, result_type(x))
        for x in values
        if x is not None
    ]


def _from_tensors(bb: Builder, tensors: Sequence[Tensor], originals: Sequence[Any]) -> list[Any]:
    """Undo :func:`_to_tensors`."""
    remaining = iter(tensors)
    pairs = ((x, None if x is None else next(remaining)) for x in originals)
    return [new if old is None or is_tensor(old) else from_tensor(bb, new) for old, new in pairs]


@expands("cond")
def _cond(
    translator: GraphTranslator,
    pred: Any,
    true_graph: fx.GraphModule,
    false_graph: fx.GraphModule,
    operands: Sequence[Any] = (),
) -> list[Any]:
    bb, operands = translator.block_builder, read(operands)
    results: list[Any] = []

    def side(module: fx.GraphModule) -> list[Tensor]:
        results[:] = _run(translator, module, *operands)
        return _to_tensors(bb, results)

    chosen = branch(bb, read(pred), lambda: side(true_graph), lambda: side(false_graph))
    return _from_tensors(bb, chosen, results)


@expands("while_loop")
def _while_loop(
    translator: GraphTranslator,
    test: fx.GraphModule,
    body: fx.GraphModule,
    carried: Sequence[Any],
    additional: Sequence[Any] = (),
) -> list[Any]:
    bb, carried, additional = translator.block_builder, read(carried), read(additional)

    def call(module: fx.GraphModule, state: list[Tensor]) -> list[Tensor]:
        values = _from_tensors(bb, state, carried)
        return _to_tensors(bb, _run(translator, module, *values, *additional))

    final, _ = loop(
        bb,
        lambda _, state, __: (call(body, state), []),
        _to_tensors(bb, carried),
        condition=lambda _, state: call(test, state)[0],
    )
    return _from_tensors(bb, final, carried)


@expands("scan")
def _scan(
    translator: GraphTranslator,
    combine: fx.GraphModule,
    init: Sequence[Any],
    xs: Sequence[Any],
    additional: Sequence[Any] = (),
) -> list[Any]:
    bb, additional = translator.block_builder, read(additional)
    outputs: list[Any] = []

    def body(_: Int, state: list[Tensor], rows: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        results = _run(translator, combine, *state, *rows, *additional)
        outputs[:] = results[len(state) :]
        return results[: len(state)], _to_tensors(bb, outputs)

    final, stacked = loop(bb, body, read(init), scanned=read(xs))
    return [*final, *_from_tensors(bb, stacked, outputs)]


@expands("map_impl")
def _map(
    translator: GraphTranslator, body: fx.GraphModule, xs: Sequence[Any], additional: Sequence[Any]
) -> list[Any]:
    return _scan(translator, body, [], xs, additional)


@expands("wrap_with_set_grad_enabled")
def _grad_mode(translator: GraphTranslator, _: bool, block: fx.GraphModule, *inputs: Any) -> Any:
    return translator.run(block, inputs)


@expands("wrap_with_autocast")
def _autocast(translator: GraphTranslator, *args: Any) -> Any:
    device_type, _, enabled, _, block, *inputs = args
    if enabled and device_type == "cpu":
        raise ValueError("autocast needs run_decompositions() on the program first")
    return translator.run(block, inputs)
