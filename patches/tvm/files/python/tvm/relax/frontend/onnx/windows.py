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
"""The attributes that convolutions and pools share."""

from collections.abc import Sequence

from ..lowering.windows import Padding
from .operands import choice

_AUTO_PADS = {"NOTSET": None, "VALID": "valid", "SAME_UPPER": "same", "SAME_LOWER": "same_lower"}


def window_padding(auto_pad: str, pads: Sequence[int] | None, spatial: int) -> Padding:
    """The lowering's form of the attributes ``auto_pad`` and ``pads``."""
    automatic = choice(_AUTO_PADS, auto_pad or "NOTSET", "auto_pad")
    if automatic or not pads:
        return automatic or [(0, 0)] * spatial
    if len(pads) != 2 * spatial:
        raise ValueError(f"its pads {pads} do not fit {spatial} spatial axes")
    return list(zip(pads[:spatial], pads[spatial:]))
