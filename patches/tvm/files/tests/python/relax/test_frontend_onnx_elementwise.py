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
"""ONNX's activations and other maps of one tensor."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import assert_close, build, check, parse

X = np.float32([-np.inf, -1, 0.5, 2, np.inf])


@pytest.mark.parametrize(
    "call, result",
    [
        ("ThresholdedRelu(x)", "float"),
        ("IsInf <detect_positive = 0> (x)", "bool"),
        ("PRelu(x, x)", "float"),
        ("BitCast <to = 6> (x)", "int32"),
    ],
)
def test_infinities(call, result):
    check(
        parse(f"(float[N] x) => ({result}[] y) {{ y = {call} }}", 26 if "Bit" in call else 18), [X]
    )


def test_selu_in_float16():
    model = parse("(float16[N] x) => (float16[] y) { y = Selu(x) }")
    check(model, [X.astype("float16")], tolerance=2e-3)


def test_dropout_does_not_train():
    run = build(parse('(float[N] x, bool t) => (float[] y) { y = Dropout(x, "", t) }'))
    assert_close(run(X, False), [X])
    with pytest.raises(ValueError, match="training mode"):
        run(X, True)


def test_shrink_of_integers_by_a_fraction():
    model = parse("(int64[N] x) => (int64[N] y) { y = Shrink <bias = 1.5, lambd = 1.5> (x) }")
    check(model, [[-5, -2, -1, 0, 2, 5]])


if __name__ == "__main__":
    pytest.main([__file__])
