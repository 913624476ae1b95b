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
"""ONNX's Slice, Split and Pad."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx import from_onnx
from tvm.relax.frontend.onnx.testing import assert_close, build, check, noise, parse


def test_slice_with_everything_at_run_time():
    model = parse("""(float[N, M] x, int64[1] b, int64[1] e, int64[1] a, int64[1] s)
        => (float[] y) { y = Slice(x, b, e, a, s) }""")
    bounds = [
        (1, 9, 0, 2),
        (-1, -(2**63), -1, -1),
        (3, 1, 1, 1),
        (9, 0, 0, -2),
        (-9, -(2**63), 0, -1),
        (2, 2**63 - 1, 1, -1),
    ]
    check(model, *([noise(4, 5), *([n] for n in row)] for row in bounds))


def test_slice_keeps_the_dims_that_it_leaves_alone():
    model = parse("(float[N, 3] x, int64[1] b, int64[1] e) => (float[] y) { y = Slice(x, b, e) }")
    main = from_onnx(model)["main"]
    assert main.body.blocks[0].bindings[-1].var.ty.shape[1].value == 3


def test_slice_with_attributes():
    model = parse("(float[N] x) => (float[] y) { y = Slice <starts = [2], ends = [-2]> (x) }", 9)
    check(model, [noise(7)], [noise(3)])


def test_split():
    signature = "(float[N] x, int64[2] s) => (float[] a, float[] b, float[] c, float[] d)"
    model = parse(signature + "{ a, b = Split(x, s) c, d = Split <num_outputs = 2> (x) }")
    run = check(model, [noise(5), [0, 5]], [noise(4), [3, 1]])
    with pytest.raises(ValueError, match="do not split"):
        run(noise(4), [3, 3])


@pytest.mark.parametrize("mode", ["constant", "reflect", "edge", "wrap"])
def test_pad(mode):
    model = parse(
        f"""(float[N, M] x, int64[2] p, float v, int64[1] a) => (float[] y) {{
            y = Pad <mode = "{mode}"> (x, p, v, a) }}""",
        19,
    )
    value = np.float32(7)
    check(model, [noise(3, 4), [1, 2], value, [0]], [noise(2, 5), [3, 0], value, [-1]])


def test_a_scalar_bound_counts_as_a_vector():
    body = "n = Size(x) end = Div(n, three) y = Slice(x, start, end)"
    model = parse(f"(float[N] x) => (float[] y) {{ {body} }}", three=3, start=[0])
    assert_close(build(model)(noise(8)), [noise(8)[:2]])


if __name__ == "__main__":
    pytest.main([__file__])
