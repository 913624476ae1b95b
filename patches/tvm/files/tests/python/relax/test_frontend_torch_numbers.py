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
"""Symbolic ints, floats and bools, against Python."""

import math

import pytest

pytest.importorskip("torch")

import torch

import tvm.testing
from tvm.relax.frontend.torch.testing import check, noise


def arithmetic(x):
    n = x.shape[0]
    signed = 4 - n
    return (
        (signed // 3, signed % 3, n // -2, n % -2, n**2, abs(signed), -n),
        (signed / 8, n * 0.1, n**-0.5, signed // 0.75, signed % 0.3),
        (math.floor(signed / 3), math.ceil(signed / 3), math.trunc(signed / 3)),
        (math.floor(n * 0.1 * 10), math.floor(n * 0.7), torch.sym_max(n, 5), x.numel()),
        (n > 4, n / 2 <= 2.5, (n > 2) & (n < 6)),
    )


def test_arithmetic_on_a_size():
    check("export", arithmetic, *([noise(n)] for n in (7, 2, 3, 5, 10, 30)))


@pytest.mark.parametrize("dtype", [torch.bool, torch.int32, torch.float32])
def test_item(dtype):
    feeds = [[torch.tensor([value]).to(dtype)] for value in (3, -2.5, 0)]
    check("export", lambda x: x.item(), *feeds)


def test_division_by_zero_is_an_error():
    run = check("export", lambda x, k: x.shape[0] // k.item(), [noise(7), torch.tensor(-2)])
    with pytest.raises(ValueError, match="division by zero"):
        run(noise(7), torch.tensor(0))


if __name__ == "__main__":
    tvm.testing.main()
