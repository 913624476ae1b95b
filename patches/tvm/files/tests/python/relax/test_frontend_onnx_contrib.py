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
"""The operators of onnxruntime's own domain."""

import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import check, noise, parse


@pytest.mark.parametrize(
    "body",
    [
        "t, , , s = com.microsoft.SkipLayerNormalization(x, x, g) y = Add(t, s)",
        "y = com.microsoft.FusedMatMul <transB = 1, alpha = 0.5> (x, x)",
        "y = com.microsoft.QuickGelu(x)",
        "y = SimplifiedLayerNormalization(x, g)",
    ],
)
def test_operator(body):
    model = parse(f"(float[N, M, 4] x) => (float[] y) {{ {body} }}", g=noise(4))
    model.opset_import.add(domain="com.microsoft", version=1)
    check(model, [noise(2, 3, 4)], tolerance=1e-4)


if __name__ == "__main__":
    pytest.main([__file__])
