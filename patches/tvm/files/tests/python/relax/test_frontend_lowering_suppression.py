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
"""Non-maximum suppression."""

import numpy as np
import pytest

from tvm.relax.frontend.lowering.suppression import non_max_suppression
from tvm.relax.frontend.lowering.testing import assert_same, build

BOXES = np.float32([[[0, 0, 1, 1], [1, 1.5, 0, 0], [5, 5, 6, 6]]])
SCORES = np.float32([[[0.5, 0.9, 0.5], [0.3, 0.0, 0.2]]])


def run(*settings):
    def body(bb, boxes, scores):
        return non_max_suppression(bb, boxes, scores, *settings)

    return build(body, [1, "n", 4], [1, "c", "n"])(BOXES, SCORES)


def test_an_overlap_removes_the_worse_box():
    picked, scores = run(5, 0.5, 0.25)
    assert_same(picked, np.array([[0, 0, 1], [0, 0, 2], [0, 1, 0]]))
    assert_same(scores, np.float32([0.9, 0.5, 0.3]))


def test_a_soft_overlap_lowers_the_score():
    picked, scores = run(3, 0.5, 0.1, 0.5)
    assert_same(picked[:3, 2], np.array([1, 2, 0]))
    np.testing.assert_allclose(scores[2], 0.5 * np.exp(-((2 / 3) ** 2)), rtol=1e-5)


if __name__ == "__main__":
    pytest.main([__file__])
