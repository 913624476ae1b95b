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
"""Promotion and broadcasting in elementwise operators."""

import pytest

pytest.importorskip("torch")

import torch

import tvm.testing
from tvm.relax.frontend.torch.testing import IMPORTERS, check, noise

pytestmark = pytest.mark.parametrize("importer", IMPORTERS)


def test_integers_with_floats(importer):
    def mixed(x):
        return x * 0.5, x / 2, x > 1.5, 2.5 - x, x // 3, x % -3, torch.add(x, x, alpha=2), x**5

    check(importer, mixed, [noise(9, dtype=torch.int64)])


def test_a_size_as_an_operand(importer):
    def scaled(x):
        n = x.size(0)
        return x * n, x / n**0.5, x > n / 4, n - x, x.masked_fill(x > 0, n), x + (4 - n) // 3

    check(importer, scaled, [noise(3)], [noise(8)])


def test_float_remainders_are_exact(importer):
    feed = [torch.tensor([1.0, -1.0, 5.5, 3.0]), torch.tensor([0.1, 0.1, -2.0, 0.0])]
    check(importer, lambda x, y: (x % y, x // y, torch.fmod(x, y)), feed)


def test_integer_powers(importer):
    feed = [torch.tensor([3, -2, 1, -1, 0, 2, 0]), torch.tensor([39, 5, -3, -3, 0, -1, 64])]
    check(importer, torch.pow, feed)


def test_arithmetic_on_bools(importer):
    check(importer, lambda x, y: (x + y, x * y, x > y, x * 2), [noise(6) > 0, noise(6) > 2])


def test_a_write_is_seen_by_later_reads(importer):
    def twice(x):
        y = x + 1
        y.mul_(2)
        torch.add(y, x, out=y)
        return y

    check(importer, twice, [noise(3)], [noise(5)])


if __name__ == "__main__":
    tvm.testing.main()
