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

import numpy as np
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


@pytest.mark.parametrize("mask", ["lengths", "mask"])
def test_an_optimized_encoder(mask):
    model = parse(
        f"""(int32[B, T] tokens, int32[B, T] mask) => (float[] y) {{
            e, lengths = com.microsoft.EmbedLayerNormalization(tokens, mask, w, p, w, g, g, mask)
            a = com.microsoft.Attention <num_heads = 2> (e, qkv, b, {mask})
            y = com.microsoft.BiasGelu(a, g) }}""",
        w=noise(5, 4),
        p=noise(7, 4),
        g=noise(4),
        qkv=noise(4, 12),
        b=noise(12),
    )
    model.opset_import.add(domain="com.microsoft", version=1)
    feeds = [[[4, 0, 2], [1, 3, 3]], [[1, 1, 0], [1, 0, 0]]], [[[2, 1]], [[1, 1]]]
    run = check(model, *map(np.int32, feeds), tolerance=1e-4)
    with pytest.raises(ValueError, match="out of range"):
        run(np.int32([[5]]), np.int32([[1]]))


if __name__ == "__main__":
    pytest.main([__file__])
