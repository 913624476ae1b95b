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
"""Keep channels last from one convolution to the next.

A convolution in another layout gets a `permute_dims` on either side. The one after it then sinks
through the operators that work in any layout, until the next convolution's undoes it.
"""

import math
from collections.abc import Sequence

from tvm import ir, relax

from .. import elementwise
from ..builder import Int, static
from ..contraction import (
    CONVOLUTIONS,
    channels_last,
    emit_like,
    is_channels_last,
    is_supported_convolution,
)
from ..graph import Graph, operator_name, permutation, reshaped, same_shape, same_size, shape_of
from ..permutations import inverse, permuted, relaid, unpermuted
from ..rewriting import Stage, rule

_POOLS = [f"nn.{kind}_pool{n}d" for kind in ("max", "avg", "adaptive_avg") for n in (1, 2, 3)]


@rule(Stage.LAYOUT, *CONVOLUTIONS)
def _convolution(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    if not is_supported_convolution(call) or is_channels_last(call):
        return None
    attrs, (data, kernel) = call.attrs, channels_last(call.ty.ndim)
    x = relaid(graph, call.args[0], attrs.data_layout, data)
    weight = relaid(graph, call.args[1], attrs.kernel_layout, kernel)
    y = emit_like(graph, call, [x, weight], data_layout=data, kernel_layout=kernel, out_layout=data)
    return relaid(graph, y, data, attrs.out_layout)


@rule(Stage.LAYOUT, "permute_dims")
def _permutation(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    _, axes = unpermuted(graph, call.args[0])
    return permuted(graph, call.args[0], permutation(call)) if axes else None


@rule(Stage.LAYOUT, *elementwise.OPERATORS)
def _elementwise(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    if not elementwise.supports(call):
        return None
    operands = elementwise.tensor_operands(call)
    axes = _shared_axes(graph, [x for x in operands if same_shape(shape_of(x), shape_of(var))])
    if not axes:
        return None
    arguments = [
        permuted(graph, x, inverse(axes)) if x in set(operands) and x.ty.ndim else x
        for x in call.args
    ]
    return permuted(graph, emit_like(graph, call, arguments), axes)


@rule(Stage.LAYOUT, "concat")
def _concat(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    if call.attrs.axis is None:
        return None
    parts = graph.fields(call.args[0])
    if not (axes := _shared_axes(graph, parts)):
        return None
    joined = relax.op.concat(
        [permuted(graph, x, inverse(axes)) for x in parts], axes[int(call.attrs.axis)]
    )
    return permuted(graph, graph.emit(joined), axes)


@rule(Stage.LAYOUT, *_POOLS, "image.resize2d")
def _windowed(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    _, axes = unpermuted(graph, call.args[0])
    layout, (wanted, _) = call.attrs.layout, channels_last(call.ty.ndim)
    if not axes or sorted(layout) != sorted(wanted) or axes[layout.index("C")] != max(axes):
        return None
    x = relaid(graph, call.args[0], layout, wanted)
    names = ["layout", "out_layout"] if operator_name(call) in _POOLS else ["layout"]
    y = emit_like(graph, call, [x, *call.args[1:]], **dict.fromkeys(names, wanted))
    return relaid(graph, y, wanted, getattr(call.attrs, names[-1]))


@rule(Stage.LAYOUT, "strided_slice")
def _slice(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    x, axes = unpermuted(graph, call.args[0])
    if not axes:
        return None
    sliced, *bounds = map(graph.fields, call.args[1:])
    inner = [axes[int(axis)] for axis in sliced]
    y = relax.op.strided_slice(x, inner, *bounds, assume_inbound=call.attrs.assume_inbound)
    return permuted(graph, graph.emit(y), axes)


@rule(Stage.LAYOUT, "take")
def _take(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    (x, axes), indices = unpermuted(graph, call.args[0]), call.args[1]
    if not axes or call.attrs.axis is None or not isinstance(indices.ty, relax.TensorType):
        return None
    taken, count = int(call.attrs.axis) % len(axes), indices.ty.ndim
    inner = axes[taken]
    if inner == max(axes):
        return None
    # The axes of the indices stand in the place of the axis that they index.
    others = [axis + (count - 1) * (axis > inner) for axis in axes]
    order = [*others[:taken], *range(inner, inner + count), *others[taken + 1 :]]
    return permuted(graph, emit_like(graph, call, [x, indices], axis=inner), order)


@rule(Stage.LAYOUT, "nn.group_norm", "nn.instance_norm")
def _normalization(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    x, axes = unpermuted(graph, call.args[0])
    if not axes:
        return None
    reduced = sorted(axes[int(axis)] for axis in call.attrs.axes)
    channel = axes[call.attrs.channel_axis]
    y = emit_like(graph, call, [x, *call.args[1:]], channel_axis=channel, axes=reduced)
    return permuted(graph, y, axes)


@rule(Stage.LAYOUT, "nn.softmax", "nn.log_softmax")
def _softmax(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    x, axes = unpermuted(graph, call.args[0])
    if not axes or axes[call.attrs.axis] != max(axes):
        return None
    return permuted(graph, emit_like(graph, call, [x], axis=-1), axes)


@rule(Stage.LAYOUT, "reshape")
def _reshape(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Sink a permutation below a reshape that splits axes, or joins neighbours."""
    x, axes = unpermuted(graph, call.args[0])
    if not axes:
        return None
    shape = shape_of(var)
    groups = _matching_axes(shape_of(call.args[0]), shape)
    if groups is None:
        return None
    groups.sort(key=lambda group: axes[group[0][0]])
    sources = [axes[axis] for before, _ in groups for axis in before]
    if sources != sorted(sources):
        return None
    order = [axis for _, after in groups for axis in after]
    order = [axis for axis in range(len(shape)) if axis not in order] + order
    y = graph.emit(reshaped(x, [shape[axis] for axis in order]))
    return permuted(graph, y, inverse(order))


def _matching_axes(before: list[Int], after: list[Int]) -> list[tuple[list[int], list[int]]] | None:
    """Pair the axes of two shapes, one with one or more. Axes of size 1 are left out."""
    left, right = ([i for i, n in enumerate(shape) if static(n) != 1] for shape in (before, after))
    groups = []
    while left and right:
        counts = [(1, n + 1) for n in range(len(right))] + [(n + 1, 1) for n in range(1, len(left))]
        for i, j in counts:
            sizes = math.prod(before[a] for a in left[:i]), math.prod(after[a] for a in right[:j])
            if same_size(*sizes):
                groups.append((left[:i], right[:j]))
                left, right = left[i:], right[j:]
                break
        else:
            return None
    return None if left or right else groups


@rule(Stage.LAYOUT, "nn.pad")
def _pad(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    x, axes = unpermuted(graph, call.args[0])
    if not axes:
        return None
    amounts = [call.attrs.pad_width[2 * axis + side] for axis in inverse(axes) for side in (0, 1)]
    return permuted(graph, emit_like(graph, call, [x], pad_width=amounts), axes)


@rule(Stage.LAYOUT, "sum", "mean", "variance", "max", "min")
def _reduction(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    x, axes = unpermuted(graph, call.args[0])
    if not axes or call.attrs.axis is None:
        return None
    reduced = [axes[int(axis)] for axis in call.attrs.axis]
    y = emit_like(graph, call, [x], axis=sorted(reduced))
    kept = [axis for axis in axes if call.attrs.keepdims or axis not in reduced]
    return permuted(graph, y, _ranks(kept))


def _ranks(axes: Sequence[int]) -> list[int]:
    """Number some of a permutation's axes without gaps."""
    return inverse(inverse(axes))


def _shared_axes(graph: Graph, tensors: Sequence[relax.Expr]) -> list[int] | None:
    """Return the permutation that the first of the permuted tensors has."""
    return next(filter(None, (unpermuted(graph, x)[1] for x in tensors)), None)
