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
"""PrimFuncs that no rule of the CPU pipeline wrote."""

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm import relax, te
from tvm.relax import op
from tvm.relax.backend.cpu_generic import pipeline
from tvm.relax.backend.cpu_generic.testing import build, noise
from tvm.relax.frontend.lowering.testing import trace

TARGET = tvm.target.Target("llvm")


def legalized(mod):
    passes = pipeline.kernel_passes(TARGET) + pipeline.legalize_passes(TARGET)
    return tvm.transform.Sequential(passes)(mod)


def squares(x):
    k = te.reduce_axis((0, x.shape[1]))
    return te.compute(x.shape[:1], lambda i: te.sum(x[i, k] * x[i, k], k))


def column_squares(x):
    k = te.reduce_axis((0, x.shape[0]))
    return te.compute(x.shape[1:], lambda j: te.sum(x[k, j] * x[k, j], k))


@pytest.mark.parametrize(
    "body, expected",
    [
        (lambda bb, x: op.argmax(x, 0), lambda x: x.argmax(0)),
        (lambda bb, x: op.tril(op.less(x, -x)), lambda x: np.tril(x < 0)),
        (lambda bb, x: bb.emit_te(squares, x), lambda x: (x * x).sum(1)),
        (lambda bb, x: bb.emit_te(column_squares, x), lambda x: (x * x).sum(0)),
    ],
)
def test_an_unscheduled_function_becomes_a_kernel(body, expected):
    functions = legalized(trace(body, ["m", "n"])).functions.values()
    assert all("tirx.is_lowered" in f.attrs for f in functions if not isinstance(f, relax.Function))
    run = build(body, ["m", "n"])
    for x in noise(1, 0), noise(1, 1), noise(5, 7), noise(300, 200):
        np.testing.assert_allclose(run(x), expected(x), rtol=1e-5, strict=True)


@pytest.mark.parametrize("before, after", [(2, 3), (0, 0), (-1, 4), (9, -3)])
def test_a_padding_is_right_inside_and_out(before, after):
    def padded(x):
        def element(i, j):
            is_inside = te.all(j >= before, j - before < x.shape[1], j > i - 3)
            return te.if_then_else(is_inside, x[i, j - before], 7.0)

        return te.compute([x.shape[0], x.shape[1] + before + after], element)

    run = build(lambda bb, x: bb.emit_te(padded, x), ["m", "n"])
    for x in noise(0, 1), noise(2, 1), noise(20, 7), noise(300, 200):
        i, j = np.indices((len(x), x.shape[1] + before + after))
        is_inside = (j >= before) & (j - before < x.shape[1]) & (j > i - 3)
        expected = np.where(is_inside, x[i, np.clip(j - before, 0, x.shape[1] - 1)], 7)
        np.testing.assert_array_equal(run(x), expected, strict=True)


@pytest.mark.parametrize("how", ["attribute", "split", "parallel"])
def test_a_scheduled_function_is_left_alone(how):
    mod = trace(lambda bb, x: bb.emit_te(squares, x), [8, 8])
    if how == "attribute":
        mod["squares"] = mod["squares"].with_attr("tirx.is_scheduled", True)
    else:
        schedule = tvm.s_tir.Schedule(mod)
        outer, _ = schedule.get_loops(schedule.get_sblock("compute", "squares"))
        schedule.split(outer, [2, 4]) if how == "split" else schedule.parallel(outer)
        mod = schedule.mod
    tvm.ir.assert_structural_equal(legalized(mod)["squares"], mod["squares"])


if __name__ == "__main__":
    tvm.testing.main()
