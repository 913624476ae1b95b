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
"""Pooling over axes whose sizes are unknown."""

import pytest

pytest.importorskip("torch")

from torch.nn import functional as F

import tvm.testing
from tvm.relax.frontend.torch.testing import IMPORTERS, check, noise

pytestmark = pytest.mark.parametrize("importer", IMPORTERS)


def test_fixed_windows(importer):
    def pools(x):
        largest = F.max_pool2d(x, 3, 2, 1, return_indices=True)
        return largest, F.avg_pool2d(x, 2, 2, 1, ceil_mode=True, count_include_pad=False)

    check(importer, pools, [noise(1, 2, 5, 9)], [noise(1, 2, 5, 13)])


def test_adaptive_windows(importer):
    def pools(x):
        return F.adaptive_avg_pool2d(x, (2, 3)), F.adaptive_max_pool2d(x, 3, return_indices=True)

    check(importer, pools, [noise(2, 5, 7)], [noise(2, 5, 11)])


if __name__ == "__main__":
    tvm.testing.main()
