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
"""Reshaping and joining tensors whose sizes are unknown."""

import pytest

pytest.importorskip("torch")

import torch

import tvm.testing
from tvm.relax.frontend.torch.testing import IMPORTERS, check, noise

pytestmark = pytest.mark.parametrize("importer", IMPORTERS)


def test_shapes_from_sizes(importer):
    def reshapes(x):
        n = x.size(0)
        views = x.view(n * 2, -1), x.flatten(), x.unflatten(1, (2, -1)), x.t(), x.expand(2, -1, -1)
        return views, x.repeat(2, 1, n), torch.cat([x, x.long()]), x.roll(n + 1, 0), x.flip(0, 1)

    check(importer, reshapes, [noise(3, 4)], [noise(5, 4)], [noise(1, 4)])


def test_squeeze_keeps_a_long_axis_and_refuses_another_rank(importer):
    run = check(importer, lambda x: x.squeeze(1), [noise(2, 4)], [noise(2, 6)])
    with pytest.raises(ValueError, match="another rank"):
        run(noise(2, 1))


def test_writes_follow_pytorchs_sharing(importer):
    def writes(x):
        y = x + 1
        shared, copied = y.reshape(-1), y.t().reshape(-1)
        y.t().mul_(2)
        shared.add_(1)
        copied.sub_(7)
        return y, shared, copied

    check(importer, writes, [noise(3, 4)], [noise(2, 4)])


def test_an_empty_axis_rolls(importer):
    # PyTorch's decomposition of roll would divide by the size.
    options = {"run_ep_decomposition": False} if importer == "export" else {}
    check(importer, lambda x: x.roll(2, 0), [noise(5)], [noise(0)], **options)


if __name__ == "__main__":
    tvm.testing.main()
