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
"""Interpolating and sampling images whose sizes are unknown."""

import pytest

pytest.importorskip("torch")

from torch.nn import functional as F

import tvm.testing
from tvm.relax.frontend.torch.testing import IMPORTERS, build, check, compare, load, noise

both = pytest.mark.parametrize("importer", IMPORTERS)


@both
def test_interpolate(importer):
    def resized(x):
        return (
            F.interpolate(x, scale_factor=1.7),
            F.interpolate(x, scale_factor=0.6, recompute_scale_factor=True),
            F.interpolate(x, (5, 17), mode="nearest-exact"),
            F.interpolate(x, scale_factor=(1.1, 0.7), mode="bilinear"),
            F.interpolate(x, (3, 9), mode="bicubic", align_corners=True),
            F.interpolate(x, (3, 4), mode="bilinear", antialias=True),
        )

    check(importer, resized, [noise(1, 2, 6, 11)], [noise(1, 2, 6, 30)])


@both
def test_sampling_and_shuffling(importer):
    def rearranged(x):
        grid = x[:, :2].permute(0, 2, 3, 1) / 4
        return F.grid_sample(x, grid, align_corners=False), F.pixel_unshuffle(
            F.pixel_shuffle(x, 2) + 1, 2
        )

    check(importer, rearranged, [noise(1, 4, 3, 5)], [noise(1, 4, 3, 2)])


def test_fx_interpolates_images_with_their_channels_last():
    def double(x):
        return F.interpolate(x, scale_factor=2)

    run = build(load("fx", double, [noise(1, 3, 4, 2)], default_image_layout="NHWC"))
    compare(run, lambda x: double(x.movedim(3, 1)).movedim(1, 3), [noise(1, 3, 4, 2)])


if __name__ == "__main__":
    tvm.testing.main()
