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
"""The loop compiler's view of operators that only move elements."""

import numpy as np
import pytest

import tvm.testing
from tvm import relax
from tvm.relax import op
from tvm.relax.backend.cpu_generic.loops.views import source_of
from tvm.relax.frontend.lowering import scalars

X = np.arange(24).reshape(2, 3, 4)
VIEWS = [
    (lambda x: op.permute_dims(x, [2, 0, 1]), X.transpose(2, 0, 1)),
    (lambda x: op.reshape(x, [2, 1, 6, 2]), X.reshape(2, 1, 6, 2)),
    (lambda x: op.broadcast_to(x, [2, 2, 3, 4]), np.stack([X, X])),
    (lambda x: op.flip(x, -2), X[:, ::-1]),
    (lambda x: op.take(x, relax.const([2]), 1), X[:, [2]]),
    (lambda x: op.strided_slice(x, [1, 2], [-2, 9], [9, 0], [1, -2]), X[:, -2:, 9:0:-2]),
]


def normalized(operator):
    return relax.BlockBuilder().normalize(
        operator(relax.Var("x", relax.TensorType(X.shape, "int64")))
    )


@pytest.mark.parametrize("operator, expected", VIEWS)
def test_each_element_is_found(operator, expected):
    call = normalized(operator)
    for index, value in np.ndenumerate(expected):
        _, source = source_of(tvm.IRModule(), call, index)
        assert X[tuple(map(scalars.simplify, source))] == value


def test_arithmetic_is_no_view():
    assert source_of(tvm.IRModule(), normalized(op.negative), [0, 0, 0]) is None


if __name__ == "__main__":
    tvm.testing.main()
