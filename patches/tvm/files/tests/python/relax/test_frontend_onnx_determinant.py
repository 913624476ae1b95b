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
"""ONNX's Det."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import check, noise, parse


def test_determinant():
    model = parse("(float[N, M, M] x) => (float[] y) { y = Det(x) }")
    swapped_and_singular = np.float32([[[0, 2], [3, 0]], [[0, 1], [0, 2]]])
    check(model, [noise(3, 5, 5)], [swapped_and_singular], tolerance=1e-4)


if __name__ == "__main__":
    pytest.main([__file__])
