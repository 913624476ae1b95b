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
"""ONNX's operators that order, count or pick elements."""

import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import check, noise, parse


def test_top_k_with_a_run_time_count():
    model = parse("(float[N] x, int64[1] k) => (float[] v, int64[] i) { v, i = TopK(x, k) }")
    run = check(model, [noise(5), [2]], [noise(9), [9]])
    with pytest.raises(ValueError, match="cannot take the top"):
        run(noise(3), [4])


def test_cum_sum_along_a_run_time_axis():
    model = parse("(float[N, M] x, int64 a) => (float[] y) { y = CumSum <reverse = 1> (x, a) }")
    check(model, [noise(2, 3), 1], [noise(4, 5), -2])


def test_sizes_that_depend_on_the_data():
    model = parse("""(int64[N, 2] x, bool[K] c) => (int64[] a, int64[] b, int64[] u, int64[] i) {
        a = NonZero(x) b = Compress <axis = 0> (x, c) u, i = Unique <sorted = 0> (x) }""")
    check(model, [[[3, 0], [1, 3], [0, 0]], [False, True]], [[[0, 0]], [False]])


if __name__ == "__main__":
    pytest.main([__file__])
