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
"""Clipping in the importers' shared lowering."""

import numpy as np
import pytest

import tvm.testing
from tvm.relax.frontend import lowering
from tvm.relax.frontend.lowering import clipping
from tvm.relax.frontend.lowering.testing import assert_same, build


@pytest.mark.parametrize("high_wins", [True, False])
def test_clip_with_every_kind_of_bound(high_wins):
    def body(bb, x, bound):
        half = lowering.dims(bb, x)[0].astype("float64") / 2
        pairs = [(0, 2), (3, 1), (None, half), (bound, 2), (1, bound), (float("nan"), None)]
        return [clipping.clip(bb, x, *pair, high_wins=high_wins) for pair in pairs]

    x = np.array([np.nan, -np.inf, 1.5, 2.5, np.inf], "float32")
    bound = np.array([[0], [4], [np.nan]], "float32")
    pairs = [(0, 2), (3, 1), (-np.inf, 2.5), (bound, 2), (1, bound), (np.nan, np.inf)]
    for actual, (low, high) in zip(build(body, ["n"], ["m", 1])(x, bound), pairs):
        raised, lowered = np.maximum(x, low), np.minimum(x, high)
        assert_same(actual, np.minimum(raised, high) if high_wins else np.maximum(lowered, low))


def test_clip_integers_on_one_side():
    run = build(lambda bb, x: clipping.clip(bb, x, low=2), (["n"], "int64"))
    assert run([-(2**63), 2**63 - 1]).tolist() == [2, 2**63 - 1]


if __name__ == "__main__":
    tvm.testing.main()
