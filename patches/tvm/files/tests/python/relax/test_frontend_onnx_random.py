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
"""ONNX's random operators."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import build, noise, parse


def test_distributions_and_fresh_numbers():
    model = parse("""(float[N] x) => (float[] a, float[] b, float[] c) {
        a = RandomNormalLike <mean = 2.0, scale = 3.0> (x)
        b = RandomUniform <shape = [20000], low = -1.0> ()
        c = RandomUniform <shape = [20000], low = -1.0> () }""")
    run = build(model)
    a, b, c = run(noise(20000))
    statistics = [a.mean(), a.std(), b.mean(), b.min(), b.max(), np.corrcoef(b, c)[0, 1]]
    np.testing.assert_allclose(statistics, [2, 3, 0, -1, 1, 0], atol=0.15)
    assert not np.array_equal(b, run(noise(1))[1])


def test_each_step_of_a_loop_draws_anew():
    model = parse("""(int64 n) => (float[] y) {
        y = Loop(n, "") <body = b (int64 i, bool go) => (bool on, float[2] row) {
            on = Identity(go) row = RandomUniform <shape = [2]> () }> }""")
    assert len(np.unique(build(model)(3)[0])) == 6


if __name__ == "__main__":
    pytest.main([__file__])
