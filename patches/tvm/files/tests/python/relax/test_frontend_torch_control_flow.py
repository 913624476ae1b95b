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
"""Branches and loops."""

import pytest

pytest.importorskip("torch")

import torch
from torch._higher_order_ops.scan import scan

import tvm.testing
from tvm.relax.frontend.torch.testing import check, noise


def test_cond_with_sides_of_different_sizes():
    def choose(x):
        return torch.cond(x.sum() > 0, lambda x: x[::2] * 2, lambda x: torch.cat([x, x]), (x,)) + 1

    check("export", choose, [noise(7).abs()], [-noise(9).abs()])


def test_while_loop_on_the_data():
    def halve(x):
        test, step = (lambda n, x: x.abs().max() > 1), (lambda n, x: (n + 1, x / 2))
        return torch.while_loop(test, step, (0, x))

    check("export", halve, [noise(3)], [noise(6) * 100], [noise(2) * 0])


def test_scan():
    def leaky(x):
        return scan(lambda h, row: (h / 2 + row, h * row), torch.zeros(3), x, reverse=True)

    check("export", leaky, [noise(4, 3)], [noise(50, 3)])


def test_a_block_without_gradients():
    def block(x):
        y = x + 1
        with torch.no_grad():
            y[0] = 5
        return y

    check("export", block, [noise(3)], [noise(4)])


if __name__ == "__main__":
    tvm.testing.main()
