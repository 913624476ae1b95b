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
"""ONNX's RoiAlign."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")

from tvm.relax.frontend.onnx.testing import check, noise, parse

ROIS = np.float32([[0, 0, 3, 3], [1.5, 0.5, 2, 4], [-4, -4, 19, 9], [2, 2, 2, 2]])


@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize(
    "options",
    ["spatial_scale = 0.5", 'coordinate_transformation_mode = "output_half_pixel"'],
)
def test_roi_align(mode, options):
    model = parse(f"""(float[N, C, H, W] x, float[R, 4] r, int64[R] i) => (float[] y) {{
        y = RoiAlign <mode = "{mode}", output_width = 3, {options}> (x, r, i) }}""")
    run = check(model, [noise(2, 2, 5, 6), ROIS, [0, 1, 1, 0]], [noise(1, 1, 3, 3), ROIS[:1], [0]])
    with pytest.raises(ValueError, match="out of range"):
        run(noise(1, 1, 3, 3), ROIS[:1], [1])


if __name__ == "__main__":
    pytest.main([__file__])
