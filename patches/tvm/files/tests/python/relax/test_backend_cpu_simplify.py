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
"""Constant folding, and the operators that the CPU pipeline rewrites as others."""

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm import relax
from tvm.relax import op
from tvm.relax.backend.cpu_generic.graph import operator_name
from tvm.relax.backend.cpu_generic.rewriting import ApplyRules, Stage
from tvm.relax.backend.cpu_generic.testing import build, noise
from tvm.relax.frontend.lowering.testing import trace


def simplified(body, *signatures):
    passes = ApplyRules(tvm.target.Target("llvm"), *[Stage.FOLD, Stage.SIMPLIFY] * 2)
    (block,) = passes(trace(body, *signatures))["main"].body.blocks
    return [name for binding in block.bindings if (name := operator_name(binding.value))]


def test_constants_are_folded_unless_they_would_grow():
    values = noise(100, 1)

    def body(bb, x):
        column = bb.emit(op.sqrt(op.abs(relax.const(values))))
        return op.multiply(x, op.subtract(column, op.permute_dims(column)))

    assert simplified(body, [1]) == ["subtract", "multiply"]
    roots = np.sqrt(abs(values))
    np.testing.assert_array_equal(build(body, [1])(np.float32([2])), 2 * (roots - roots.T))


def test_each_call_returns_a_tensor_of_its_own():
    mod = trace(lambda bb: op.reshape(op.zeros([4], "float32"), [2, 2]))
    main = relax.VirtualMachine(tvm.compile(mod, "llvm"), tvm.cpu())["main"]
    main().copyfrom(np.ones((2, 2), "float32"))
    np.testing.assert_array_equal(main().numpy(), np.zeros((2, 2)))


def batch_norm(x):
    vectors = [relax.const(np.float32([1, 2, 3]) * i) for i in range(1, 5)]
    return op.nn.batch_norm(x, *vectors, axis=1, training=False)[0]


@pytest.mark.parametrize(
    "function, left",
    [
        (lambda x: op.abs(op.squeeze(op.expand_dims(x, 0), 0)), ["abs"]),
        (lambda x: op.abs(op.permute_dims(op.permute_dims(x))), ["abs"]),
        (lambda x: op.abs(op.split(x, [1], 1)[1]), ["strided_slice", "abs"]),
        (lambda x: op.abs(op.max(op.stack([x, -x]), 0)), ["negative", "maximum", "abs"]),
        (lambda x: op.power(x, relax.const(2.0)), ["square"]),
        (batch_norm, ["multiply", "add"]),
    ],
)
def test_rewrites_keep_the_result(function, left):
    def body(bb, x):
        return function(x)

    assert [name for name in simplified(body, ["n", 3]) if name != "reshape"] == left
    x, reference = noise(5, 3), build(body, ["n", 3], pipeline="default_build")
    np.testing.assert_allclose(build(body, ["n", 3])(x), reference(x), rtol=1e-5, atol=1e-6)


def test_a_size_of_zero_is_not_taken_for_the_operands():
    assert build(lambda bb, x: op.tile(x, [2, 1]), [0, 3])(noise(0, 3)).shape == (0, 3)


if __name__ == "__main__":
    tvm.testing.main()
