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
"""Turns the tensors of a step into the values of a cell.

Reading goes backwards, from an element that is wanted to the elements that it needs. So views
vanish, and a slice of a product becomes a product with a slice of the matrix.
"""

import contextlib
import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias, TypeVar

import tvm_ffi

from tvm import ir, relax, sym
from tvm.relax.frontend.lowering import scalars

from .. import elementwise
from ..builder import Int, int64
from ..decompositions import decompose
from ..graph import (
    element_type,
    has_shape,
    has_shapes,
    operator_name,
    reduced_axes,
    shape_of,
    substitute,
)
from .cell import Load, Map, Node, Place, Product, Reduction, Scalar, Unsupported
from .scope import Scope
from .views import Element, Index, broadcast_index, flatten, source_of

T = TypeVar("T")
#: Maps the index of a state's element to its buffer and its position in the row.
StateReader: TypeAlias = Callable[[Index], Place]

_COMBINATIONS = {"sum": relax.op.add, "max": relax.op.maximum, "min": relax.op.minimum}
# Past this many parts, it is cheaper to let a concatenation in front of the loop happen.
_MOST_OUTER_PARTS = 4


class _Cut(Exception):
    """The columns on either side of a position come from different tensors."""

    def __init__(self, position: int) -> None:
        self.position = position


