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
"""Division that rounds down, and its remainder, as Python and PyTorch define them."""

from tvm import relax

from ..lowering import dtype_of
from ..lowering.broadcasting import broadcast, elementwise
from ..lowering.numeric import like
from .builder import Builder
from .operands import Tensor


def _truncated(bb: Builder, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """The exact remainder with the sign of ``a``, and where it differs in sign from ``b``."""
    rest, zero = bb.emit(relax.op.mod(a, b)), like(a, 0)
    differs = relax.op.logical_xor(relax.op.less(rest, zero), relax.op.less(b, zero))
    return rest, relax.op.logical_and(differs, relax.op.not_equal(rest, zero))


def remainder(bb: Builder, a: Tensor, b: Tensor) -> Tensor:
    """``a % b``. For floats, Relax would start from a rounded quotient: 1 % 0.1 is not 0."""
    if "float" not in dtype_of(a):
        return elementwise(bb, relax.op.floor_mod, a, b)
    a, b = broadcast(bb, a, b)
    rest, differs = _truncated(bb, a, b)
    return bb.emit(relax.op.where(differs, relax.op.add(rest, b), rest))


def floor_divide(bb: Builder, a: Tensor, b: Tensor) -> Tensor:
    """``a // b``, which goes with :func:`remainder`."""
    if "float" not in dtype_of(a):
        return elementwise(bb, relax.op.floor_divide, a, b)
    a, b = broadcast(bb, a, b)
    rest, differs = _truncated(bb, a, b)
    quotient = relax.op.round(relax.op.divide(relax.op.subtract(a, rest), b))
    lowered = relax.op.subtract(quotient, relax.op.astype(differs, dtype_of(a)))
    return bb.emit(relax.op.where(relax.op.equal(b, like(b, 0)), relax.op.divide(a, b), lowered))
