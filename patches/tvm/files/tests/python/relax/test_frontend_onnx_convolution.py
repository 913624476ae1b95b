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
"""ONNX's convolutions and matrix products."""

import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import assert_close, build, check, noise, parse


@pytest.mark.parametrize("auto_pad", ["SAME_UPPER", "SAME_LOWER", "VALID"])
def test_strided_auto_pad_on_a_symbolic_dim(auto_pad):
    model = parse(
        f"""(float[1, C, N] x) => (float[] y) {{
            y = Conv <auto_pad = "{auto_pad}", strides = [2]> (x, w, b) }}""",
        w=noise(3, 2, 3),
        b=noise(3),
    )
    run = check(model, [noise(1, 2, 8)], [noise(1, 2, 5)])
    with pytest.raises(ValueError, match="channels"):
        run(noise(1, 3, 8))


@pytest.mark.parametrize("body", ["MatMul(a, b)", "Gemm <alpha = 2.0, beta = 0.5> (a, b, c)"])
def test_inner_dims_must_agree(body):
    model = parse(f"(float[N, K] a, float[L, M] b, float[P] c) => (float[] y) {{ y = {body} }}")
    run = check(model, [noise(2, 3), noise(3, 4), noise(4)], [noise(1, 5), noise(5, 2), noise(1)])
    with pytest.raises(ValueError, match="cannot multiply"):
        run(noise(2, 3), noise(2, 4), noise(4))


@pytest.mark.parametrize("dims, shape", [("K", [4]), ("N, 2, K", [3, 2, 4])])
def test_gemm_takes_an_input_of_any_rank_from_opset_29(dims, shape):
    graph = f"(float[{dims}] a) => (float[] y) {{ y = Gemm <transB = 1> (a, b, c) }}"
    a, b, c = noise(*shape), noise(5, 4), noise(5)
    assert_close(build(parse(graph, 29, b=b, c=c))(a), [a @ b.T + c])
    with pytest.raises(ValueError, match="2-D tensor as its input A"):
        build(parse(graph, b=b, c=c))


if __name__ == "__main__":
    pytest.main([__file__])
