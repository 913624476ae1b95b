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
"""The clamp family. A bound is a constant, a symbolic number or a tensor."""

from typing import Any

from ...lowering import cast, dtype_of
from ...lowering.clipping import clip
from ..builder import Builder
from ..operands import Float, Tensor, is_tensor, result_type
from ..registry import converts


@converts("clamp", "clip", "clamp_min")
def _clamp(bb: Builder, input: Tensor, min: Any = None, max: Any = None) -> Tensor:
    given = [bound for bound in (min, max) if bound is not None]
    if not given:
        raise ValueError("at least one of min and max must be given")
    return _clip(bb, cast(bb, input, result_type(input, *given)), min, max)


@converts("clamp_max")
def _clamp_max(bb: Builder, input: Tensor, max: Any) -> Tensor:
    return _clamp(bb, input, None, max)


@converts("hardtanh")
def _hardtanh(bb: Builder, input: Tensor, min_val: Any = -1.0, max_val: Any = 1.0) -> Tensor:
    """Unlike clamp, this keeps the input's type."""
    return _clip(bb, input, min_val, max_val)


def _clip(bb: Builder, x: Tensor, *bounds: Any) -> Tensor:
    def prepare(bound: Any) -> Any:
        bound = bound.tensor if isinstance(bound, Float) else bound
        if is_tensor(bound):
            return cast(bb, bound, dtype_of(x))
        is_whole = isinstance(bound, bool) or (isinstance(bound, float) and "int" in dtype_of(x))
        return int(bound) if is_whole else bound

    return clip(bb, x, *map(prepare, bounds))
