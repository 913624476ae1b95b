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
"""Runs of kernels that the VM calls as one."""

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm import relax
from tvm.relax import op
from tvm.relax.backend.cpu_generic import pipeline
from tvm.relax.backend.cpu_generic.testing import build, noise
from tvm.relax.frontend.lowering.testing import trace


def kernels(body, *signatures):
    target = tvm.target.Target("llvm")
    passes = pipeline.kernel_passes(target) + pipeline.legalize_passes(target)
    mod = tvm.transform.Sequential(passes)(trace(body, *signatures))
    return [gvar.name_hint for gvar in mod.functions if gvar.name_hint.startswith("run")]


def layers(library, x, y):
    """Tensors whose sizes depend on different dims, and that live for different times."""
    kept = []
    for _ in range(3):
        x, y = x - library.sum(y), y * library.max(x, [0], True)
        x, y = library.tanh(x), library.tanh(y)
        kept.append(x)
    return [kept[0] + kept[2], y]


class NumPy:
    tanh, sum = np.tanh, np.sum

    def max(x, axes, keepdims):
        return x.max(tuple(axes), keepdims=keepdims)


class Bound:
    def __init__(self, bb):
        self.tanh, self.sum, self.max = lambda x: bb.emit(op.tanh(x)), op.sum, op.max


def test_the_workspace_fits_whichever_dim_is_larger():
    def body(bb, x, y):
        return layers(Bound(bb), x, y)

    signatures = (["m", 3], "float64"), (["n", 3], "float64")
    assert len(kernels(body, *signatures)) == 1
    run = build(body, *signatures)
    for m, n in [(1, 0), (1, 1), (2, 500), (500, 2)]:
        x, y = noise(m, 3, dtype="float64"), noise(n, 3, dtype="float64") / 100
        for actual, desired in zip(run(x, y), layers(NumPy, x, y)):
            np.testing.assert_allclose(actual, desired, rtol=1e-9, atol=1e-12)


def test_a_check_between_kernels_precedes_the_second():
    def body(bb, x):
        (n,), total = x.ty.shape, bb.emit(op.sum(x))
        bb.require(n >= 3, "too short")
        return op.strided_slice(x, [0], [0], [n - 3], assume_inbound=True) * total

    assert len(kernels(body, ["n"])) == 1
    run = build(body, ["n"])
    np.testing.assert_array_equal(run(np.float32([1, 2, 3, 4])), [10])
    with pytest.raises(ValueError, match="too short"):
        run(noise(1))


def test_a_reshape_does_not_read_past_its_operand():
    run = build(lambda bb, x, y: op.reshape(op.abs(x), y.ty.shape) + y, ["m"], ["n", 2])
    np.testing.assert_array_equal(
        run(noise(4), noise(2, 2)), abs(noise(4)).reshape(2, 2) + noise(2, 2)
    )
    with pytest.raises(ValueError, match="too few elements"):
        run(noise(2), noise(2, 2))


def test_a_kernel_reads_before_a_later_call_writes():
    @tvm.register_global_func("test.cpu_linking.clear", override=True)
    def clear(x):
        x.copyfrom(np.zeros(x.shape, "float32"))
        return x

    def body(bb, x):
        doubled = bb.emit(x + x)
        name = relax.ExternFunc("test.cpu_linking.clear")
        cleared = bb.emit(op.call_inplace_packed(name, x, inplace_indices=0, ty_args=x.ty))
        return doubled + cleared

    np.testing.assert_array_equal(build(body, ["n"])(noise(5)), 2 * noise(5))


if __name__ == "__main__":
    tvm.testing.main()
