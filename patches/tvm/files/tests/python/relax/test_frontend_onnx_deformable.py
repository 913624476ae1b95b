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
"""ONNX's DeformConv."""

import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import check, noise, parse


def test_groups_strides_and_a_mask():
    model = parse(
        """(float[N, 4, H, W] x, float[N, 24, A, B] o, float[N, 12, A, B] m) => (float[] y) {
            y = DeformConv <group = 2, offset_group = 2, strides = [2, 1], pads = [1, 0, 0, 1]>
                (x, w, o, b, m) }""",
        19,
        w=noise(6, 2, 3, 2),
        b=noise(6),
    )
    check(model, [noise(2, 4, 6, 3), noise(2, 24, 3, 3), noise(2, 12, 3, 3)], tolerance=1e-4)


if __name__ == "__main__":
    pytest.main([__file__])
