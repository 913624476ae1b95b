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
"""The names of operators, and writing back through any view."""

import operator

import pytest

pytest.importorskip("torch")

import torch
from torch.nn import functional as F

import tvm.testing
from tvm import relax
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp
from tvm.relax.frontend.torch.handles import Handle
from tvm.relax.frontend.torch.registry import Operator, functional_form, name_of
from tvm.relax.frontend.torch.views import call_view

aten = torch.ops.aten


def test_spellings_share_a_name():
    assert set(map(name_of, [aten.add.Tensor, aten.add, torch.add, operator.add, "add"])) == {"add"}


def test_lookalikes_do_not():
    def relu(x):
        return x

    assert "relu" not in map(name_of, [relu, F.relu, torch.nn.ReLU()])


def test_in_place_forms():
    assert functional_form(aten.clamp_.default) is aten.clamp
    assert functional_form(operator.iadd) == functional_form("add_") == "add"
    assert functional_form(operator.and_) is None


def test_a_write_to_a_view_that_has_no_inverse():
    first_rows = Operator(lambda bb, x: relax.op.strided_slice(x, [0], [0], [2]), view=True)

    def body(bb, x):
        source = Handle(bb, x)
        view = call_view(bb, first_rows, "slice", source, (), {})
        view.write(bb.emit(relax.op.negative(view.read())))
        return source.read()

    expected = ramp(3, 4)
    expected[:2] *= -1
    assert_same(build(body, [3, "n"])(ramp(3, 4)), expected)


if __name__ == "__main__":
    tvm.testing.main()
