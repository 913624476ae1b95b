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
"""Modules and Python functions that from_fx has no converter for."""

import pytest

pytest.importorskip("torch")

import torch
from torch import fx, nn

import tvm.testing
from tvm.relax.frontend.torch.testing import IMPORTERS, check, load, noise


@fx.wrap
def by_length(x):
    return x.double() if x.shape[0] > 3 else x.long()


@fx.wrap
def by_contents(x):
    return x if x else x.long()


def test_a_module_without_a_converter():
    check("fx", nn.Sequential(nn.AlphaDropout(), nn.Dropout1d()).eval(), [noise(2, 3, 4)])


def test_a_branch_on_a_size_is_checked():
    run = check("fx", lambda x: by_length(x), [noise(5)], [noise(4)])
    with pytest.raises(ValueError, match="another path"):
        run(noise(2))


def test_a_branch_on_data_is_refused():
    with pytest.raises(ValueError, match="branches on the contents"):
        load("fx", lambda x: by_contents(x), [noise(1)])


@pytest.mark.parametrize("importer", IMPORTERS)
def test_casts(importer):
    def casts(x, y):
        return x.long(), x.bool(), x.to(y), x.to(y.device, y.dtype), x.type(torch.int8), x.to("cpu")

    check(importer, casts, [noise(4), noise(2, dtype=torch.int32)])


if __name__ == "__main__":
    tvm.testing.main()
