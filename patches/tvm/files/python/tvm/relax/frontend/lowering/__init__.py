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
"""Lowering that the importers share, for sizes that are known only at run time.

This package imports no framework. Its values are plain Relax tensors of known rank. An
:data:`Int` is a constant or an expression over symbolic variables, and :func:`ints` is the one
way from a tensor to such integers. Each family of operators is a module of this package,
imported by name. Given static shapes, an operator emits the plain Relax operator.
"""

from .builder import Builder
from .scalars import Condition, Int, Scalar
from .values import (
    as_tensor,
    axis_index,
    cast,
    conform,
    const,
    constant,
    dims,
    dtype_of,
    fold,
    from_scalars,
    integer,
    ints,
    known_scalars,
    rank,
    require_all,
    shape_tensor,
)

__all__ = [
    "Builder",
    "Condition",
    "Int",
    "Scalar",
    "as_tensor",
    "axis_index",
    "cast",
    "conform",
    "const",
    "constant",
    "dims",
    "dtype_of",
    "fold",
    "from_scalars",
    "integer",
    "ints",
    "known_scalars",
    "rank",
    "require_all",
    "shape_tensor",
]
