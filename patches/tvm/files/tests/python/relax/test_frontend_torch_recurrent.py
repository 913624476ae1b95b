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
"""Recurrent layers, for any batch and length."""

import pytest

pytest.importorskip("torch")

import torch
from torch import nn
from torch.export import _patches

import tvm.testing
from tvm.relax.frontend.torch.testing import build, check, compare, load, noise

LAYERS = {
    "lstm": lambda: nn.LSTM(3, 4, 2, batch_first=True, bidirectional=True, proj_size=2),
    "gru": lambda: nn.GRU(3, 4, bias=False),
    "rnn": lambda: nn.RNN(3, 4, nonlinearity="relu"),
}


@pytest.mark.parametrize("kind", LAYERS)
def test_fx_with_any_batch_and_length(kind):
    check("fx", LAYERS[kind](), [noise(2, 5, 3)], [noise(6, 1, 3)])


def test_export_with_any_batch_and_length():
    torch.ops.aten.gru.input._dispatch_cache.clear()
    with _patches.register_gru_while_loop_decomposition():
        mod = load("export", layer := LAYERS["gru"](), [noise(5, 2, 3)], [noise(9, 3, 3)])
    torch.ops.aten.gru.input._dispatch_cache.clear()
    compare(build(mod), layer, [noise(9, 3, 3)], [noise(1, 1, 3)])


def test_time_is_not_unrolled():
    modules = [load("export", nn.LSTM(3, 4), [noise(n, 2, 3)]) for n in (3, 9)]
    assert len({mod.script().count("R.matmul") for mod in modules}) == 1


if __name__ == "__main__":
    tvm.testing.main()
