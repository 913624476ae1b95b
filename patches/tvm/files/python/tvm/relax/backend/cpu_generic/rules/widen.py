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
"""Keeps float32 between float16 operators, since a CPU computes each of them in float32."""

from typing import Any

from tvm import ir, relax
from tvm.relax import op

from ..graph import Graph, element_type, operator_name
from ..rewriting import Stage, rule

# Operators with a step, such as comparisons and `floor`, must see the rounded value.
_CONTINUOUS = (
    *("add", "subtract", "multiply", "divide", "exp", "log", "sqrt"),
    *("sum", "mean", "nn.softmax", "matmul", "where", "astype"),
)


@rule(Stage.SIMPLIFY, *_CONTINUOUS)
def widen(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """At the end of a chain, round once: `log(sum(exp(x)))` needs the bits that float16 drops."""
    if not _in_chain(graph, var) or not any(_in_chain(graph, x) for x in call.args):
        return None
    if all(_in_chain(graph, user) for user in graph.users(var)):
        return None
    wide: dict[relax.Expr, relax.Expr] = {}
    waiting = [var]
    while waiting:
        x = waiting[-1]
        link: Any = graph.value(x)
        if not _in_chain(graph, x):
            value = x if element_type(x) == "bool" else op.astype(x, "float32")
        elif missing := [operand for operand in link.args if operand not in wide]:
            waiting += missing
            continue
        else:
            value = _in_float32(link, [wide[operand] for operand in link.args])
        if waiting.pop() not in wide:
            wide[x] = graph.emit(value)
    return op.astype(wide[var], "float16")


def _in_chain(graph: Graph, var: relax.Expr | None) -> bool:
    call = None if var is None else graph.call(var, *_CONTINUOUS)
    if call is None:
        return False
    name = operator_name(call)
    numbers = call.args[1:] if name == "where" else call.args
    # A product with weights has a kernel that reads them as they are.
    has_weights = name == "matmul" and any(graph.constant(x) is not None for x in call.args)
    return not has_weights and all(element_type(x) == "float16" for x in (var, *numbers))


def _in_float32(call: ir.Call, operands: list[relax.Expr]) -> relax.Expr:
    """The same operator on wider operands. Two operators name their result's type."""
    if operator_name(call) == "astype":
        return operands[0]
    if operator_name(call) == "matmul":
        return op.matmul(*operands)
    return ir.Call(call.op, operands, call.attrs)
