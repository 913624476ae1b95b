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
"""Operators on matrices, against TensorFlow."""

import numpy as np
import pytest

tf = pytest.importorskip("tensorflow")

from tvm.relax.frontend.tensorflow.testing import Random, check

MATRICES = Random(["n", "m", "k"])


def test_bands():
    def function(x, width):
        return [tf.linalg.band_part(x, *band) for band in [(-1, 0), (1, width), (width - 3, 0)]]

    check(function, MATRICES, np.int32(2))


@pytest.mark.parametrize("align", ["RIGHT_LEFT", "LEFT_RIGHT"])
def test_diagonals(align):
    def function(x, run_time_range):
        results = []
        for k in (-3, run_time_range):
            part = tf.linalg.diag_part(x, k=k, padding_value=9, align=align)
            results += [part, tf.linalg.set_diag(x, -part, k=k, align=align)]
            results += [tf.linalg.diag(part, k=k, padding_value=7, align=align)]
        return results, tf.linalg.tensor_diag_part(tf.linalg.tensor_diag(x[0]))

    check(function, MATRICES, np.int32([-4, 2]))


def test_einsum():
    def function(x):
        return tf.einsum("bij,bkj->bki", x, x), tf.einsum("...i,j->j...", x, x[0, 0])

    check(function, MATRICES)


@pytest.mark.parametrize("adjoint", [False, True])
def test_linear_systems(adjoint):
    def function(a, b):
        solutions = (
            tf.linalg.solve(a, b, adjoint),
            tf.linalg.triangular_solve(a[0], b, True, adjoint),
        )
        return tf.linalg.det(a), tf.linalg.inv(a, adjoint), solutions

    check(function, Random(["n", "m", "m"], "float64"), Random(["n", "m", "k"], "float64"))
