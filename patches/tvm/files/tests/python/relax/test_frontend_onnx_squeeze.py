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
"""ONNX's Squeeze and Unsqueeze."""

import pytest

pytest.importorskip("onnxruntime")

from tvm.relax.frontend.onnx.testing import check, noise, parse


def test_squeeze_without_axes_follows_the_sizes():
    model = parse("(float[N, 1, M] x) => (float[] y) { t = Squeeze(x) y = Transpose(t) }")
    check(model, [noise(2, 1, 3)], [noise(1, 1, 3)], [noise(1, 1, 1)])


def test_squeeze_of_run_time_axes():
    model = parse("(float[N, M, 3] x, int64[1] a) => (float[] y) { y = Squeeze(x, a) }")
    run = check(model, [noise(1, 2, 3), [0]], [noise(4, 1, 3), [-2]])
    with pytest.raises(ValueError, match="size 1"):
        run(noise(1, 2, 3), [1])


def test_unsqueeze_at_run_time_axes():
    model = parse("(float[N, 6] x, int64[2] a) => (float[] y) { y = Unsqueeze(x, a) }")
    run = check(model, [noise(2, 6), [0, 1]], [noise(3, 6), [-1, 2]], [noise(5, 6), [3, 0]])
    with pytest.raises(ValueError, match="unique"):
        run(noise(2, 6), [0, -4])


if __name__ == "__main__":
    pytest.main([__file__])
