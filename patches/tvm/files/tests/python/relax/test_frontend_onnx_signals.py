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
"""ONNX's Fourier transforms."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import check, noise, parse


@pytest.mark.parametrize("parts, attributes", [(1, "onesided = 1"), (2, "inverse = 1")])
def test_dft_of_a_run_time_length(parts, attributes):
    model = parse(f"""(float[2, N, 3, {parts}] x, int64 n) => (float[] y) {{
        y = DFT <{attributes}> (x, n) }}""")
    check(model, [noise(2, 8, 3, parts), 8], [noise(2, 5, 3, parts), 7], tolerance=1e-4)


def test_stft():
    model = parse("(float[B, N, 1] x) => (float[] y) { y = STFT(x, step, w) }", step=3, w=noise(8))
    check(model, [noise(2, 20, 1)], [noise(1, 8, 1)], tolerance=1e-4)


def test_mel_weight_matrix():
    model = parse("""(int64 bands, int64 n, int64 rate, float low, float high) => (float[] y) {
        y = MelWeightMatrix(bands, n, rate, low, high) }""")
    sizes = [(80, 400, 16000, 0, 8000), (8, 16, 8192, 0, 4096), (5, 255, 22050, 125, 7600)]
    check(model, *([*row[:3], *np.float32(row[3:])] for row in sizes))


if __name__ == "__main__":
    pytest.main([__file__])
