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
"""Slices, splits and pads of axes whose sizes are unknown."""

import pytest

pytest.importorskip("torch")

from torch import nn
from torch.nn import functional as F

import tvm.testing
from tvm.relax.frontend.torch.testing import IMPORTERS, check, noise

pytestmark = pytest.mark.parametrize("importer", IMPORTERS)


def test_select_and_narrow(importer):
    def parts(x):
        return (
            x.select(1, -1),
            x.narrow(1, 1, 2),
            x.narrow(1, -2, 2),
            x.unfold(1, 2, 2),
            x.diagonal(1),
        )

    check(importer, parts, [noise(3, 6)], [noise(3, 8)])


def test_an_index_out_of_range(importer):
    run = check(importer, lambda x: x.select(0, 4), [noise(6)], [noise(5)])
    with pytest.raises(ValueError, match="out of range|exported for"):
        run(noise(4))


def test_the_number_of_parts_is_checked(importer):
    run = check(importer, lambda x: x.chunk(3), [noise(11)], [noise(8)])
    with pytest.raises(ValueError, match="3 results|exported for"):
        run(noise(4))


def test_patches(importer):
    options = {"run_ep_decomposition": False} if importer == "export" else {}
    layer = nn.Unfold((2, 3), dilation=(2, 1), padding=(1, 0), stride=(1, 2))
    check(importer, layer, [noise(1, 2, 4, 9)], [noise(1, 2, 4, 12)], **options)


def test_pad_to_a_multiple(importer):
    def pad(x):
        modes = "constant", "reflect", "replicate", "circular"
        return [F.pad(x, (2, -x.size(2) % 4), mode) for mode in modes]

    check(importer, pad, [noise(1, 2, 9)], [noise(1, 2, 14)])


def test_an_empty_axis_has_all_its_chunks(importer):
    sizes = (8, 0) if importer == "fx" else (0,)  # An export would rule the empty size out.
    check(importer, lambda x: x.chunk(3), *([noise(n)] for n in sizes))


if __name__ == "__main__":
    tvm.testing.main()
