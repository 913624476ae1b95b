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
"""Fourier transforms, against NumPy."""

import itertools

import numpy as np
import pytest

import tvm.testing
from tvm.relax.frontend import lowering
from tvm.relax.frontend.lowering import fourier
from tvm.relax.frontend.lowering.testing import build, ramp


@pytest.mark.parametrize("size", [7, "n"])
def test_transforms(size):
    def body(bb, x, given):
        length = lowering.integer(bb, given) if size == "n" else 6
        flags = itertools.product([False, True], repeat=2)
        return [fourier.transform(bb, x, length, inverse=i, onesided=o) for i, o in flags]

    run, x = build(body, [2, size, 2], ([], "int64")), np.sin(ramp(2, 7, 2))
    for length in (1, 6, 9, 16) if size == "n" else (6,):
        forward, inverse, real = (
            f(x @ [1, 1j], length) for f in (np.fft.fft, np.fft.ifft, np.fft.irfft)
        )
        expected = forward, forward[:, : length // 2 + 1], inverse, real
        for actual, desired in zip(run(x, length), expected):
            np.testing.assert_allclose(actual @ [1, 1j][: actual.shape[2]], desired, atol=1e-5)


if __name__ == "__main__":
    tvm.testing.main()
