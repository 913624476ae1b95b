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
"""Rules that replace bindings by generated kernels."""

import numpy as np

import tvm
import tvm.testing
from tvm import relax
from tvm.relax import op
from tvm.relax.backend.cpu_generic import rewriting
from tvm.relax.backend.cpu_generic.builder import divide_up
from tvm.relax.backend.cpu_generic.epilogue import Epilogue, load_broadcast
from tvm.relax.backend.cpu_generic.graph import operator_name, shape_of
from tvm.relax.backend.cpu_generic.kernel import Kernel
from tvm.relax.backend.cpu_generic.machine import Machine
from tvm.relax.frontend.lowering.testing import ramp, trace

HOST = tvm.target.Target.from_device("cpu")


def fuse_outer_products(graph):
    for var in graph.visit():
        if (call := graph.call(var, "outer")) is not None:
            epilogue, k = Epilogue.after(graph, var), Kernel(graph, "outer")
            (rows, columns), lanes = shape_of(var), graph.machine.lanes()
            a, b, out = *map(k.input, call.args), k.output(epilogue.result.ty)
            with k.loop(rows) as i, k.loop(divide_up(columns, lanes)) as vector:
                j, count = vector * lanes, columns - vector * lanes
                product = k.load(a, i) * k.load(b, j, lanes, count)
                value = epilogue.apply(
                    k, product, lambda x: load_broadcast(k, x, [i, j], lanes, count)
                )
                k.store(out, i * columns + j, value, count)
            graph.replace(epilogue.result, k.as_call())


def rewritten(body):
    mod = relax.transform.ToNonDataflow()(trace(body, ["m"], ["n"]))
    mod = rewriting.rewrite_graphs(mod, Machine.of(HOST), fuse_outer_products)
    relax.analysis.well_formed(mod)
    names = [operator_name(b.value) for block in mod["main"].body.blocks for b in block.bindings]
    main = relax.VirtualMachine(tvm.compile(mod, HOST), tvm.cpu())["main"]
    return list(filter(None, names)), lambda *arrays: main(*map(tvm.runtime.tensor, arrays))


def test_an_epilogue_may_use_a_value_twice_and_read_later_bindings():
    def body(bb, x, y):
        product = bb.emit(op.outer(x, y))
        shifted = bb.emit(op.subtract(product, op.negative(y)))
        return op.multiply(op.tanh(op.multiply(shifted, relax.const(0.01))), shifted)

    names, run = rewritten(body)
    assert names == ["negative", "call_tir"]
    for m, n in [(0, 3), (2, 0), (1, 1), (3, 37)]:
        shifted = np.outer(ramp(m), ramp(n)) + ramp(n)
        expected = np.tanh(shifted * 0.01) * shifted
        np.testing.assert_allclose(run(ramp(m), ramp(n)).numpy(), expected, rtol=1e-5)


def test_an_epilogue_ends_at_a_value_that_is_used_elsewhere():
    def body(bb, x, y):
        positive = bb.emit(op.nn.relu(op.outer(x, y)))
        return relax.Tuple([op.square(positive), positive])

    names, run = rewritten(body)
    assert names == ["call_tir", "square"]
    squared, positive = run(ramp(2), ramp(3) - 2)
    np.testing.assert_array_equal(positive.numpy(), [[0, 0, 1], [0, 0, 2]])
    np.testing.assert_array_equal(squared.numpy(), [[0, 0, 1], [0, 0, 4]])


if __name__ == "__main__":
    tvm.testing.main()
