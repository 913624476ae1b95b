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
"""The clamp family, with every kind of bound."""

import math

import pytest

pytest.importorskip("torch")

import torch
from torch._export.converter import TS2EPConverter
from torch.nn import functional as F

import tvm.testing
from tvm.relax.frontend.torch import from_exported_program
from tvm.relax.frontend.torch.testing import IMPORTERS, as_module, build, check, compare, noise

both = pytest.mark.parametrize("importer", IMPORTERS)


def to_a_tenth_of_the_width(a):
    return a.clamp(min=0, max=a.shape[1] / 10.0)


@both
def test_a_bound_from_a_shape(importer):
    check(importer, to_a_tenth_of_the_width, [noise(2, 4)], [noise(3, 25)], [noise(1, 1)])


@pytest.mark.filterwarnings("ignore")
def test_a_traced_module_keeps_its_dynamic_dims():
    example = (noise(2, 4),)
    traced = torch.jit.trace(as_module(to_a_tenth_of_the_width, 1), example)
    run = build(from_exported_program(TS2EPConverter(traced, example).convert()))
    compare(run, to_a_tenth_of_the_width, example, [noise(3, 25)])


@both
@pytest.mark.parametrize("dtype", [torch.float32, torch.int32])
def test_number_bounds(importer, dtype):
    def clamps(x):
        n = x.shape[0]
        fixed = x.clamp(3, -1), x.clip(-0.5, 2.5), x.clamp_min(1), torch.clamp_max(x, 2)
        return fixed, x.clamp(n - 6, 1), x.clamp(-n / 4, n), F.hardtanh(x, -2, 3)

    check(importer, clamps, [noise(4, dtype=dtype)], [noise(9, dtype=dtype)])


@both
def test_tensor_bounds_broadcast_and_keep_nan(importer):
    x, low = torch.tensor([math.nan, -4, 9]), torch.tensor([[0.0], [math.nan], [7]])
    check(importer, torch.clamp, [x, low, torch.tensor([5, 5, 6])])


if __name__ == "__main__":
    tvm.testing.main()
