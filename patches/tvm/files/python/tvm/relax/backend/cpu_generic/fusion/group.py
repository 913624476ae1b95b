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
"""Follows a tensor back through the operators that one loop nest can compute."""

import heapq
import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

from tvm import ir, relax

from .. import elementwise
from ..builder import Int
from ..epilogue import as_literal, is_literal
from ..graph import (
    Graph,
    element_type,
    has_shapes,
    is_constant,
    operator_name,
    reduced_axes,
    same_size,
    shape_of,
)
from . import views
from .affine import Affine, Index, axes_of, index_over, offset_of
from .terms import Apply, Definition, Load, Position, Reduce, Term

REDUCTIONS = ("max", "mean", "min", "prod", "sum")
POOLS = {
    f"nn.{name}_pool{rank}d": operator
    for name, operator in (("max", "max"), ("avg", "mean"))
    for rank in (1, 2, 3)
}
GATHERS = ("gather_elements", "gather_nd", "take")

_MOST_OPERATORS = 48
# An operator that costs more is not repeated for each element that it is broadcast to.
_CHEAP = 4


class Group:
    """The terms that give each element of a tensor.

    An operator joins the group if nothing else needs its result. Views join in any case, since
    they cost nothing. Whatever does not join is loaded.

    Parameters
    ----------
    graph : Graph
        The graph, in the middle of a sweep.

    tensor : relax.Expr
        The group's result.

    user : Optional[relax.Var]
        The binding that the kernel replaces, if that is not `tensor` but one of its users.

    Attributes
    ----------
    extents : List[Int]
        The nest's axes: those of the result, and then any that only reductions go over.

    reduced : List[int]
        The axes that the reductions go over. They all have the same.

    result : Term
        The element at a position on the result's axes.
    """

    def __init__(self, graph: Graph, tensor: relax.Expr, user: relax.Var | None = None) -> None:
        self.extents = shape_of(tensor)
        self.reduced: list[int] = []
        self._graph = graph
        self._root = tensor if user is None else None
        self._result_axes = axes_of(index_over(self.extents))
        self._members = {user} if user is not None else set()
        self._wanted: dict[relax.Expr, dict[Hashable, tuple[Index, Term]]] = defaultdict(dict)
        self._queue: list[tuple[float, int, relax.Expr]] = []
        self.result = self._term(tensor, index_over(self.extents))
        # From the last binding back, so that all users of a value are decided before it.
        while self._queue:
            self._define(heapq.heappop(self._queue)[-1])

    def _term(self, tensor: relax.Expr, index: Index) -> Term:
        if tensor not in self._wanted:
            # A parameter or a constant has no binding, and comes before all that have one.
            is_bound = self._graph.value(tensor) is not None
            turn = -self._graph.position(tensor) if is_bound else math.inf
            heapq.heappush(self._queue, (turn, len(self._wanted), tensor))
        key = tuple(position.key() for position in index)
        return self._wanted[tensor].setdefault(key, (index, Term(element_type(tensor))))[1]

    def _define(self, tensor: relax.Expr) -> None:
        wanted, call = list(self._wanted[tensor].values()), self._graph.value(tensor)
        is_call = isinstance(call, ir.Call) and has_shapes(call)
        is_ours = tensor.same_as(self._root) or all(
            user in self._members for user in self._graph.users(tensor)
        )
        may_compute = is_ours and len(wanted) == 1 and len(self._members) < _MOST_OPERATORS
        loaded = False
        for index, term in wanted:
            definition = self._free(call, index) if is_call else None
            if definition is None and is_call and may_compute:
                definition = self._computed(call, index)
            loaded |= definition is None
            term.definition = definition or _load(tensor, index)
        if is_ours and not loaded:
            self._members.add(tensor)

    def _free(self, call: ir.Call, index: Index) -> Definition | None:
        """Define an element that costs no more to find than to load."""
        source = views.source_index(call, index)
        if source is not None:
            return _alias(self._term(call.args[0], source))
        if operator_name(call) == "arange":
            return _arange(call, index[0])
        return None

    def _computed(self, call: ir.Call, index: Index) -> Definition | None:
        name, axes = operator_name(call), axes_of(index)
        if elementwise.supports(call):
            cost, tensors = elementwise.cost(call), elementwise.tensor_operands(call)
            # What does not depend on the innermost axis is computed outside its loop.
            repeats = not axes >= self._result_axes and max(self._result_axes) in axes
            if cost > _CHEAP and repeats and self._graph.call(tensors[0], *REDUCTIONS) is None:
                return None
            operands = [self._term(x, views.broadcast_index(x, index)) for x in tensors]
            return Apply(lambda k, values: elementwise.apply(k, call, values), operands, cost)
        if name in GATHERS and element_type(call) in elementwise.TYPES:
            return self._gather(call, index)
        if name in REDUCTIONS and element_type(call) in elementwise.NUMBERS:
            return self._reduction(call, index)
        if name in POOLS and is_plain_pool(call):
            return self._pool(call, index)
        return None

    def _gather(self, call: ir.Call, index: Index) -> Definition | None:
        (data, indices), name = call.args, operator_name(call)
        if element_type(indices) not in elementwise.INTEGERS:
            return None
        shape, rank = shape_of(data), indices.ty.ndim
        lookups: list[Index]
        if name == "gather_nd":
            axis, depth = int(call.attrs.batch_dims), shape_of(indices)[-1]
            if not isinstance(depth, int):
                return None
            lookups = [[*index[: rank - 1], Affine(i)] for i in range(depth)]
            after = index[rank - 1 :]
        elif name == "take":
            if call.attrs.mode != "fast":
                return None
            axis = int(call.attrs.axis or 0) % len(shape)
            lookups, after = [index[axis : axis + rank]], index[axis + rank :]
        else:
            axis = int(call.attrs.axis) % len(shape)
            lookups, after = [index], index[axis + 1 :]
        offset = offset_of([*index[:axis], *(Affine() for _ in lookups), *after], shape)
        strides = [math.prod(shape[axis + i + 1 :]) for i in range(len(lookups))]
        return Load(data, offset, [self._term(indices, lookup) for lookup in lookups], strides)

    def _reduction(self, call: ir.Call, index: Index) -> Definition | None:
        shape, chosen = shape_of(call.args[0]), reduced_axes(call)
        positions = self._reduce_over([shape[axis] for axis in chosen], index)
        if positions is None:
            return None
        source = [p for axis, p in enumerate(index) if not (call.attrs.keepdims and axis in chosen)]
        for axis, position in zip(chosen, positions):
            source.insert(axis, position)
        return self._reduce(operator_name(call), call.args[0], source, positions)

    def _pool(self, call: ir.Call, index: Index) -> Definition | None:
        attrs, source = call.attrs, list(index)
        taps = self._reduce_over([int(size) for size in attrs.pool_size], index)
        if taps is None:
            return None
        for axis, tap, stride, gap in zip(pooled_axes(call), taps, attrs.strides, attrs.dilation):
            source[axis] = index[axis].times(int(stride)) + tap.times(int(gap))
        return self._reduce(POOLS[operator_name(call)], call.args[0], source, taps)

    def _reduce(self, operator: str, x: relax.Expr, index: Index, over: Index) -> Definition:
        operand = self._term(x, index)
        return Reduce(operator, [operand]) if axes_of(over) else _alias(operand)

    def _reduce_over(self, sizes: Sequence[Int], index: Index) -> list[Affine] | None:
        """Find the nest's axes for a reduction, unless the nest would have to repeat it."""
        real = [size for size in sizes if not is_constant(size, 1)]
        if not real:
            return [Affine() for _ in sizes]
        others = self._result_axes - axes_of(index)
        if not self.reduced and not others:
            self.reduced = list(range(len(self.extents), len(self.extents) + len(real)))
            self.extents += real
        axes = self.reduced or sorted(others)
        fits = len(axes) == len(real) and all(map(same_size, real, (self.extents[a] for a in axes)))
        if not fits or axes_of(index) != self._result_axes - set(axes):
            return None
        self.reduced, remaining = axes, iter(axes)
        return [Affine() if is_constant(n, 1) else Affine.along(next(remaining)) for n in sizes]


