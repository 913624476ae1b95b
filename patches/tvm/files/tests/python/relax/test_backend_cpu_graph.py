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
"""The graph of bindings that the CPU pipeline's rules search and edit."""

import tvm
import tvm.testing
from tvm import relax
from tvm.relax import op
from tvm.relax.backend.cpu_generic.graph import Graph, operator_name
from tvm.relax.backend.cpu_generic.machine import Machine


def graph_of(between):
    """Return the graph of ``tanh(exp(x))``, with other bindings between the two."""
    x, bb = relax.Var("x", relax.TensorType([4], "float32")), relax.BlockBuilder()
    with bb.function("main", [x], pure=False):
        first = bb.emit(op.exp(x))
        between(bb, x)
        second = bb.emit(op.tanh(first))
        bb.emit_func_output(second)
    graph = Graph(bb.get()["main"].body, bb, Machine.of(tvm.target.Target("llvm")))
    return graph, x, first, second


def test_replacing_a_value_deletes_what_only_it_needed():
    graph, x, first, second = graph_of(lambda bb, x: None)
    assert graph.only_user(first).same_as(second)
    graph.replace(second, op.negative(op.abs(x)))
    (block,) = graph.sequence().blocks
    assert [operator_name(binding.value) for binding in block.bindings] == ["abs", "negative"]


def test_a_rule_does_not_see_past_a_call_that_may_write():
    def clear(bb, x):
        bb.emit(relax.Call(relax.ExternFunc("clear"), [x], ty_args=[relax.TupleType([])]))

    graph, _, first, _ = graph_of(clear)
    assert [graph.call(first, "exp") is not None for _ in graph.visit()] == [True, False, False]


if __name__ == "__main__":
    tvm.testing.main()
