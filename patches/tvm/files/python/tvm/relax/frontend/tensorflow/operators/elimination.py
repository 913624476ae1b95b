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
"""Determinants, inverses and linear systems."""

from __future__ import annotations

from tvm.relax import Expr

from ...lowering import Builder, dims
from ...lowering.broadcasting import broadcast_shapes, broadcast_to
from ...lowering.elimination import determinant, inverse, solve
from ...lowering.reshaping import moved_axis
from ...lowering.triangles import triangle
from ..registry import operator

operator("MatrixDeterminant")(determinant)


@operator("MatrixInverse")
def _inverse(bb: Builder, x: Expr, *, adjoint: bool) -> Expr:
    return inverse(bb, moved_axis(bb, x, -1, -2) if adjoint else x)


@operator("MatrixSolve")
def _solve(bb: Builder, a: Expr, b: Expr, *, adjoint: bool) -> Expr:
    return solve(bb, moved_axis(bb, a, -1, -2) if adjoint else a, b)


@operator("MatrixTriangularSolve")
def _triangular_solve(bb: Builder, a: Expr, b: Expr, *, lower: bool, adjoint: bool) -> Expr:
    batch = broadcast_shapes(bb, dims(bb, a)[:-2], dims(bb, b)[:-2])
    a, b = (broadcast_to(bb, x, batch + dims(bb, x)[-2:]) for x in (a, b))
    return _solve(bb, triangle(bb, a, upper=not lower), b, adjoint=adjoint)
