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
"""The CPU pipeline's matrix products."""

import itertools

import numpy as np
import pytest

import tvm.testing
from tvm import relax
from tvm.relax import op
from tvm.relax.backend.cpu_generic.product_testing import HOST, PLAIN, Compiled, assert_close
from tvm.relax.backend.cpu_generic.testing import noise

ROWS = (0, 1, 2, 3, 5, 6, 7, 9, 10, 11, 47, 48, 49, 300)


@pytest.mark.parametrize(
    "depth, columns, target",
    [(1100, 130, HOST), (33, 17, HOST), (100, 1, HOST), (300, 7, HOST), (70, 19, PLAIN)],
)
def test_constant_weights_with_an_epilogue(depth, columns, target):
    weight, bias = noise(depth, columns), noise(columns)

    def body(bb, x, residual):
        return op.nn.relu(op.matmul(x, relax.const(weight)) + relax.const(bias)) + residual

    run = Compiled(body, ["m", depth], ["m", columns], target=target)
    if columns > 1:
        assert run.steps() == ["matmul"]
    for rows in ROWS:
        x, residual = noise(rows, depth), noise(rows, columns)
        assert_close(run(x, residual), np.maximum(x @ weight + bias, 0) + residual)


@pytest.mark.parametrize("target", [HOST, PLAIN])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_every_size_is_unknown(target, is_transposed):
    def body(bb, a, b):
        return op.matmul(a, op.permute_dims(b) if is_transposed else b)

    run = Compiled(body, ["m", "k"], ["n", "k"] if is_transposed else ["k", "n"], target=target)
    assert run.steps() == ["matmul"]
    for m, k, n in itertools.product((0, 1, 7, 50), (0, 1, 15, 16, 17), (0, 1, 17, 63, 64, 65)):
        a, b = noise(m, k), noise(k, n)
        assert_close(run(a, b.T.copy() if is_transposed else b), a @ b)


@pytest.mark.parametrize(
    "left, right",
    [
        (["n", 1, 7, 40], [3, 40, 20]),
        ([7, 40], ["n", 40, 3]),
        (["n", 7, 40], [1, 1, 40, 20]),
        ([40], [2, 40, 20]),
        (["n", 7, 40], [40]),
        ([40], [40]),
        (["n", 0], [0, 5]),
        ([0, "n"], ["n", 5]),
        (["n", 0, 3], ["n", 3, 5]),
        ([0, "n", 3], [0, 3, 0]),
    ],
)
def test_broadcasting_and_vectors(left, right):
    a, b = (noise(*(2 if size == "n" else size for size in shape)) for shape in (left, right))
    assert_close(Compiled(lambda bb, a, b: op.matmul(a, b), left, right)(a, b), a @ b)
    if "n" not in right:
        assert_close(Compiled(lambda bb, a: op.matmul(a, relax.const(b)), left)(a), a @ b)


def test_heads_are_read_in_place_and_a_mask_is_broadcast():
    def body(bb, q, k, mask):
        return op.matmul(op.permute_dims(q, [0, 2, 1, 3]), op.permute_dims(k, [0, 2, 3, 1])) + mask

    run = Compiled(body, ["b", "s", 3, 20], ["b", "t", 3, 20], ["b", 1, 1, "t"])
    assert run.steps() == ["matmul"]
    for b, s, t in [(1, 1, 1), (2, 13, 70)]:
        q, k, mask = noise(b, s, 3, 20), noise(b, t, 3, 20), noise(b, 1, 1, t)
        assert_close(run(q, k, mask), np.einsum("bshd,bthd->bhst", q, k) + mask)


def test_constant_scales_join_the_weights():
    weight, (a, b, c, d), rows = noise(9, 20), noise(4, 20), noise(5, 1)

    def affine(y, const):
        return (const(c) - const(b) * (y + const(a)) / const(np.float32(3)) - const(d)) * const(
            rows
        )

    run = Compiled(lambda bb, x: affine(op.matmul(x, relax.const(weight)), relax.const), [5, 9])
    assert_close(run(noise(5, 9)), affine(noise(5, 9) @ weight, np.asarray))


def test_float16_is_summed_in_float32():
    weight = np.ones((5000, 9), "float16")
    run = Compiled(lambda bb, x: op.matmul(x, relax.const(weight)), (["m", 5000], "float16"))
    result = run(np.ones((3, 5000), "float16"))
    np.testing.assert_array_equal(result, np.full((3, 9), 5000, "float16"), strict=True)


def test_inner_sizes_that_differ_are_an_error():
    run = Compiled(lambda bb, a, b: op.matmul(a, b), [2, "k"], ["l", 8])
    with pytest.raises(ValueError, match="inner sizes differ"):
        run(noise(2, 3), noise(4, 8))


if __name__ == "__main__":
    tvm.testing.main()
