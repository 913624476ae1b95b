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
"""The inputs of an exported program, and the sizes that it rules out."""

import pytest

pytest.importorskip("torch")

import torch
from torch import nn

import tvm.testing
from tvm import relax
from tvm.relax.frontend.torch import from_exported_program
from tvm.relax.frontend.torch.testing import as_module, build, check, compare, load, noise

Dim = torch.export.Dim


def export(function, inputs, dynamic):
    program = torch.export.export(as_module(function, len(inputs)), inputs, dynamic_shapes=dynamic)
    return build(from_exported_program(program))


@pytest.mark.parametrize("size, rule", [(2, ">= 3"), (9, "<= 8")])
def test_a_size_outside_its_range(size, rule):
    run = export(torch.neg, (noise(4),), [{0: Dim("n", min=3, max=8)}])
    compare(run, torch.neg, [noise(3)], [noise(8)])
    with pytest.raises(ValueError, match=rule):
        run(noise(size))


def test_sizes_below_two_are_allowed():
    check("export", torch.neg, [noise(4)], [noise(1)], [noise(0)])


def test_a_size_that_would_take_another_branch():
    run = check("export", lambda x: x if x.shape[0] % 2 else -x, [noise(4)], [noise(6)])
    with pytest.raises(ValueError, match=r"x.size\(\)\[0\] % 2"):
        run(noise(5))


def test_a_derived_dim_without_its_root():
    run = export(torch.neg, (noise(7),), [{0: 2 * Dim("n") + 1}])
    compare(run, torch.neg, [noise(9)])
    with pytest.raises(ValueError, match="was exported for"):
        run(noise(8))


def test_integer_inputs():
    run = export(lambda x, k, fixed: (x, k + fixed), (noise(2), 3, 4), [None, Dim.DYNAMIC, None])
    compare(lambda x: run(x, 7), lambda x: (x, 11), [noise(2)])
    with pytest.raises(ValueError, match="negative"):
        run(noise(2), -1)


def test_parameters_as_inputs():
    layer = nn.Linear(3, 2)
    mod = load("export", layer, [noise(4, 3)], keep_params_as_input=True)
    mod, weights = relax.frontend.detach_params(mod)
    compare(lambda x: build(mod)(x, *weights["main"]), layer, [noise(4, 3)])


if __name__ == "__main__":
    tvm.testing.main()
