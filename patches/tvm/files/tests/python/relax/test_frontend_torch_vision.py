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
"""Pooling and picking any number of boxes."""

import math

import pytest

pytest.importorskip("torch")

import torch

import tvm.testing
from tvm.relax.frontend.torch.testing import build, check, load, noise


def boxes(count):
    starts = noise(count, 2).abs()
    return torch.cat([starts, starts + noise(count, 3)[:, :2].abs() + 4], 1)


def test_an_aligned_region_of_a_ramp_gives_its_center():
    def pool(x, rois):
        # As a method of a proxy, so that this needs no torchvision.
        return getattr(x, "torchvision.roi_align")(rois, 0.25, 1, 1, 2, True)

    ramp, rois = torch.arange(8.0).expand(1, 1, 8, 8), torch.tensor([[0.0, 8, 8, 16, 16]])
    run = build(load("fx", pool, [ramp, rois]))
    torch.testing.assert_close(run(ramp, rois), [torch.full((1, 1, 1, 1), 2.5)])
    with pytest.raises(ValueError, match="out of range"):
        run(ramp, rois + 1)


def test_roi_align():
    ops = pytest.importorskip("torchvision.ops")

    def pool(x, corners):
        return ops.roi_align(x, [corners], (2, 3), 0.5, aligned=True), ops.roi_align(
            x, [corners], 2, 0.25, sampling_ratio=2
        )

    check("export", pool, *([noise(1, 2, 9, n + 4), boxes(n)] for n in (5, 0, 8)))


def test_nms():
    pytest.importorskip("torchvision")
    unusual = torch.tensor([[0.0, 0, 10, 1], [0, 0, 3, 1], [3, 1, 0, 0], [20, 20, 21, 21]])
    feeds = [[boxes(n), noise(n)] for n in (9, 0, 40)]
    feeds.append([unusual, torch.tensor([2, 1, 1, -math.inf])])
    check("fx", lambda corners, scores: torch.ops.torchvision.nms(corners, scores, 0.3), *feeds)


if __name__ == "__main__":
    tvm.testing.main()
