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
"""What the tests of matrix products and convolutions share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import tvm
from tvm.relax.frontend.lowering.testing import Signature, trace

from .graph import operator_name
from .pipeline import kernel_passes
from .testing import build

HOST = tvm.target.Target.from_device("cpu")
PLAIN = tvm.target.Target("llvm")


class Compiled:
    """``body(bb, *inputs)``, compiled for some signatures, as a function of arrays."""

    def __init__(
        self, body: Callable[..., Any], *signatures: Signature, target: tvm.target.Target = HOST
    ) -> None:
        self._mod, self._target = trace(body, *signatures), target
        self._run = build(body, *signatures, target=target)

    def __call__(self, *arrays: np.ndarray) -> np.ndarray:
        return self._run(*arrays)

    def steps(self) -> list[str]:
        """Return the names of the kernels, without their numbers, and of the other operators."""
        mod = tvm.transform.Sequential(kernel_passes(self._target))(self._mod)
        calls = [binding.value for block in mod["main"].body.blocks for binding in block.bindings]
        return [
            call.args[0].name_hint.rstrip("0123456789") if name == "call_tir" else name
            for call in calls
            if (name := operator_name(call))
        ]


def assert_close(actual: np.ndarray, desired: np.ndarray, atol: float = 2e-4) -> None:
    """Assert one shape, NaN and infinity in the same places, and nearly the same values."""
    assert actual.shape == desired.shape
    np.testing.assert_allclose(actual, desired, rtol=1e-3, atol=atol)


def convolve(
    x: np.ndarray,
    weight: np.ndarray,
    strides: Sequence[int] = (1, 1, 1),
    padding: Sequence[int] = (),
    dilation: Sequence[int] = (1, 1, 1),
    groups: int = 1,
) -> np.ndarray:
    """Return a channels-last convolution, tap by tap in float64. The arguments are Relax's."""
    *taps, inputs, outputs = weight.shape
    pairs = np.array(padding or [0] * 2 * len(taps)).reshape(2, -1).T
    x = np.pad(x.astype("float64"), [(0, 0), *pairs, (0, 0)])
    axes = zip(x.shape[1:], taps, strides, dilation)
    sizes = [(size - (count - 1) * gap - 1) // step + 1 for size, count, step, gap in axes]
    total = np.zeros((len(x), *sizes, groups, outputs // groups))
    for tap in np.ndindex(*taps):
        window = zip(tap, dilation, sizes, strides)
        part = x[(slice(None), *(slice(t * d, t * d + n * s, s) for t, d, n, s in window))]
        part = part.reshape(*total.shape[:-1], inputs)
        with np.errstate(invalid="ignore"):
            total += np.einsum("...gi,igo->...go", part, weight[tap].reshape(inputs, groups, -1))
    return total.reshape(len(x), *sizes, outputs)
