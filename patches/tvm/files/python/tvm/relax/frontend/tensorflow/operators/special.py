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
"""Elementwise functions that Relax has no operator for."""

from __future__ import annotations

from tvm.relax import Expr, op

from ...lowering import Builder
from ...lowering.broadcasting import broadcast
from ...lowering.numeric import like
from ...lowering.special import erfc, expm1, log1p
from ..registry import operator

operator("Erfc")(erfc)
operator("Expm1")(expm1)
operator("Log1p")(log1p)


@operator("Xlog1py")
def _xlog1py(bb: Builder, x: Expr, y: Expr) -> Expr:
    x, y = broadcast(bb, x, y)
    return op.where(op.equal(x, like(x, 0)), like(x, 0), op.multiply(x, log1p(bb, y)))
