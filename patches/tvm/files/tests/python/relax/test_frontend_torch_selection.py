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
"""Sizes that depend on the data, and assertions."""

import pytest

pytest.importorskip("torch")

import torch

import tvm.testing
from tvm.relax.frontend.torch.testing import IMPORTERS, check, noise

both = pytest.mark.parametrize("importer", IMPORTERS)


@both
def test_selections_feed_other_operators(importer):
    def select(x):
        mask, counts = x > 2, (x[0] > 0) * 2
        picked = x.masked_select(mask)[:, None] * x[0], x[mask.nonzero(as_tuple=True)] + 1
        return picked, mask.nonzero(), x.repeat_interleave(counts, 1), x.masked_scatter(mask, -x)

    check(importer, select, [noise(4, 3)], [noise(6, 3)], [-noise(2, 3).abs()])


@both
def test_unique(importer):
    def distinct(x):
        return torch.unique(x, return_inverse=True, return_counts=True), torch.bincount(x.abs())

    check(importer, distinct, [noise(9).long()], [noise(20).long()])


def test_an_assertion_on_an_item():
    def head(x, count):
        n = count.item()
        torch._check(n >= 0)
        torch._check(n <= 4)
        return x[:n]

    run = check("export", head, *([noise(6), torch.tensor(n)] for n in (3, 0)))
    with pytest.raises(ValueError, match="<= 4"):
        run(noise(6), torch.tensor(5))


if __name__ == "__main__":
    tvm.testing.main()
