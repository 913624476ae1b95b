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
"""The CPU pipeline's attention."""

import numpy as np
import pytest

import tvm.testing
from tvm import relax
from tvm.relax import op
from tvm.relax.backend.cpu_generic.product_testing import HOST, PLAIN, Compiled, assert_close
from tvm.relax.backend.cpu_generic.testing import noise


def attend(q, k, v, bias):
    """Attention on ``[batch, position, head, channel]``."""
    scores = np.einsum("bshd,bthd->bhst", q, k, dtype="float64") * q.shape[-1] ** -0.5 + bias
    with np.errstate(invalid="ignore"):
        powers = np.exp(scores - scores.max(-1, keepdims=True, initial=-np.inf))
    return np.einsum("bhst,bthd->bshd", powers / powers.sum(-1, keepdims=True), v)


@pytest.mark.parametrize("target", [HOST, PLAIN])
def test_the_operator_with_a_mask(target):
    signatures = ["b", "s", 3, 20], ["b", "t", 3, 20], ["b", "t", 3, 70], ["b", 1, 1, "t"]
    run = Compiled(lambda bb, *inputs: op.nn.attention(*inputs), *signatures, target=target)
    assert run.steps() == ["attention"]
    for b, s, t in [
        (0, 2, 2),
        (1, 0, 2),
        (1, 2, 0),
        (1, 1, 1),
        (2, 7, 16),
        (1, 49, 63),
        (2, 100, 129),
    ]:
        q, k, v = noise(b, s, 3, 20), noise(b, t, 3, 20) / 2, noise(b, t, 3, 70)
        mask = np.where(noise(b, 1, 1, t) > 0.5, -np.inf, 0).astype("float32")
        assert_close(run(q, k, v, mask), attend(q, k, v, mask))


@pytest.mark.parametrize("corner, dtype", [("TopLeft", "float32"), ("BottomRight", "float16")])
def test_causal_attention_with_shared_heads(corner, dtype):
    run = Compiled(
        lambda bb, q, kv: op.nn.attention(q, kv, kv, causal_mask=corner),
        ([2, "s", 4, 8], dtype),
        ([2, "t", 2, 8], dtype),
    )
    assert "attention" in run.steps()
    q, kv = noise(2, 5, 4, 8, dtype=dtype), noise(2, 21, 2, 8, dtype=dtype)
    mask = np.where(np.tri(5, 21, 0 if corner == "TopLeft" else 16), 0, -np.inf)
    assert_close(run(q, kv), attend(q, kv.repeat(2, 2), kv.repeat(2, 2), mask))


def test_products_with_reshapes_and_a_guard_against_nan():
    def body(bb, q, k, v, mask):
        scores = bb.emit(op.matmul(q, op.permute_dims(k, [0, 2, 1])))
        scores = op.reshape(scores, [2, 3, 5, 9]) * relax.const(0.25) + mask
        weights = bb.emit(op.nn.softmax(scores))
        weights = bb.emit(op.where(op.isnan(weights), relax.const(0.0), weights))
        return op.matmul(op.reshape(weights, [6, 5, 9]), v)

    arrays = noise(6, 5, 16), noise(6, 9, 16), noise(6, 9, 4), noise(2, 1, 5, 9)
    arrays[3][1, 0, 2] = -np.inf
    run = Compiled(body, *(list(array.shape) for array in arrays))
    assert run.steps() == ["attention"]
    heads = [array.reshape(2, 3, -1, array.shape[-1]).swapaxes(1, 2) for array in arrays[:3]]
    expected = np.nan_to_num(attend(*heads, arrays[3])).swapaxes(1, 2).reshape(6, 5, 4)
    assert_close(run(*arrays), expected)


if __name__ == "__main__":
    tvm.testing.main()
