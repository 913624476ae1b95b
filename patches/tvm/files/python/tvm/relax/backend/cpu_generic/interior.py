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
"""The part of a row in which a padding's conditions hold, and so need no testing."""

from typing import NamedTuple

import tvm_ffi

from tvm import ir, sym, tirx

from .builder import dtype_of, int64

_DIVISIONS = (tirx.Div, tirx.Mod, tirx.FloorDiv, tirx.FloorMod)


class Interior(NamedTuple):
    """A store without its conditions. It is right from all the `starts` up to all the `ends`."""

    store: tirx.Stmt
    starts: list[ir.Expr]
    ends: list[ir.Expr]


def interior_of(store: tirx.Stmt, axis: ir.Var) -> Interior | None:
    """Take out the comparisons that put a bound on an axis, if there are any."""
    starts: list[ir.Expr] = []
    ends: list[ir.Expr] = []
    outer = set(tirx.analysis.undefined_vars(store))

    def assume(test: ir.Expr) -> ir.Expr:
        if dtype_of(test.a) not in ("int32", "int64"):
            return test
        small, large = (test.a, test.b) if isinstance(test, tirx.LT | tirx.LE) else (test.b, test.a)
        room = large - small - int(isinstance(test, tirx.LT | tirx.GT))
        if not _is_safe(room) or not set(tirx.analysis.undefined_vars(room)) <= outer:
            return test
        slope, *rest = sym.detect_linear_equation(room, [axis]) or [None]
        if not isinstance(slope, tirx.IntImm) or abs(slope.value) != 1:
            return test
        if slope.value > 0:
            starts.append(-int64(rest[0]))
        else:
            ends.append(int64(rest[0]) + 1)
        return tirx.const(True)

    if not isinstance(store, tirx.BufferStore):
        return None
    callbacks = [(comparison, assume) for comparison in (tirx.LT, tirx.LE, tirx.GT, tirx.GE)]
    plain = tvm_ffi.structural_map(store, callbacks)
    return Interior(plain, starts, ends) if starts or ends else None


def _is_safe(value: ir.Expr) -> bool:
    """Whether a value can be computed outside of the conditions that guard it."""
    found: list[ir.Expr] = []
    tvm_ffi.structural_walk(value, [(kind, found.append) for kind in (ir.TensorLoad, *_DIVISIONS)])
    return all(isinstance(x, _DIVISIONS) and isinstance(x.b, tirx.IntImm) for x in found)
