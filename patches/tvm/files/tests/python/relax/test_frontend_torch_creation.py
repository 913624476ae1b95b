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
"""Tensors of symbolic sizes and values."""

import pytest

pytest.importorskip("torch")

import torch

import tvm.testing
from tvm.relax.frontend.torch.testing import IMPORTERS, check, load, noise

pytestmark = pytest.mark.parametrize("importer", IMPORTERS)


def test_sizes_and_values_from_a_shape(importer):
    def create(x):
        n = x.size(0)
        filled = torch.full((n, 2), n / 4), x.new_ones(n, dtype=torch.int8), torch.zeros((2, n))
        ranges = torch.arange(n, 2, -2), torch.arange(0, n / 2, 0.3), torch.linspace(n, -1, 5)
        return filled, ranges, torch.eye(n).tril(3 - n), torch.zeros_like(x, dtype=torch.bool)

    check(importer, create, [noise(7)], [noise(10)])


def test_noise_is_refused(importer):
    with pytest.raises(ValueError, match="randn_like"):
        load(importer, lambda x: x + torch.randn_like(x), [noise(3)])


def test_windows(importer):
    def windows(x):
        return torch.hamming_window(x.size(0)), torch.hann_window(x.size(0), periodic=False)

    check(importer, windows, [noise(6)])


if __name__ == "__main__":
    tvm.testing.main()
