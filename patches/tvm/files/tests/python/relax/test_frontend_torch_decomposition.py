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
"""Operators that have no translation of their own."""

import pytest

pytest.importorskip("torch")

import torch
from torch.nn import functional as F

import tvm.testing
from tvm.relax.frontend.torch.testing import IMPORTERS, check, load, noise

both = pytest.mark.parametrize("importer", IMPORTERS)


@both
def test_decomposed_operators(importer):
    def others(x):
        y = x.clone()
        y.movedim(0, 1).addcmul_(x.t(), x.t(), value=1 / x.size(0))
        return y, F.mish(x), F.normalize(x), x.logsumexp(0), F.glu(x), torch.hstack([x, x])

    check(importer, others, [noise(3, 4)], [noise(5, 4)])


@both
def test_what_cannot_be_decomposed_is_listed(importer):
    with pytest.raises(ValueError, match=r"(?s)lgamma.*digamma"):
        load(importer, lambda x: x.lgamma().digamma(), [noise(3)], [noise(4)])


def test_attention_stays_one_operator():
    mod = load("export", F.scaled_dot_product_attention, [noise(1, 2, 3, 4)] * 3)
    assert "R.nn.attention" in mod.script()


if __name__ == "__main__":
    tvm.testing.main()
