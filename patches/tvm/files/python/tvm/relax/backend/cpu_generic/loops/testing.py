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
"""Describes small loops, for the tests of the loop compiler."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tvm import relax
from tvm.relax.frontend.lowering.loop import loop
from tvm.relax.frontend.lowering.testing import Signature, trace
from tvm.relax.frontend.lowering.values import const, dims, dtype_of
from tvm.target import Target

from ..graph import Graph
from ..machine import Machine
from ..rewriting import ApplyRules, Stage
from .calls import LoopCall, is_loop


def weights(*shape: int, seed: int = 0) -> relax.Expr:
    """Return a seeded constant, whose products keep values near 1."""
    values = np.random.default_rng([seed, *shape]).standard_normal(shape) / shape[0] ** 0.5
    return const(values, "float32")


def scan(cell: Callable[..., Any], *widths: int) -> Callable[..., Any]:
    """Return a function of [time, batch, inputs], which gives the last states and each first one.

    ``cell(bb, number, row, *state, *other_inputs)`` returns the next state.
    """

    def body(bb: Any, x: relax.Expr, *others: relax.Expr) -> list[Any]:
        def step(number: Any, state: list[Any], rows: list[relax.Expr]) -> Any:
            following = [bb.emit(value) for value in cell(bb, number, *rows, *state, *others)]
            return following, following[:1]

        initial = [bb.emit(relax.op.zeros([dims(bb, x)[1], n], dtype_of(x))) for n in widths]
        final, stacked = loop(bb, step, initial, scanned=[x])
        return [*final, *stacked]

    return body


def first_loop(body: Callable[..., Any], *signatures: Signature) -> LoopCall:
    """Describe the first loop of ``body(bb, *inputs)``."""
    target = Target("llvm")
    mod = relax.transform.ToNonDataflow()(trace(body, *signatures))
    mod = ApplyRules(target, Stage.FOLD, Stage.SIMPLIFY)(mod)
    main = mod["main"].body
    bindings = {binding.var: binding for block in main.blocks for binding in block.bindings}
    earlier = {var: b.value for var, b in bindings.items() if isinstance(b, relax.VarBinding)}
    var = next(var for var, value in earlier.items() if is_loop(mod, value))
    return LoopCall(
        Graph(main, relax.BlockBuilder(mod), Machine.of(target)), bindings, earlier, var
    )
