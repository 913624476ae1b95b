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
"""Small helpers for arithmetic in a tensor's own element type."""

import ml_dtypes
import numpy as np

from tvm import relax

from .builder import Builder
from .values import cast, const, dtype_of


def type_limits(dtype: str) -> tuple[float, float]:
    """The least and the greatest value of a type."""
    return (-np.inf, np.inf) if "float" in dtype else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def finite_limits(dtype: str) -> tuple[float, float]:
    """The least and the greatest finite value of a type."""
    limits = ml_dtypes.finfo(dtype) if "float" in dtype else ml_dtypes.iinfo(dtype)
    return limits.min, limits.max


def like(x: relax.Expr, value: float) -> relax.Expr:
    """A scalar of the type of `x`."""
    return const(value, dtype_of(x))


def is_float(x: relax.Expr) -> bool:
    """Whether the tensor is of a floating-point type."""
    return "float" in dtype_of(x)


def widened(bb: Builder, x: relax.Expr) -> relax.Expr:
    """The tensor in float32 if it has 16-bit floats, which are too coarse to compute in."""
    return cast(bb, x, "float32") if dtype_of(x).endswith("float16") else x