class Reader:
    """Reads ranges of columns. An index tells the elements apart by mentioning `column`.

    Parameters
    ----------
    scope : Scope
        The step.

    rows : List[Var]
        The position along each axis of the batch.

    states : Dict[Var, StateReader]
        Where each state is.
    """

    def __init__(self, scope: Scope, rows: list[ir.Var], states: dict[ir.Var, StateReader]) -> None:
        self.column, self._depth = ir.Var("column", "int64"), ir.Var("depth", "int64")
        self._scope, self._rows, self._states = scope, rows, states
        self._nodes: dict[tvm_ffi.StructuralKey, dict[relax.Expr, Node]] = {}
        self._decomposed: dict[relax.Expr, relax.Expr | None] = {}

    def pieces(self, width: Int, read: Callable[[Int, Int], T], start: int = 0) -> list[T]:
        """Call ``read(start, width)`` for as few ranges as it takes to cover some columns."""
        try:
            return [read(start, width)]
        except _Cut as cut:
            front = self.pieces(cut.position, read, start)
            return front + self.pieces(width - cut.position, read, start + cut.position)

    def read(self, tensor: relax.Expr, index: Index, width: Int) -> Node:
        """Return the value of some elements of a tensor."""
        copies = self._copies(tensor, index, width)
        tensor, index = copies[0]
        own_width = width if any(self._mentions(i, self.column) for i in index) else 1
        key = tvm_ffi.StructuralKey([int64(i) for i in (own_width, *index)])
        known = self._nodes.setdefault(key, {})
        if tensor not in known:
            try:
                known[tensor] = self._compute(tensor, index, own_width)
            except Unsupported:
                if self._scope.changes(tensor):
                    raise
                place, _ = self._locate(copies)
                known[tensor] = Load(element_type(tensor), own_width, place)
        return known[tensor]

    def place(self, memory: relax.Expr, offset: Int) -> Place:
        """Describe the elements at an offset that mentions `column`."""
        stride, first = self._linear(offset, self.column)
        return Place(memory, first, stride)

    def _linear(self, value: Int, var: ir.Var) -> list[Int]:
        terms = sym.detect_linear_equation(int64(scalars.simplify(value)), [var])
        if not terms:
            raise Unsupported("the columns are not evenly spaced")
        return [scalars.simplify(term) for term in terms]

    @staticmethod
    def _mentions(value: Int, *variables: ir.Var) -> bool:
        return not set(variables).isdisjoint(scalars.variables(value))

    def _copies(self, tensor: relax.Expr, index: Index, width: Int) -> list[Element]:
        """List the places of some elements, from their origin to the tensor that is asked for."""
        copies: list[Element] = []
        element: Element | None = (tensor, index)
        while element:
            tensor, index = element
            tensor = [x for x in self._scope.names(tensor) if has_shape(x)][-1]
            copies.append((tensor, [self._simplify(position, width) for position in index]))
            element = source_of(self._scope.mod, self._scope.definition(tensor), copies[-1][1])
        return copies[::-1]

    def _locate(self, copies: list[Element]) -> tuple[Place, Int]:
        """Find an unchanging copy that is evenly spaced. Return it, and its stride in depth."""
        for tensor, index in copies:
            if self._scope.changes(tensor) or element_type(tensor) not in elementwise.TYPES:
                break
            with contextlib.suppress(Unsupported):
                stride, offset = self._linear(flatten(index, shape_of(tensor)), self._depth)
                if not self._mentions(stride, self.column):
                    return self.place(tensor, offset), stride
        raise Unsupported("a tensor that changes is used as a matrix, or read out of order")

    def _simplify(self, position: Int, width: Int) -> Int:
        if scalars.is_static(position) or isinstance(position, ir.Var):
            return position
        analyzer = scalars.size_analyzer(position)
        with analyzer.constraint_scope(self.column < int64(width)):
            position = analyzer.simplify(position)
        is_single = scalars.same(width, 1)
        return scalars.simplify(substitute(position, {self.column: int64(0)} if is_single else {}))

    def _compute(self, tensor: relax.Expr, index: Index, width: Int) -> Node:
        dtype, call = element_type(tensor), self._scope.definition(tensor)
        name = operator_name(call)
        if dtype not in elementwise.TYPES:
            raise Unsupported(f"a tensor of {dtype}")
        if tensor in self._states:
            buffer = self._states[tensor](index)
            place = self.place(buffer.memory, buffer.offset)
            if not scalars.is_static(place.offset, place.stride) or place.stride not in (0, 1):
                raise Unsupported("the state's elements change places")
            return Load(dtype, width, place)
        if isinstance(tensor, ir.GenericConst) and (value := _only_value(tensor)) is not None:
            return Scalar(dtype, 1, elementwise.literal(value, dtype))
        if name == "shape_to_tensor" and scalars.is_static(*index):
            if call.args[0].ty.values is not None:
                return Scalar(dtype, 1, call.args[0].ty.values[index[0]])
        if name == "concat" and has_shapes(call):
            return self._join(tensor, call, index, width)
        if name and self._scope.is_local(tensor) and has_shapes(call):
            return self._operator(tensor, call, index, width)
        raise Unsupported(f"{name or 'a tensor'} is not computed by rows")

    def _operator(self, tensor: relax.Expr, call: ir.Call, index: Index, width: Int) -> Node:
        name = operator_name(call)
        if elementwise.supports(call):
            if self._scope.changes([x for x in call.args if ir.is_prim_expr(x)]):
                raise Unsupported(f"a scalar of {name} depends on the step")
            operands = elementwise.tensor_operands(call)
            return _map(call, [self.read(x, broadcast_index(x, index), width) for x in operands])
        if self._scope.can_hoist(tensor):
            raise Unsupported(f"{name} need not be computed at each step")
        if self._scope.changes(call.args[0].ty):
            raise Unsupported(f"the size of {name} depends on the step")
        if name == "matmul":
            return self._matmul(call, index, width)
        if name in _COMBINATIONS:
            return self._reduce(call, index)
        if tensor not in self._decomposed:
            parts = _mean(call) if name == "mean" else decompose(self._scope.define, call)
            self._decomposed[tensor] = None if parts is None else self._scope.define(parts)
        if self._decomposed[tensor] is None:
            raise Unsupported(f"{name} is not computed by rows")
        return self.read(self._decomposed[tensor], index, width)

    def _join(self, tensor: relax.Expr, call: ir.Call, index: Index, width: Int) -> Node:
        parts = self._scope.definition(call.args[0])
        if not isinstance(parts, ir.Tuple) or call.attrs.axis is None:
            raise Unsupported("the parts of a concatenation are unknown")
        if len(parts.fields) > _MOST_OUTER_PARTS and not self._scope.changes(tensor):
            raise Unsupported("a concatenation has too many parts")
        axis = int(call.attrs.axis) % len(index)
        sizes = [shape_of(part)[axis] for part in parts.fields]
        stride, position = self._linear(index[axis], self.column)
        if scalars.is_static(position, stride, width, *sizes) and stride in (0, 1):
            for part, size in zip(parts.fields, sizes):
                if position < size < position + stride * width:
                    raise _Cut(size - position)
                if position < size:
                    inside = position + stride * self.column
                    return self.read(part, [*index[:axis], inside, *index[axis + 1 :]], width)
                position -= size
        raise Unsupported("the part of a concatenation is not known")

    def _matmul(self, call: ir.Call, index: Index, width: Int) -> Node:
        a, b = call.args
        free = (a.ty.ndim > 1) + (b.ty.ndim > 1)
        batch, own = index[: len(index) - free], index[len(index) - free :]
        row, column = own[:1] * (a.ty.ndim > 1), own[-1:] * (b.ty.ndim > 1)
        factors = [
            (a, broadcast_index(a, [*batch, *row, self._depth])),
            (b, broadcast_index(b, [*batch, self._depth, *column])),
        ]
        factors.sort(key=lambda factor: any(self._mentions(i, self.column) for i in factor[1]))
        dtype, depth = element_type(call), shape_of(a)[-1]
        if dtype not in ("float16", "float32") or any(
            self._mentions(i, self.column) for i in factors[0][1]
        ):
            raise Unsupported("a product that is not of a row and a matrix")

        def along_depth(factor: Element, start: Int, count: Int) -> Node:
            index = [substitute(i, {self._depth: self.column + start}) for i in factor[1]]
            return self._cast(self.read(factor[0], index, count), "float32")

        def dot(start: Int, count: Int) -> Node:
            terms = self._apply(relax.op.multiply, *(along_depth(f, start, count) for f in factors))
            return Reduction("float32", 1, terms, count, "sum")

        def product(start: Int, count: Int) -> Node:
            if not scalars.is_static(count, width) or not count * width:
                raise Unsupported("a matrix of unknown size")
            weights, row_stride = self._matrix(factors[1], start, width)
            source = along_depth(factors[0], start, count)
            return Product("float32", width, source, count, weights, row_stride)

        terms = self.pieces(depth, dot if scalars.same(width, 1) else product)
        return self._cast(
            functools.reduce(functools.partial(self._apply, relax.op.add), terms), dtype
        )

    def _matrix(self, factor: Element, start: Int, width: Int) -> tuple[Place, Int]:
        place, row_stride = self._locate(self._copies(*factor, width))
        layout = place.offset, place.stride, row_stride
        if any(self._mentions(i, self._scope.step, *self._rows) for i in layout):
            raise Unsupported("a matrix differs between steps or rows")
        return replace(place, offset=place.offset + start * row_stride), row_stride

    def _reduce(self, call: ir.Call, index: Index) -> Node:
        x, kind = call.args[0], operator_name(call)
        shape, axes = shape_of(x), reduced_axes(call)
        reduced = [shape[axis] for axis in axes if not scalars.same(shape[axis], 1)]
        others = [i for a, i in enumerate(index) if not (call.attrs.keepdims and a in axes)]
        if len(reduced) > 1 or any(self._mentions(i, self.column) for i in others):
            raise Unsupported("a reduction that is not along the columns")
        if element_type(x) not in ("float32", "float64"):
            raise Unsupported(f"a reduction of {element_type(x)}")

        def piece(start: Int, count: Int) -> Node:
            kept = iter(others)
            full = [self.column + start if a in axes else next(kept) for a in range(len(shape))]
            source = self.read(x, broadcast_index(x, full), count)
            return Reduction(source.dtype, 1, source, count, kind)

        combine = functools.partial(self._apply, _COMBINATIONS[kind])
        return functools.reduce(combine, self.pieces(math.prod(reduced), piece))

    def _apply(self, operator: Callable[..., ir.Call], *nodes: Node) -> Node:
        operands = [ir.Var("x", relax.TensorType([], node.dtype)) for node in nodes]
        return _map(self._scope.builder.normalize(operator(*operands)), list(nodes))

    def _cast(self, node: Node, dtype: str) -> Node:
        return node if node.dtype == dtype else self._apply(lambda x: x.astype(dtype), node)


def _map(call: ir.Call, inputs: list[Node]) -> Map:
    width = next((x.width for x in inputs if not scalars.same(x.width, 1)), 1)
    return Map(element_type(call), width, call, tuple(inputs))


def _only_value(tensor: ir.GenericConst) -> float | None:
    """Return the value that all the elements of a constant have, if there is one."""
    elements = tensor.value.numpy().ravel()
    is_uniform = elements.size and elements.tobytes() == elements[:1].tobytes() * elements.size
    return elements[0].item() if is_uniform else None


def _mean(call: ir.Call) -> relax.Expr | None:
    x, dtype = call.args[0], element_type(call)
    if dtype not in ("float32", "float64"):
        return None
    count = scalars.product(shape_of(x)[axis] for axis in reduced_axes(call))
    size = relax.op.reshape(relax.op.shape_to_tensor(relax.ShapeExpr([count])), [])
    total = relax.op.sum(x, call.attrs.axis, call.attrs.keepdims)
    return relax.op.divide(total, relax.op.astype(size, dtype))
