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
"""Conditionals, whose sides may differ in the dims and even the ranks of their results."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from tvm import ir, relax

from . import scalars, tensor_list
from .builder import Builder
from .scalars import Condition, Int
from .subgraph import Subgraph, choose
from .tensor_list import Blank, Rows, Shape, Slots, TensorList
from .values import as_tensor, cast, conform, dims, dtype_of, known_scalars, rank

Value: TypeAlias = relax.Expr | TensorList


def as_value(bb: Builder, value: Value) -> Value:
    """A list as it is, or a bound tensor."""
    return value if isinstance(value, TensorList) else as_tensor(bb, value)


def identical(a: Value, b: Value) -> bool:
    """Whether two values are the same object of the IR."""
    return a is b if isinstance(a, TensorList) or isinstance(b, TensorList) else a.same_as(b)


def as_condition(bb: Builder, condition: relax.Expr | Condition) -> relax.Expr | Condition:
    """A condition that ``If`` can test: a scalar if it is known, or else a tensor of rank 0."""
    if scalars.is_static(condition) or ir.is_prim_expr(condition):
        return scalars.simplify(condition)
    condition = cast(bb, condition, "bool")
    ndim = rank(bb, condition)
    condition = conform(bb, condition, [1] * ndim, "a condition must have one element")
    known = known_scalars(bb, condition)
    if known is not None:
        return known[0]
    return bb.emit(relax.op.reshape(condition, [])) if ndim else condition


def outer_shape(subgraph: Subgraph, shape: Sequence[Int | None] | None) -> Shape:
    """A shape without the dims that have a meaning only inside a subgraph."""
    return None if shape is None else tuple(d if subgraph.is_outer(d) else None for d in shape)


def branch(
    bb: Builder,
    condition: relax.Expr | Condition,
    then: Callable[[], Sequence[Value]],
    otherwise: Callable[[], Sequence[Value]],
) -> list[Value]:
    """The results of ``then`` if the condition holds, and else those of ``otherwise``.

    Only one side runs. If the condition is known, only that side is called. A dim on which the
    sides differ is a new symbolic variable, and a result of two ranks has an unknown rank.
    """
    condition = as_condition(bb, condition)
    is_scalar = scalars.is_static(condition) or ir.is_prim_expr(condition)
    facts = [condition, scalars.negate(condition)] if is_scalar else [None, None]
    for fact, side in zip(facts, (then, otherwise)):
        if is_scalar and bb.proves(fact):
            return [as_value(bb, value) for value in side()]
    sides = []
    for fact, side in zip(facts, (then, otherwise)):
        subgraph = Subgraph(bb)
        with subgraph.open():
            if is_scalar:
                bb.assume(fact)
            sides.append((subgraph, [as_value(bb, value) for value in side()]))
    (first, first_values), (second, second_values) = sides
    if len(first_values) != len(second_values):
        raise ValueError(f"the branches have {len(first_values)} and {len(second_values)} results")

    merger = _Merger(bb, first, second)
    rebuilders = [merger.merge(a, b) for a, b in zip(first_values, second_values)]
    chosen = choose(bb, condition, *zip((first, second), map(relax.Tuple, merger.leaves)))
    results = bb.match_cast(chosen, relax.TupleType(merger.types))
    leaves = [results[index] for index in range(len(merger.types))]
    return [rebuild(leaves) for rebuild in rebuilders]


_Rebuilder: TypeAlias = Callable[[list[relax.Expr]], Value]


class _Merger:
    """Gives the results of two sides one run-time form: a flat tuple of *leaves*."""

    def __init__(self, bb: Builder, *subgraphs: Subgraph) -> None:
        # The VM has no value for an empty tuple, so the first leaf is a filler.
        self.leaves = [[relax.op.null_value()] for _ in subgraphs]
        self.types: list[ir.Type] = [relax.AnyType()]
        self._bb = bb
        self._subgraphs = subgraphs

    def merge(self, a: Value, b: Value) -> _Rebuilder:
        """Add a pair of results, and return what makes their value from the chosen leaves."""
        if identical(a, b):
            return lambda _: a
        if isinstance(a, TensorList) != isinstance(b, TensorList):
            raise ValueError("one branch gives a list where the other gives a tensor")
        dtypes = [x.dtype if isinstance(x, TensorList) else dtype_of(x) for x in (a, b)]
        if dtypes[0] != dtypes[1]:
            raise ValueError(f"the branches give the types {dtypes[0]} and {dtypes[1]}")
        if isinstance(a, TensorList) and isinstance(b, TensorList):
            return self._merge_lists(a, b)
        return self._merge_tensors(a, b)

    def _add(self, pair: Sequence[relax.Expr], ty: ir.Type) -> int:
        for leaves, leaf in zip(self.leaves, pair):
            leaves.append(leaf)
        self.types.append(ty)
        return len(self.types) - 1

    def _common(self, shapes: Sequence[Sequence[Int | None] | None]) -> Shape:
        return tensor_list.common_shape(*map(outer_shape, self._subgraphs, shapes))

    def _sizes(self, shapes: Sequence[Sequence[Int]]) -> list[Int]:
        return [self._bb.fresh_sizes(1)[0] if d is None else d for d in self._common(shapes) or ()]

    def _merge_tensors(self, a: relax.Expr, b: relax.Expr) -> _Rebuilder:
        ty = relax.TensorType(dtype=dtype_of(a))
        if a.ty.ndim == b.ty.ndim >= 0:
            ty = relax.TensorType(self._sizes([dims(self._bb, x) for x in (a, b)]), dtype_of(a))
        position = self._add((a, b), ty)
        return lambda leaves: self._bb.emit(leaves[position])

    def _merge_lists(self, *lists: TensorList) -> _Rebuilder:
        bb = self._bb
        settled = []
        for subgraph, source in zip(self._subgraphs, lists):
            with subgraph.open():
                settled.append(tensor_list.settle(bb, source))
        declared = self._common([source.declared for source in settled])
        if any(source.declared is None for source in settled):
            declared = None
        tensors = [x.storage.tensor for x in settled if isinstance(x.storage, Rows)]
        if len(tensors) == 2:
            rows = self._merge_tensors(*tensors)
            return lambda leaves: replace(
                tensor_list.from_tensor(bb, rows(leaves)), declared=declared
            )
        arrays = []
        for subgraph, source in zip(self._subgraphs, settled):
            with subgraph.open():
                arrays.append(tensor_list.to_slots(bb, source))
        shapes = [x.shape for x in settled]
        written = [None if isinstance(x.storage, Blank) else x.shape for x in settled]
        shape = self._common(written if any(s is not None for s in written) else shapes)
        (length,) = self._sizes([[source.length] for source in settled])
        self._add([relax.ShapeExpr([x.length]) for x in settled], relax.ShapeType([length]))
        position = self._add(arrays, relax.AnyType())
        dtype = settled[0].dtype
        return lambda leaves: TensorList(
            dtype, declared, shape, Slots(bb.emit(leaves[position])), length
        )