def pooled_axes(call: ir.Call) -> list[int]:
    """Return the axes along which a pooling operator moves its window."""
    layout = str(call.attrs.layout)
    return [layout.index(letter) for letter in "DHW" if letter in layout]


def is_plain_pool(call: ir.Call) -> bool:
    """Return whether every window of a pooling operator lies within its operand."""
    attrs = call.attrs
    types = elementwise.NUMBERS if POOLS[operator_name(call)] == "max" else elementwise.FLOATS
    is_padded = attrs.ceil_mode or any(map(int, attrs.padding))
    return attrs.layout == attrs.out_layout and element_type(call) in types and not is_padded


def _alias(term: Term) -> Definition:
    return Apply(lambda k, values: values[0], [term], cost=0)


def _load(tensor: relax.Expr, index: Index) -> Definition:
    if is_literal(tensor):
        return Apply(lambda k, _: as_literal(tensor), cost=0)
    return Load(tensor, offset_of(index, shape_of(tensor)))


def _arange(call: ir.Call, position: Affine) -> Definition | None:
    start, _, step = call.args
    dtype = element_type(call)
    if dtype not in elementwise.NUMBERS or any("float" in str(x.ty.dtype) for x in call.args):
        return None
    offset = position.times(step.astype("int64")) + Affine(start.astype("int64"))
    return Apply(
        lambda k, values: elementwise.cast(values[0], dtype), [Term("int64", Position(offset))]
    )
