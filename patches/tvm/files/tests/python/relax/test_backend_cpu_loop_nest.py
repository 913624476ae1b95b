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
"""The loops of a fused kernel, for terms that are written by hand."""

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm import relax, tirx
from tvm.relax import op
from tvm.relax.backend.cpu_generic.builder import broadcast, lanes_of
from tvm.relax.backend.cpu_generic.fusion.affine import Affine
from tvm.relax.backend.cpu_generic.fusion.axes import Axes
from tvm.relax.backend.cpu_generic.fusion.nest import Nest
from tvm.relax.backend.cpu_generic.fusion.terms import Apply, Load, Reduce, Term
from tvm.relax.backend.cpu_generic.graph import shape_of
from tvm.relax.backend.cpu_generic.kernel import Kernel
from tvm.relax.backend.cpu_generic.machine import Machine
from tvm.relax.backend.cpu_generic.rewriting import rewrite_graphs
from tvm.relax.frontend.lowering.testing import ramp, trace

HOST = tvm.target.Target.from_device("cpu")


def test_axes_merge_where_every_tensor_is_contiguous():
    n = tvm.ir.Var("n", "int64")
    dense, repeated = Affine(0, {0: n * 3, 1: 3, 3: 1}), Affine(0, {1: 3, 3: 1})
    assert list(Axes.merged([2, n, 1, 3], [], [dense]).kept) == [3]
    assert list(Axes.merged([2, n, 1, 3], [], [dense, repeated]).kept) == [0, 3]


def subtract(k, values):
    return tirx.Sub(*(broadcast(x, max(map(lanes_of, values))) for x in values))


@pytest.mark.parametrize("axis", [0, 1])
def test_a_pass_for_the_reduction_and_one_for_the_result(axis):
    def center(graph):
        for var in graph.visit():
            if (call := graph.call(var, "abs")) is not None:
                k, shape = Kernel(graph, "center"), shape_of(var)
                offset = Affine(0, {0: shape[1], 1: 1})
                x = Term("float32", Load(call.args[0], offset))
                result = Term("float32", Apply(subtract, [x, Term("float32", Reduce("max", [x]))]))
                Nest(k, result, shape, [axis], k.output(var.ty), offset).emit()
                graph.replace(var, k.as_call())

    mod = rewrite_graphs(trace(lambda bb, x: op.abs(x), ["m", "n"]), Machine.of(HOST), center)
    main = relax.VirtualMachine(tvm.compile(mod, HOST), tvm.cpu())["main"]
    for x in ramp(0, 3), ramp(3, 0), ramp(1, 1), ramp(5, 16), ramp(5, 17), ramp(300, 1001):
        expected = x - x.max(axis, keepdims=True, initial=0)
        np.testing.assert_array_equal(main(tvm.runtime.tensor(x)).numpy(), expected)


if __name__ == "__main__":
    tvm.testing.main()
