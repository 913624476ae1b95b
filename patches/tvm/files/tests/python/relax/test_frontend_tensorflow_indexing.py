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
# ruff: noqa: E402
"""Gathering and scattering, against TensorFlow."""

import numpy as np
import pytest

tf = pytest.importorskip("tensorflow")

from tvm.relax.frontend.tensorflow import from_tensorflow
from tvm.relax.frontend.tensorflow.testing import Random, build, check, trace


def test_gather():
    def function(x, indices):
        return (
            tf.gather(x, indices, axis=-1),
            tf.gather(x, indices, batch_dims=1, axis=2),
            tf.gather_nd(x[0], indices),
            tf.reverse_sequence(x, indices[:, 0], seq_axis=1),
        )

    check(function, Random(["n", "m", "k"]), Random(["n", 2], "int32", 0, 5))


@pytest.mark.parametrize("index", [-1, 3])
def test_an_index_out_of_range_is_an_error(index):
    run = build(from_tensorflow(trace(tf.gather, Random(["n"]), np.int32([0, 0]))))
    with pytest.raises(ValueError, match="GatherV2.*out of range"):
        run(np.zeros(3, "float32"), np.int32([0, index]))
