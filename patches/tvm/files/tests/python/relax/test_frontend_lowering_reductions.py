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
"""Reductions, against NumPy."""

import numpy as np
import pytest

import tvm.testing
from tvm.relax import op
from tvm.relax.frontend import lowering
from tvm.relax.frontend.lowering import reductions
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp


@pytest.mark.parametrize("keep", [False, True])
def test_run_time_axes(keep):
    def body(bb, x, axes):
        def mean(*arguments):
            return reductions.reduce(bb, "mean", *arguments)

        return reductions.over_axes(bb, mean, x, lowering.ints(bb, axes), keep)

    run, x = build(body, (["n", 3, 4], "int32"), ([2], "int64")), -ramp(2, 3, 4, dtype="int32")
    for axes in [(0, 1), (-1, 0), (2, 1)]:
        assert_same(run(x, axes), x.mean(axes, keepdims=keep).astype("int32"))


def test_no_elements_give_the_identity():
    def body(bb, x):
        numbers = [reductions.reduce(bb, k, x) for k in ("sum", "prod", "mean", "max", "min")]
        return numbers + [reductions.reduce(bb, k, op.isnan(x)) for k in ("max", "min")]

    assert_same(
        np.float32(build(body, [0])(ramp(0))), np.float32([0, 1, np.nan, -np.inf, np.inf, 0, 1])
    )


def test_largest_as_an_integer():
    def body(bb, x):
        return lowering.from_scalars(bb, reductions.largest(bb, x, -1))

    run = build(body, (["n"], "int32"))
    assert [run(np.int32(x)) for x in ([], [-5], [3, 7, 2])] == [-1, -1, 7]


if __name__ == "__main__":
    tvm.testing.main()
