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
"""Single steps of recurrent cells, for any batch."""

import pytest

pytest.importorskip("torch")

from torch import nn

import tvm.testing
from tvm.relax.frontend.torch.testing import check, noise


@pytest.mark.parametrize("importer, kind", [("export", nn.LSTMCell), ("fx", nn.GRUCell)])
def test_a_cell(importer, kind):
    check(importer, kind(3, 4), [noise(2, 3)], [noise(1, 3)])


if __name__ == "__main__":
    tvm.testing.main()
