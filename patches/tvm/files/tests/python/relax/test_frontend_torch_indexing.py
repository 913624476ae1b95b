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
"""Subscripts, index tensors and masks."""

import pytest

pytest.importorskip("torch")

import torch
from torch import nn

import tvm.testing
from tvm.relax.frontend.torch.testing import IMPORTERS, check, noise

both = pytest.mark.parametrize("importer", IMPORTERS)


@both
def test_subscripts(importer):
    def subscripts(x, i):
        basic = x[1], x[:, -1], x[..., None, 1:-1], x[:, 1:] - x[:, :-1], x[:, : x.size(1) // 2 : 2]
        return basic, x[i], x[i, :, i], x[:, i, i], x[0, i[:, None], [1, -1]], x[x[..., 0] > 0]

    i = torch.tensor([-1, 0, 2])
    check(importer, subscripts, [noise(3, 9, 5), i], [noise(3, 12, 5), i])


@both
def test_clipping_a_column_in_place(importer):
    def clip(boxes, image):
        boxes = boxes.clone()
        corners = boxes[:, 2:]
        boxes[:, 0::2].clamp_(0, image.size(1) - 1)
        boxes[:, 3].clamp_(max=image.size(0) / 2)
        return boxes, corners

    check(importer, clip, [noise(5, 4), noise(3, 4)], [noise(7, 4), noise(2, 2)])


def test_assignments():
    def assign(x, i):
        x = x.clone()
        x[:, 1], x[x > 5], x[i, 2:] = 7, 0, x[0, :2] * 2
        return x.scatter_add(0, i[:, None], x).index_put((i,), x[0], accumulate=True)

    i = torch.tensor([2, 0])
    check("export", assign, [noise(5, 4), i], [noise(3, 4), i])


@both
@pytest.mark.parametrize("index", [-1, 5, 10**10])
def test_an_index_out_of_range(importer, index):
    run = check(importer, nn.Embedding(5, 2), [torch.tensor([[4, 0]])])
    with pytest.raises(ValueError, match="out of range"):
        run(torch.tensor([[0, index]]))


if __name__ == "__main__":
    tvm.testing.main()
