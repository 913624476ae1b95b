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
"""Matrix products and attention."""

import pytest

pytest.importorskip("torch")

import torch
from torch import nn
from torch.nn import functional as F

import tvm.testing
from tvm.relax.frontend.torch.testing import IMPORTERS, check, noise

pytestmark = pytest.mark.parametrize("importer", IMPORTERS)


def test_a_product_keeps_its_type(importer):
    feeds = ([noise(n, 3, dtype=torch.float64)] for n in (2, 5))
    check(importer, nn.Linear(3, 4).double(), *feeds)


def test_attention(importer):
    def attend(x):
        mask, shared = x[:, :1, :, :1] > -2, x[:, :2] / 4
        return (
            F.scaled_dot_product_attention(x / 4, x, x, mask & mask.transpose(2, 3), scale=0.1),
            F.scaled_dot_product_attention(x, shared, shared, is_causal=True, enable_gqa=True),
            F.scaled_dot_product_attention(x[0] / 4, x[1], x[1], x[0, 0, :, 0][None]),
        )

    check(importer, attend, [noise(2, 4, 5, 3)], [noise(2, 4, 7, 3)])


if __name__ == "__main__":
    tvm.testing.main()
