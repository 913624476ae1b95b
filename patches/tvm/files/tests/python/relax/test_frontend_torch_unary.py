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
"""Unary functions and activations."""

import pytest

pytest.importorskip("torch")

import torch
from torch import nn
from torch.nn import functional as F

import tvm.testing
from tvm.relax.frontend.torch.testing import IMPORTERS, check, noise

pytestmark = pytest.mark.parametrize("importer", IMPORTERS)


def test_integers_become_floats(importer):
    def functions(x):
        return x.sin(), x.exp(), x.sigmoid(), x.reciprocal(), x.floor(), x.round(), ~x

    check(importer, functions, [noise(6, dtype=torch.int32)])


def test_modules_keep_their_options(importer):
    layers = nn.ELU(0.3), nn.CELU(2), nn.GELU("tanh"), nn.SELU(), nn.PReLU(), nn.Softplus(2, 1)
    model = nn.Sequential(*layers, nn.LogSoftmax(0), nn.LeakyReLU(0.5, inplace=True))
    check(importer, model, [noise(4, 3)], [noise(2, 5)])


def test_a_symbolic_slope(importer):
    check(importer, lambda x: F.leaky_relu(x, 1 / x.size(0)), [noise(3)], [noise(8)])


if __name__ == "__main__":
    tvm.testing.main()
