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
"""Reductions and searches along axes whose sizes are unknown."""

import math

import pytest

pytest.importorskip("torch")

import torch

import tvm.testing
from tvm.relax.frontend.torch.testing import IMPORTERS, check, noise

pytestmark = pytest.mark.parametrize("importer", IMPORTERS)


def test_statistics(importer):
    def statistics(x):
        spreads = x.var(1), x.std(), x.var(0, unbiased=False), torch.linalg.vector_norm(x, 3, 1)
        return (
            spreads,
            x.mean(1),
            (x > 0).cumsum(1),
            (x > 6).any(1),
            (x > -6).all(),
            x.int().prod(0),
        )

    check(importer, statistics, [noise(3, 4)], [noise(3, 9)])


def test_searches(importer):
    def searches(x):
        return (
            x.max(1).indices,
            (1 / x.relu()).argmax(1),
            x.min(),
            x.topk(x.size(1) // 2).values,
            x.median(1).values,
        )

    with_nan = noise(3, 7).index_fill(1, torch.tensor(2), math.nan)
    check(importer, searches, [noise(3, 6)], [with_nan])


def test_running_extremes_and_distances(importer):
    def running(x):
        return x.round().cummax(0).indices, x.sqrt().cummin(1).indices, torch.cdist(x, x + 1)

    check(importer, running, [noise(9, 4)], [noise(20, 4)])


def test_the_largest_of_nothing(importer):
    run = check(importer, lambda x: x.amax(0), [noise(3)], [noise(1)])
    with pytest.raises(ValueError, match="empty axis"):
        run(noise(0))


def test_nan_is_in_the_last_bucket(importer):
    def buckets(x, y):
        return torch.bucketize(x.sqrt(), y.sort().values, right=True)

    check(importer, buckets, [noise(7), noise(4)], [noise(9), noise(0)])


if __name__ == "__main__":
    tvm.testing.main()
