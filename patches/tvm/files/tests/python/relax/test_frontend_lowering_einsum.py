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
"""Einstein summation, against NumPy."""

import numpy as np
import pytest

from tvm.relax.frontend.lowering.einsum import einsum
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp


@pytest.mark.parametrize(
    "equation, shapes",
    [
        ("bij,bjk->bki", [(2, 3, 4), (1, 4, 5)]),
        ("...ii->...i", [(2, 3, 3)]),
        ("ij,jk,k", [(2, 3), (3, 4), (4,)]),
        ("i,j->", [(2,), (3,)]),
    ],
)
def test_einsum(equation, shapes):
    names = [[f"d{i}{k}" for k in range(len(shape))] for i, shape in enumerate(shapes)]
    arrays = [ramp(*shape) for shape in shapes]
    run = build(lambda bb, *xs: einsum(bb, equation, xs), *names)
    assert_same(run(*arrays), np.asarray(np.einsum(equation, *arrays)))


def test_einsum_refuses_an_equation_that_does_not_fit():
    with pytest.raises(ValueError, match="does not fit"):
        build(lambda bb, x: einsum(bb, "ij->k", [x]), [2, 3])


if __name__ == "__main__":
    pytest.main([__file__])
