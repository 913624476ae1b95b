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
"""What both importers do for every operator."""

import pytest

pytest.importorskip("torch")

import torch
from torch import fx, nn

import tvm.testing
from tvm import relax
from tvm.relax.frontend.torch import from_fx
from tvm.relax.frontend.torch.testing import IMPORTERS, as_module, check, load, noise


@torch.library.custom_op("tvm_test::twice", mutates_args=())
def twice(x: torch.Tensor) -> torch.Tensor:
    return x * 2


twice.register_fake(torch.empty_like)


def unsupported(x):
    return torch.ops.tvm_test.twice.default(x), torch.ops.aten._standard_gamma.default(x)


@pytest.mark.parametrize("importer", IMPORTERS)
def test_unsupported_operators_are_listed_together(importer):
    with pytest.raises(ValueError, match=r"(?s)tvm_test.twice.* at node.*_standard_gamma"):
        load(importer, unsupported, [noise(3)])


def test_an_error_shows_the_users_line():
    class Model(nn.Module):
        def forward(self, x):
            return torch.ops.tvm_test.twice(x)

    with pytest.raises(ValueError, match=r"test_frontend_torch_translator.py:\d+: return torch"):
        load("export", Model(), [noise(3)])


@pytest.mark.parametrize("importer", IMPORTERS)
def test_an_operator_that_nothing_needs_is_skipped(importer):
    check(importer, lambda x: (unsupported(x), x)[1], [noise(3)], [noise(4)])


@pytest.mark.parametrize("importer", IMPORTERS)
def test_a_custom_converter_gets_the_node_and_the_importer(importer):
    def double(node, self):
        (x,) = self.retrieve_args(node)
        return self.block_builder.emit(relax.op.add(x, self.env[node.args[0]]))

    options = {"custom_convert_map": {"twice.default": double}}
    check(importer, torch.ops.tvm_test.twice.default, [noise(3)], **options)


def test_a_missing_input_is_named():
    with pytest.raises(ValueError, match="no entry for the input 'y'"):
        from_fx(fx.symbolic_trace(as_module(torch.add, 2)), [((3,), "float32")])


if __name__ == "__main__":
    tvm.testing.main()
