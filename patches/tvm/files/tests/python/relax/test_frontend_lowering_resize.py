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
"""Resizing and sampling at sizes that are known only at run time."""

import numpy as np
import pytest

from tvm.relax.frontend.lowering import dims
from tvm.relax.frontend.lowering.resize import Method, resize
from tvm.relax.frontend.lowering.sampling import grid_sample
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp


def resizer(method):
    return build(lambda bb, x, like: resize(bb, x, {0: dims(bb, like)[0]}, method), ["n"], ["m"])


def test_linear_with_aligned_corners():
    run = resizer(Method("linear", "align_corners"))
    for old, new in [(3, 7), (9, 4), (1, 2)]:
        x = ramp(old) ** 2
        expected = np.interp(np.linspace(0, old - 1, new), np.arange(old), x)
        np.testing.assert_allclose(run(x, ramp(new)), expected, rtol=1e-6)


def test_nearest_and_an_empty_source():
    run = resizer(Method("nearest", "asymmetric", "floor"))
    assert_same(run(ramp(3), ramp(6)), ramp(3).repeat(2))
    with pytest.raises(ValueError, match="cannot resize"):
        run(ramp(0), ramp(2))


def test_antialiasing_smooths_a_stripe_pattern():
    stripes = np.tile(np.float32([0, 1]), 12)
    result = resizer(Method("linear", antialias=True))(stripes, ramp(8))
    np.testing.assert_allclose(result[1:-1], 0.5, atol=0.06)


def test_grid_sample_reads_zeros_outside():
    run = build(
        lambda bb, x, g: grid_sample(bb, x, g, align_corners=True), [1, 1, "n"], [1, "m", 1]
    )
    grid = np.float32([-1, 0.5, 1.5, 9]).reshape(1, 4, 1)
    assert_same(run(ramp(1, 1, 3), grid), np.float32([[[1, 2.5, 1.5, 0]]]))


if __name__ == "__main__":
    pytest.main([__file__])
