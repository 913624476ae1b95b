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
"""The block builder of the PyTorch importers."""

from typing import Any

import tvm_ffi

import tvm
from tvm import tirx

from .. import lowering
from ..lowering import Condition, Int, Scalar, scalars

# Stands for a size that has no example: it is large, and most models can divide it as they wish.
_TYPICAL_SIZE = 2**6 * 3**2 * 5 * 7


class Builder(lowering.Builder):
    """A builder that knows an example of each size.

    The rank of a PyTorch result, or the number of results, may depend on a size. In Relax both are
    fixed, so the import follows the example and checks that each run agrees with it.
    """

    def __init__(self) -> None:
        super().__init__()
        self.examples: dict[tirx.Var, int] = {}

    def example(self, value: Scalar, scale: int = 1) -> Any:
        """The number that a scalar is for the example. ``scale`` grows the sizes that have none."""
        if scalars.is_static(value):
            return value

        def substitute(var: tirx.Var) -> tirx.Expr:
            return scalars.to_expr(self.examples.get(var, _TYPICAL_SIZE * scale))

        return scalars.simplify(
            tvm_ffi.structural_map(value, (tvm.ir.Var, substitute), order="post")
        )

    def decide(self, condition: Condition, message: str) -> bool:
        """Whether a condition holds for the example. A run in which that differs is an error."""
        for outcome, fact in ((True, condition), (False, scalars.negate(condition))):
            if self.proves(fact):
                return outcome
        outcome = bool(self.example(condition))
        self.require(condition if outcome else scalars.negate(condition), message)
        return outcome

    def named_size(self, value: Int) -> Int:
        size = super().named_size(value)
        if isinstance(size, tvm.ir.Var) and not scalars.same(size, value):
            self.examples.setdefault(size, self.example(value))
        return size
