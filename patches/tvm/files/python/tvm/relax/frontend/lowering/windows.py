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
"""Convolution and pooling over axes whose sizes may be known only at run time."""

from collections.abc import Sequence
from typing import NamedTuple

from tvm import relax

from . import scalars
from .builder import Builder
from .creation import full
from .numeric import type_limits
from .padding import Pads, pad
from .scalars import Int
from .slicing import Window, take_windows
from .values import as_tensor, conform, dims, dtype_of

Padding = str | Pads
"""A ``(before, after)`` for each spatial axis, or "valid", "same" or "same_lower".

"same" puts an odd element of padding after the data, and "same_lower" before it.
"""


class Axis(NamedTuple):
    """One spatial axis: where it is, its size, the window's reach and the padding."""

    position: int
    size: Int
    reach: Int
    stride: int
    before: Int
    after: Int
    most: tuple[int, int] | None = None
    """Constant bounds for amounts of padding that depend on the size."""

    @property
    def slack(self) -> Int:
        """How far the window can move."""
        return scalars.simplify(self.size + self.before + self.after - self.reach)


def same_padding(size: Int, reach: Int, stride: int, lower: bool = False) -> tuple[Int, Int]:
    """The padding that gives ``ceil(size / stride)`` windows."""

    def split(last: Int) -> tuple[Int, Int]:
        total = scalars.maximum(reach - 1 - last, 0)
        before = scalars.floordiv(total + int(lower), 2)
        return before, scalars.simplify(total - before)

    last = scalars.floormod(size + (stride - 1), stride)
    if scalars.is_static(last):
        return split(last)
    # Padding that no window reaches does no harm. With the most there can be, the total is a
    # constant, and often both amounts are.
    (most, _), (least, _) = split(0), split(stride - 1)
    before = most if scalars.same(most, least) else split(last)[0]
    return before, scalars.simplify(reach - 1 - before)


def spatial_axes(
    shape: list[Int],
    layout: str,
    kernel: Sequence[Int],
    strides: Sequence[int],
    dilations: Sequence[int],
    padding: Padding,
) -> list[Axis]:
    """How a window moves along each spatial axis of a shape."""
    positions = [position for position, name in enumerate(layout) if name not in "NC"]
    lengths = {len(positions), len(kernel), len(strides), len(dilations)}
    if len(shape) != len(layout) or len(lengths) != 1 or not 1 <= len(positions) <= 3:
        raise ValueError(f"cannot slide a window of {list(kernel)} over a {layout} tensor {shape}")
    if min(*strides, *dilations) < 1:
        raise ValueError("strides and dilations must be positive")
    axes = []
    for index, position in enumerate(positions):
        size, stride = shape[position], strides[index]
        reach = scalars.simplify((kernel[index] - 1) * dilations[index] + 1)
        pair: Sequence[Int]
        most = None
        if isinstance(padding, str):
            lower = {"valid": None, "same": False, "same_lower": True}[padding]
            pair = (0, 0) if lower is None else same_padding(size, reach, stride, lower)
            if lower is not None and scalars.is_static(reach) and not scalars.is_static(*pair):
                first, last = (same_padding(n, reach, stride, lower)[0] for n in (1, stride))
                most = int(first), int(reach - 1 - last)
        else:
            pair = padding[index]
        before, after = map(scalars.simplify, pair)
        axes.append(Axis(position, size, reach, stride, before, after, most))
    return axes


def require_room(bb: Builder, axes: list[Axis]) -> None:
    """Zero windows are fine; fewer are not."""
    fits = scalars.all_of(*(axis.slack + axis.stride >= 0 for axis in axes))
    bb.require(fits, "the window is larger than the padded input")


def _is_plain(axes: list[Axis]) -> bool:
    """Whether the padding can be an attribute of the Relax operator."""
    amounts = _amounts(axes)
    return scalars.is_static(*amounts) and min(amounts) >= 0


def _amounts(axes: list[Axis]) -> list[Int]:
    return [axis.before for axis in axes] + [axis.after for axis in axes]


def padded(bb: Builder, x: relax.Expr, axes: list[Axis], value: float = 0) -> relax.Expr:
    """Constant padding and a slice, unlike run-time padding, are operators that a backend sees."""
    pads, kept = [(0, 0)] * (len(axes) + 2), {}
    for axis in axes:
        pads[axis.position] = (axis.before, axis.after)
        if axis.most and not scalars.is_static(axis.before):
            pads[axis.position] = axis.most
            size = scalars.simplify(axis.size + axis.before + axis.after)
            kept[axis.position] = Window(scalars.simplify(axis.most[0] - axis.before), size)
    return take_windows(bb, pad(bb, x, pads, value=value), kept)


