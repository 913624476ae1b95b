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
"""ONNX's If."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import assert_close, build, check, noise, parse


def branches(then, otherwise, tail="y = Identity(t)", **initializers):
    return parse(
        f"""(bool c, float[N, M] x) => (float[] y) {{
            t = If(c) <then_branch = a () => (float[] u) {{ {then} }},
                       else_branch = b () => (float[] v) {{ {otherwise} }}>
            {tail} }}""",
        **initializers,
    )


FEEDS = [[True, noise(2, 3)], [False, noise(4, 1)]]


def test_sides_of_different_shapes():
    check(branches("u = Transpose(x)", "v = Sin(x)", "y = Softmax(t)"), *FEEDS)


def test_sides_of_different_ranks():
    check(branches("u = ReduceMax <keepdims = 0> (x)", "v = Sin(x)", "y = Cos(t)"), *FEEDS)


def test_an_invalid_side_raises_only_if_it_is_taken():
    model = branches("u = Sin(x)", "v = Transpose <perm = [0, 1, 2]> (x)")
    run = build(model)
    assert_close(run(True, noise(2, 3)), [np.sin(noise(2, 3))])
    with pytest.raises(ValueError, match=r"invalid.*node 'v' \(Transpose\)"):
        run(False, noise(2, 3))


if __name__ == "__main__":
    pytest.main([__file__])
