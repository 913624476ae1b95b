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
"""Padding and cropping by amounts that may be known only at run time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tvm import relax, te, tirx

from . import scalars
from .builder import Builder
from .creation import scalar_tensor
from .scalars import Int
from .slicing import Window, take_windows
from .values import as_tensor, constant, dims, dtype_of

Pads = Sequence[Sequence[Int]]

_RELAX_MODES = {
    "constant": "constant",
    "reflect": "reflect",
    "edge": "replicate",
    "wrap": "circular",
}


def pad(
    bb: Builder, x: relax.Expr, pads: Pads, mode: str = "constant", value: Any = 0
) -> relax.Expr:
    """Pad each axis by its ``(before, after)``. A negative amount crops, before any padding.

    ``mode`` is "constant", "reflect", "symmetric", "edge" or "wrap", as in NumPy. ``value`` is a
    scalar or a tensor of one element.
    """
    x = as_tensor(bb, x)
    shape = dims(bb, x)
    if mode not in (*_RELAX_MODES, "symmetric"):
        raise ValueError(f"unknown padding mode {mode!r}")
    if len(pads) != len(shape):
        raise ValueError(f"cannot pad a tensor of rank {len(shape)} on {len(pads)} axes")
    pads = [[scalars.simplify(amount) for amount in pair] for pair in pads]
    if all(scalars.same(amount, 0) for pair in pads for amount in pair):
        return x
    sizes = [scalars.simplify(size + sum(pair)) for size, pair in zip(shape, pads)]
    bb.require(scalars.all_of(*(size >= 0 for size in sizes)), "a crop is larger than its axis")
    if mode != "constant":
        x, pads = _crop_first(bb, x, pads)
        shape = dims(bb, x)
        has_source = [
            scalars.any_of(size > 0, scalars.equal(sum(pair), 0)) for size, pair in zip(shape, pads)
        ]
        bb.require(scalars.all_of(*has_source), f"cannot pad an empty axis in mode {mode!r}")

    fill = scalar_tensor(bb, value, dtype_of(x))
    amounts = [amount for pair in pads for amount in pair]
    if mode in _RELAX_MODES and scalars.is_static(*amounts) and min(amounts) >= 0:
        number = _as_double(constant(bb, fill))
        once = all(bb.proves(size > max(pair)) for size, pair in zip(shape, pads) if any(pair))
        if number is not None and (mode in ("constant", "edge") or once):
            return bb.emit(relax.op.nn.pad(x, amounts, _RELAX_MODES[mode], number))
    sizes = [bb.size(size) for size in sizes]
    return bb.emit_te(_pad, x, fill, pads, sizes, mode, primfunc_name_hint="pad")


def _as_double(value: np.ndarray | None) -> float | None:
    """The value as Relax stores a pad value, if that is exact."""
    if value is None or value.dtype.kind not in "fiu":
        return None
    return float(value) if value.dtype.kind == "f" or abs(value.item()) < 2**53 else None


def _crop_first(bb: Builder, x: relax.Expr, pads: Pads) -> tuple[relax.Expr, Pads]:
    crops = [[0 if bb.proves(n >= 0) else scalars.maximum(-n, 0) for n in pair] for pair in pads]
    kept = [scalars.simplify(size - sum(pair)) for size, pair in zip(dims(bb, x), crops)]
    bb.require(scalars.all_of(*(size >= 0 for size in kept)), "a crop is larger than its axis")
    windows = {axis: Window(crops[axis][0], size) for axis, size in enumerate(kept)}
    rest = [[scalars.simplify(n + c) for n, c in zip(*pairs)] for pairs in zip(pads, crops)]
    return take_windows(bb, x, windows), rest


def source_position(position: tirx.Expr, size: tirx.Expr, mode: str) -> tirx.Expr:
    """Where a position that may be outside its axis takes its value from."""
    if mode == "edge":
        return tirx.max(tirx.min(position, size - 1), 0)
    if mode == "wrap":
        return position % tirx.max(size, 1)
    repeats_edge = int(mode == "symmetric")
    period = tirx.max(2 * (size - 1 + repeats_edge), 1)
    return tirx.min(position % period, period - repeats_edge - position % period)


def _pad(x: te.Tensor, fill: te.Tensor, pads: Pads, sizes: list[Int], mode: str) -> te.Tensor:
    padded = [axis for axis, pair in enumerate(pads) if not all(scalars.same(n, 0) for n in pair)]

    def element(*index: Int) -> tirx.Expr:
        source = [i - before for i, (before, _) in zip(index, pads)]

        def is_inside(axis: int) -> tirx.Expr:
            return tirx.all(source[axis] >= 0, source[axis] < x.shape[axis])

        if mode == "constant":
            inside = [is_inside(axis) for axis in padded]
            return (
                tirx.if_then_else(tirx.all(*inside), x(*source), fill()) if inside else x(*source)
            )
        for axis in padded:
            outer = source_position(source[axis], x.shape[axis], mode)
            source[axis] = tirx.if_then_else(is_inside(axis), source[axis], outer)
        return x(*source)

    return te.compute(sizes, element, name="pad")
