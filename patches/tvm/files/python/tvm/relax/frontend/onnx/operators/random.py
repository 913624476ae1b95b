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
"""Random numbers. They follow ONNX's distributions, but not the stream of another runtime."""

import functools
import math
import zlib
from collections.abc import Callable, Sequence
from typing import Any

from tvm import relax, te, tirx
from tvm.relax import Expr, op

from ...lowering import Builder, Int, cast, dims, dtype_of, from_scalars
from ...lowering.kernel import Flat, emit_kernel
from ...lowering.numeric import like
from ...lowering.reshaping import regrouped
from ..protos import dtype_name
from ..registry import operator


def _unit_interval(bb: Builder, shape: Sequence[Int], steps: Sequence[Int]) -> Expr:
    """Uniform numbers in [0, 1): a hash of each position, and of a key that is new in each run."""

    def draw_key(salt: Flat, key: Flat) -> None:
        key[0] = tirx.call_extern("int32", "rand").astype("int64") * 2**31 + salt[0]

    # The salt and its opaque copy keep the key from being folded, shared or taken out of a loop.
    salt = from_scalars(bb, [sum(steps, zlib.crc32(bb.get_unique_name("salt").encode()))])
    opaque = bb.emit(relax.call_pure_packed("vm.builtin.copy", salt, ty_args=salt.ty))
    key = emit_kernel(bb, "draw_key", draw_key, [opaque], [1], "int64")
    return regrouped(bb, bb.emit_te(_hashes, key, math.prod(shape)), shape)


def _hashes(key: te.Tensor, count: Int) -> te.Tensor:
    def word(value: int) -> tirx.Expr:
        return tirx.reinterpret("uint64", tirx.const(value - 2**64 * (value >= 2**63), "int64"))

    def element(position: tirx.Expr) -> tirx.Expr:
        # The generator SplitMix64.
        bits = (key(0) + position).astype("uint64") * word(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            bits = (bits ^ (bits >> tirx.const(shift, "uint64"))) * word(factor)
        return (bits >> tirx.const(40, "uint64")).astype("float64") / 2**24

    return te.compute([count], element, name="hashes")


def _uniform(draw: Callable[[], Expr], low: float = 0.0, high: float = 1.0) -> Expr:
    unit = draw()
    return unit * like(unit, high - low) + like(unit, low)


def _normal(draw: Callable[[], Expr], mean: float = 0.0, scale: float = 1.0) -> Expr:
    first, angle = draw(), _uniform(draw, 0, math.tau)
    radius = op.sqrt(op.log(like(first, 1) - first) * like(first, -2))
    return radius * op.cos(angle) * like(first, scale) + like(first, mean)


def _random(
    distribution: Callable[..., Expr],
    bb: Builder,
    template: Expr | None = None,
    *,
    shape: Sequence[int] = (),
    dtype: int | None = None,
    seed: float = 0.0,
    loop_steps: Sequence[Int],
    **parameters: Any,
) -> Expr:
    sizes, default = (
        (shape, "float32") if template is None else (dims(bb, template), dtype_of(template))
    )
    values = distribution(lambda: _unit_interval(bb, sizes, loop_steps), **parameters)
    return cast(bb, values, default if dtype is None else dtype_name(dtype))


operator("RandomUniform", "RandomUniformLike")(functools.partial(_random, _uniform))
operator("RandomNormal", "RandomNormalLike")(functools.partial(_random, _normal))
