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
"""Normalization layers in evaluation mode."""

import pytest

pytest.importorskip("torch")

from torch import nn

import tvm.testing
from tvm.relax.frontend.torch.testing import IMPORTERS, check, noise


@pytest.mark.parametrize("importer", IMPORTERS)
@pytest.mark.parametrize("sizes", [[5], [5, 8]], ids=["static", "dynamic"])
def test_layers(importer, sizes):
    model = nn.Sequential(
        nn.BatchNorm2d(4),
        nn.InstanceNorm2d(4, track_running_stats=True),
        nn.LayerNorm(3, elementwise_affine=False),
        nn.GroupNorm(2, 4, affine=False),
        nn.InstanceNorm2d(4),
        nn.BatchNorm2d(4, track_running_stats=False),
        nn.RMSNorm(3),
    )
    model(noise(3, 4, 6, 3) + 5)  # gives the running statistics a value
    check(importer, model, *([noise(2, 4, n, 3)] for n in sizes))


if __name__ == "__main__":
    tvm.testing.main()
