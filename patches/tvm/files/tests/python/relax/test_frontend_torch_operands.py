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
"""PyTorch's type promotion, and writes through views."""

import itertools

import pytest

pytest.importorskip("torch")

import torch

import tvm.testing
from tvm import relax, tirx
from tvm.relax.frontend.lowering import constant
from tvm.relax.frontend.torch.builder import Builder
from tvm.relax.frontend.torch.handles import Handle, View
from tvm.relax.frontend.torch.operands import constant_tensor, dtype_name, result_type

TYPES = [torch.bool, torch.uint8, torch.int32, torch.float16, torch.bfloat16, torch.float64]
OPERANDS = [True, 1, 1.5, *(torch.ones(shape, dtype=t) for t in TYPES for shape in ((), (2,)))]


def test_result_type():
    for pair in itertools.product(OPERANDS, repeat=2):
        ours = [constant_tensor(x) if isinstance(x, torch.Tensor) else x for x in pair]
        assert result_type(*ours) == dtype_name(torch.result_type(*pair)), pair


def test_complex_types_are_refused():
    with pytest.raises(ValueError, match="complex64 is not supported"):
        dtype_name(torch.complex64)


def test_a_decision_follows_the_example_and_then_holds():
    bb, size = Builder(), tirx.Var("n", "int64")
    bb.examples[size] = 3
    with bb.function("main", [relax.Var("x", relax.TensorType([size], "float32"))]):
        assert not bb.decide(size > 5, "too long")
        assert bb.proves(size <= 5)
        bb.emit_func_output(relax.const(0))


@pytest.mark.parametrize("may_copy", [False, True])
def test_a_write_reaches_the_source_unless_pytorch_copies(may_copy):
    bb = Builder()
    old, new = (constant_tensor(torch.tensor([value])) for value in (1, 2))
    source = Handle(bb, old)
    view = View(source, lambda x: x, lambda _, changed: changed, torch.clone, may_copy)
    first, second = Handle(bb, old, view), Handle(bb, old, view)
    first.write(new)
    values = [constant(bb, handle.read()).item() for handle in (first, source, second)]
    assert values == ([2, 1, 1] if may_copy else [2, 2, 2])


if __name__ == "__main__":
    tvm.testing.main()
