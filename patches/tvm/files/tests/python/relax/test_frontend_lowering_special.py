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
"""Functions whose plain formulas lose their precision."""

import math

import numpy as np
import pytest

import tvm.testing
from tvm.relax.frontend.lowering import special
from tvm.relax.frontend.lowering.testing import build


@pytest.mark.parametrize("name", ["erfc", "expm1", "log1p"])
def test_relative_error(name):
    x = np.float32([-0.9, -0.2, -1e-9, 0, 1e-20, 1e-5, 0.24, 0.26, 1, 4, 8])
    expected = [getattr(math, name)(value) for value in x]
    np.testing.assert_allclose(build(getattr(special, name), ["n"])(x), expected, rtol=2e-5)


if __name__ == "__main__":
    tvm.testing.main()
