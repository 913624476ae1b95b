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
"""ONNX's reductions."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import assert_close, build, check, noise, parse


@pytest.mark.parametrize(
    "name, keep", [("Sum", 0), ("Max", 1), ("Mean", 0), ("L2", 1), ("LogSumExp", 0)]
)
def test_run_time_axes(name, keep):
    model = parse(f"""(float[N, 3, M] x, int64[2] a) => (float[] y) {{
        y = Reduce{name} <keepdims = {keep}> (x, a) }}""")
    check(model, [noise(2, 3, 4), [0, -1]], [noise(5, 3, 2), [2, 1]])


def test_a_reduction_over_nothing_gives_its_identity():
    model = parse(
        "(float[2, 0] x) => (float[] y, float[] z) { y = ReduceMax(x, a) z = ReduceProd(x, a) }",
        a=[1],
    )
    check(model, [noise(2, 0)])


def test_no_axes_may_mean_no_reduction():
    model = parse("(float[N] x) => (float[] y) { y = ReduceL1 <noop_with_empty_axes = 1> (x) }")
    check(model, [noise(6)])


def test_the_last_of_equal_maxima():
    model = parse("(int32[N] x) => (int64[] y) { y = ArgMax <select_last_index = 1> (x) }")
    run = check(model, [np.int32([1, 5, 5, 2])])
    with pytest.raises(ValueError, match="empty"):
        run(np.int32([]))


@pytest.mark.parametrize("name, expected", [("Prod", 300), ("L2", 300 * 2**0.5)])
def test_float16_overflows_only_if_the_result_does(name, expected):
    run = build(parse(f"(float16[N] x) => (float16[1] y) {{ y = Reduce{name}(x) }}"))
    assert_close(run(np.float16([300, 300, 1 / 300])), [np.float16([expected])], 2e-3)


if __name__ == "__main__":
    pytest.main([__file__])
