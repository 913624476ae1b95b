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
"""Channels stay last between the CPU pipeline's convolutions."""

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm import relax
from tvm.relax import op
from tvm.relax.backend.cpu_generic.graph import operator_name
from tvm.relax.backend.cpu_generic.product_testing import HOST, Compiled, assert_close
from tvm.relax.backend.cpu_generic.rewriting import ApplyRules, Stage
from tvm.relax.backend.cpu_generic.testing import noise
from tvm.relax.frontend.lowering.testing import trace

BETWEEN = {
    "elementwise": lambda x: op.nn.relu(x * relax.const(noise(8, 1, 1))) + x,
    "gate": lambda x: x * op.sigmoid(op.mean(x, [2, 3], keepdims=True)),
    "pool": lambda x: op.nn.max_pool2d(x, (2, 3), (2, 1), (1, 0)),
    "resize": lambda x: op.image.resize2d(x, (7, 9)),
    "pad": lambda x: op.nn.pad(x, [0, 0, 0, 0, 1, 0, 2, 1], "reflect"),
    "split": lambda x: op.concat([op.split(x, [3], 1)[i] for i in (1, 0)], -3),
    "slice": lambda x: op.strided_slice(x, [-1, 2], [1, 0], [5, 4], [2, 1]),
    "take": lambda x: op.sum(op.take(x, relax.const([[0, 0, 4], [3, 1, 2]]), 2), 2),
    "group norm": lambda x: op.nn.group_norm(x, *map(relax.const, noise(2, 8)), 2, 1, [2, 3]),
    "softmax": lambda x: op.nn.softmax(x, 1),
    "reshape": lambda x: op.expand_dims(op.reshape(x, [2, 8, 30]), 2),
    "groups": lambda x: op.expand_dims(op.sum(op.reshape(x, [2, 8, 5, 2, 3]), [2, 3]), 3),
}


@pytest.mark.parametrize("name", BETWEEN)
def test_no_transposition_between_two_convolutions(name):
    def body(bb, x):
        x = bb.emit(op.nn.conv2d(x, relax.const(noise(8, 3, 3, 3)), padding=1))
        return op.nn.conv2d(BETWEEN[name](x), relax.const(noise(4, 8, 1, 1)))

    mod, x = trace(body, [2, 3, 5, 6]), noise(2, 3, 5, 6)
    laid_out = ApplyRules(HOST, Stage.SIMPLIFY, Stage.LAYOUT)(relax.transform.ToNonDataflow()(mod))
    calls = [b.value for block in laid_out["main"].body.blocks for b in block.bindings]
    permuted = [call for call in calls if operator_name(call) == "permute_dims"]
    assert [call.args[0].ty.shape[-1] for call in permuted if not moves_only_ones(call)] == [6, 4]

    legalized = relax.transform.LegalizeOps()(mod)
    expected = relax.VirtualMachine(tvm.compile(legalized, "llvm"), tvm.cpu())["main"]
    assert_close(Compiled(body, [2, 3, 5, 6])(x), expected(tvm.runtime.tensor(x)).numpy())


def moves_only_ones(call):
    axes = [axis for axis, size in zip(call.attrs.axes, call.ty.shape) if int(size) > 1]
    return np.all(np.diff(axes) > 0)


if __name__ == "__main__":
    tvm.testing.main()
