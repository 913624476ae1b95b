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
"""``nn.LSTMCell``, ``nn.GRUCell`` and ``nn.RNNCell``, which take one step."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ...lowering import conform, dims
from ...lowering.recurrent import split_gates
from ..builder import Builder
from ..handles import leaves
from ..operands import Tensor, is_tensor
from ..registry import converts
from .recurrent import CELLS


def _one_step(
    make_cell: Callable[..., Any],
    gate_count: int,
    bb: Builder,
    input: Tensor,
    hx: Tensor | Sequence[Tensor],
    w_ih: Tensor,
    w_hh: Tensor,
    b_ih: Tensor | None = None,
    b_hh: Tensor | None = None,
) -> Any:
    cell = make_cell(*split_gates(bb, w_ih, w_hh, b_ih, b_hh, gate_count))
    shape = [dims(bb, input)[0], cell.widths(bb)[0]]
    state = [conform(bb, x, shape, "the state does not fit the cell") for x in leaves(hx)]
    following = cell.step(bb, input, state)
    return following[0] if is_tensor(hx) else tuple(following)


for _name, _kind in CELLS.items():
    converts(f"{_name}_cell")(functools.partial(_one_step, *_kind))
