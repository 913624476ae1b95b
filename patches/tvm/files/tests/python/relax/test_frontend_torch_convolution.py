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
"""Convolutions over axes whose sizes are unknown."""

import pytest

pytest.importorskip("torch")

from torch import nn

import tvm.testing
from tvm.relax.frontend.torch.testing import IMPORTERS, check, noise

pytestmark = pytest.mark.parametrize("importer", IMPORTERS)


def test_paddings_without_a_batch(importer):
    model = nn.Sequential(
        nn.Conv1d(2, 4, 4, padding="same", dilation=3),
        nn.Conv1d(4, 2, 3, 2, 1, groups=2, padding_mode="reflect"),
        nn.ConvTranspose1d(2, 3, 3, 2, 1, 1),
    )
    check(importer, model, [noise(2, 9)], [noise(2, 14)])


def test_an_input_smaller_than_the_kernel(importer):
    run = check(importer, nn.Conv2d(1, 2, 3), [noise(1, 1, 3, 6)], [noise(1, 1, 3, 9)])
    with pytest.raises(ValueError, match="window is larger|exported for"):
        run(noise(1, 1, 3, 2))


if __name__ == "__main__":
    tvm.testing.main()