def default_layout(spatial: int, channels_last: bool = False) -> str:
    """The name of a data layout with 1 to 3 spatial axes, such as "NCHW" or "NHWC"."""
    names = "DHW"[-spatial:]
    return f"N{names}C" if channels_last else f"NC{names}"


def conv(
    bb: Builder,
    x: relax.Expr,
    weight: relax.Expr,
    *,
    strides: Sequence[int] | None = None,
    dilations: Sequence[int] | None = None,
    padding: Padding = "valid",
    groups: int = 1,
    data_layout: str | None = None,
    kernel_layout: str | None = None,
    out_dtype: str | None = None,
) -> relax.Expr:
    """A convolution over 1 to 3 axes. The layouts are Relax's, by default "NCHW" and "OIHW"."""
    x, weight = as_tensor(bb, x), as_tensor(bb, weight)
    shape, weight_shape = dims(bb, x), dims(bb, weight)
    spatial = len(weight_shape) - 2
    data_layout = data_layout or default_layout(spatial)
    kernel_layout = kernel_layout or "OI" + "DHW"[-spatial:]
    strides, dilations = list(strides or [1] * spatial), list(dilations or [1] * spatial)
    kernel = [size for size, name in zip(weight_shape, kernel_layout) if name not in "OI"]
    axes = spatial_axes(shape, data_layout, kernel, strides, dilations, padding)
    shape[data_layout.index("C")] = scalars.simplify(
        weight_shape[kernel_layout.index("I")] * groups
    )
    x = conform(bb, x, shape, "the input's channels do not fit the weights")
    require_room(bb, axes)
    amounts = _amounts(axes)
    if not _is_plain(axes):
        x, amounts = padded(bb, x, axes), [0] * len(amounts)
    op = getattr(relax.op.nn, f"conv{spatial}d")
    layouts = data_layout, kernel_layout
    return bb.emit(op(x, weight, strides, amounts, dilations, groups, *layouts, None, out_dtype))


def pool(
    bb: Builder,
    x: relax.Expr,
    kind: str,
    kernel: Sequence[int],
    *,
    strides: Sequence[int] | None = None,
    dilations: Sequence[int] | None = None,
    padding: Padding = "valid",
    ceil_mode: bool = False,
    count_include_pad: bool = False,
    layout: str | None = None,
) -> relax.Expr:
    """Pooling over 1 to 3 axes; ``kind`` is "max" or "avg".

    With ``ceil_mode`` there is a last, partial window, unless it would start in the padding.
    """
    x = as_tensor(bb, x)
    shape, dtype, spatial = dims(bb, x), dtype_of(x), len(kernel)
    layout = layout or default_layout(spatial)
    strides, dilations = list(strides or [1] * spatial), list(dilations or [1] * spatial)
    given = spatial_axes(shape, layout, kernel, strides, dilations, padding)
    ceil_mode = ceil_mode and padding not in ("same", "same_lower")
    axes = [_reach_partial_window(axis) for axis in given] if ceil_mode else given
    require_room(bb, axes)

    def slide(data: relax.Expr, amounts: list[Int], ceil: bool = False) -> relax.Expr:
        op = getattr(relax.op.nn, f"{kind}_pool{spatial}d")
        return bb.emit(
            op(data, list(kernel), strides, amounts, dilations, ceil, count_include_pad, layout)
        )

    is_counted = all(scalars.is_static(axis.slack) and axis.slack >= 0 for axis in given)
    if _is_plain(given) and (is_counted or not ceil_mode):
        return slide(x, _amounts(given), ceil_mode)
    unpadded = [0] * (2 * spatial)
    if kind == "max":
        return slide(padded(bb, x, axes, type_limits(dtype)[0]), unpadded)
    # The mean over a padded mask of ones is the share of each window that counts.
    counted = [1] * len(shape)
    for axis in given:
        counted[axis.position] = axis.size + (axis.before + axis.after if count_include_pad else 0)
    beyond = [a._replace(before=0, after=a.after - g.after) for a, g in zip(axes, given)]
    mask = padded(bb, full(bb, counted, 1, dtype), beyond if count_include_pad else axes)
    total, share = slide(padded(bb, x, axes), unpadded), slide(mask, unpadded)
    sizes = {axis.position: Window(0, dims(bb, total)[axis.position]) for axis in axes}
    return bb.emit(relax.op.divide(total, take_windows(bb, share, sizes)))


def _reach_partial_window(axis: Axis) -> Axis:
    """The axis with as much padding after it as ``ceil_mode`` needs."""
    last = scalars.floordiv(axis.slack + (axis.stride - 1), axis.stride)
    last = scalars.select(last * axis.stride >= axis.size + axis.before, last - 1, last)
    needed = last * axis.stride + axis.reach - axis.size - axis.before
    return axis._replace(after=scalars.simplify(needed))
