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
"""ONNX's operators on images and boxes."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import check, noise, parse


@pytest.mark.parametrize(
    "attributes",
    [
        'nearest_mode = "floor", coordinate_transformation_mode = "asymmetric"',
        'mode = "linear", antialias = 1, exclude_outside = 1',
        'mode = "cubic", coordinate_transformation_mode = "align_corners"',
    ],
)
def test_resize_to_run_time_sizes(attributes):
    model = parse(f"""(float[1, 2, H, W] x, int64[2] s) => (float[] y) {{
        y = Resize <axes = [2, 3], {attributes}> (x, , , s) }}""")
    check(model, [noise(1, 2, 3, 9), [5, 4]], [noise(1, 2, 7, 2), [3, 6]], tolerance=1e-4)


@pytest.mark.parametrize("width", ["W", "5"])
def test_resize_keeps_to_its_scale(width):
    model = parse(
        f'(float[1, 1, 4, {width}] x) => (float[] y) {{ y = Resize <mode = "linear"> (x, , s) }}',
        s=np.float32([1, 1, 2, 1.5]),
    )
    check(model, [noise(1, 1, 4, 5)], keep_params_in_input=True)


def test_affine_grid_and_grid_sample():
    model = parse(
        """(float[N, 2, H, W] x, float[N, 2, 3] theta) => (float[] y) {
            s = Shape(x) g = AffineGrid(theta, s)
            y = GridSample <padding_mode = "reflection"> (x, g) }""",
        20,
    )
    check(model, [noise(2, 2, 3, 4), noise(2, 2, 3)], tolerance=1e-4)


def test_non_max_suppression_with_a_run_time_threshold():
    model = parse(
        """(float[1, N, 4] b, float[1, 2, N] s, float[1] t) => (int64[] y) {
            y = NonMaxSuppression(b, s, most, t) }""",
        most=[4],
    )
    check(model, *([noise(1, n, 4), noise(1, 2, n), np.float32([1 / n])] for n in (3, 20)))


if __name__ == "__main__":
    pytest.main([__file__])
