# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.rewriter.dense_lists - the operations of a TensorList, on a tensor that has a row for each element
"""

from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from tf2onnx import tf_nodes, utils
from tf2onnx.graph import Node
from tf2onnx.node_builder import INT64_MAX, NodeBuilder, Operand

Vector = str | list


class Layout(NamedTuple):
    dtype: int
    element_shape: list[int] | None
    is_ragged: bool

    @property
    def shape(self) -> list[int] | None:
        return None if self.element_shape is None else [-1, *self.element_shape]


class Dense(NamedTuple):
    """Along an axis of unknown size, `rows` starts empty and is padded to fit what is stored.

    A ragged list also has `shapes`, in which row i is the shape of element i.
    """

    rows: str
    shapes: str | None = None


class DenseListBuilder(NodeBuilder):
    def __init__(self, node: Node, layout: Layout) -> None:
        super().__init__(node.graph, node.name)
        self.layout = layout

    @property
    def element_shape(self) -> list[int]:
        if self.layout.element_shape is None:
            raise ValueError("the elements must have one known rank; give the TensorArray an element_shape")
        return self.layout.element_shape

    @property
    def rank(self) -> int:
        return len(self.element_shape)

    @property
    def element_axes(self) -> list[int]:
        return list(range(1, self.rank + 1))

    def vector(self, scalar: str) -> Vector:
        value = tf_nodes.constant(self.graph, scalar)
        return [value] if isinstance(value, int) else self.op("Reshape", self.cast(scalar), [1])

    def at_least_zero(self, x: Operand) -> str:
        return self.op("Where", self.op("Less", x, 0), 0, x)

    def largest(self, x: str, floor: list) -> str:
        """The maximum along the first axis, which is kept and may be empty."""
        x = self.concat(x, floor)
        return self.op("ReduceMax", x, axes=[0]) if self.graph.opset < 18 else self.op("ReduceMax", x, [0])

    def from_tensor(self, rows: str) -> Dense:
        if not self.layout.is_ragged:
            return Dense(rows)
        return Dense(rows, self.op("Expand", self.dims(rows, *self.element_axes), self.concat(self.dims(rows, 0), [1])))

    def reserve(self, length: Vector, element_shape: str) -> Dense:
        """A list of zeros. `length` is a vector of one element."""
        sizes: Vector = [max(size, 0) for size in self.element_shape]
        if tf_nodes.constant(self.graph, element_shape) is None and self.graph.get_rank(element_shape) == 1:
            sizes = self.at_least_zero(self.cast(element_shape))
        zero = np.zeros((), utils.map_onnx_to_numpy_type(self.layout.dtype))
        rows = self.op("Expand", zero, self.concat(length, sizes))
        if not self.layout.is_ragged:
            return Dense(rows)
        # An element that was never written is as large as the others.
        return Dense(rows, self.op("Expand", INT64_MAX, self.concat(length, [self.rank])))

    def extend(self, x: str, rank: int, sizes: str) -> str:
        """Pad `x` at its end, to at least `sizes`."""
        missing = self.at_least_zero(self.op("Sub", sizes, self.op("Shape", x)))
        return self.pad(x, self.concat([0] * rank, missing))

    def grow(self, items: Dense, length: Vector, element_sizes: Vector | None = None) -> Dense:
        rows = self.extend(items.rows, self.rank + 1, self.concat(length, element_sizes or [0] * self.rank))
        return Dense(rows, items.shapes and self.extend(items.shapes, 2, self.concat(length, [0])))

    def store(self, items: Dense, indices: str, rows: str, grows: bool, may_be_empty: bool = False) -> Dense:
        self.require_opset(11, "writing to a TensorArray in any but the simplest order")
        new = self.from_tensor(rows)
        length = self.op("Add", self.largest(indices, [-1]), 1) if grows else [0]
        if -1 in self.element_shape:
            items = self.grow(items, length, self.dims(rows, *self.element_axes))
            if self.layout.is_ragged or may_be_empty:
                rows = self.extend(rows, self.rank + 1, self.concat([0], self.dims(items.rows, *self.element_axes)))
        elif grows:
            items = self.grow(items, length)
        indices = self.unsqueeze(indices, 1)
        shapes = items.shapes and new.shapes and self.op("ScatterND", items.shapes, indices, new.shapes)
        return Dense(self.op("ScatterND", items.rows, indices, rows), shapes)

    def item(self, items: Dense, index: Operand) -> str:
        row = self.op("Gather", items.rows, index)
        if not items.shapes:
            return row
        return self.slice(row, [0] * self.rank, self.op("Gather", items.shapes, index), list(range(self.rank)))

    def stack(self, items: Dense) -> str:
        if not items.shapes:
            return items.rows
        sizes = self.squeeze(self.largest(items.shapes, [[0] * self.rank]), 0)
        return self.slice(items.rows, [0] * self.rank, sizes, self.element_axes)

    def prefix(self, items: Dense, length: Vector) -> Dense:
        return Dense(
            self.slice(items.rows, [0], length, [0]), items.shapes and self.slice(items.shapes, [0], length, [0])
        )

    def concatenate(self, items: Dense) -> list[str]:
        """The elements joined along their first axis, and the size of each along it."""
        count, longest = self.dims(items.rows, 0), self.dims(items.rows, 1)
        rest: Vector = self.dims(items.rows, *self.element_axes[1:]) if self.rank > 1 else []
        joined = self.reshape(items.rows, self.concat(self.op("Mul", count, longest), rest), self.rank)
        if not items.shapes:
            return [joined, self.op("Expand", longest, count)]
        lengths = self.op("Gather", items.shapes, [0], axis=1)
        is_stored = self.op("Less", self.op("Range", 0, self.squeeze(longest, 0), 1), lengths)
        return [self.op("Compress", joined, self.op("Reshape", is_stored, [-1]), axis=0), self.squeeze(lengths, 1)]

    def create(self, node: Node) -> Dense:
        first, second, *rest = node.input
        if node.type == "TensorListFromTensor":
            return self.from_tensor(first)
        if node.type == "TensorListReserve":
            return self.reserve(self.vector(second), first)
        if node.type == "EmptyTensorList":
            return self.reserve([0], first)
        length = self.at_least_zero(self.vector(rest[1])) if node.type == "TensorListScatterV2" else [0]
        return self.store(self.reserve(length, rest[0]), self.cast(second), first, grows=True)

    def apply(self, node: Node, items: Dense) -> list[Dense | str] | None:
        """The outputs of a node whose first input is `items`. None if the operator is not supported."""
        first, second = (node.input + ["", ""])[1:3]
        match node.type:
            case "TensorListGetItem":
                return [self.item(items, first)]
            case "TensorListSetItem":
                grows = node.get_attr_value("resize_if_index_out_of_bounds", False)
                return [self.store(items, self.tensor(self.vector(first)), self.unsqueeze(second, 0), grows)]
            case "TensorListPushBack":
                return [self.store(items, self.dims(items.rows, 0), self.unsqueeze(first, 0), grows=True)]
            case "TensorListScatterIntoExistingList":
                return [self.store(items, self.cast(second), first, grows=True, may_be_empty=True)]
            case "TensorListPopBack":
                return [self.prefix(items, [-1]), self.item(items, -1)]
            case "TensorListResize":
                return [self.prefix(self.grow(items, self.vector(first)), self.vector(first))]
            case "TensorListLength":
                return [self.cast(self.squeeze(self.dims(items.rows, 0), 0), TensorProto.INT32)]
            case "TensorListStack":
                return [self.stack(items)]
            case "TensorListGather":
                shapes = items.shapes and self.op("Gather", items.shapes, first)
                return [self.stack(Dense(self.op("Gather", items.rows, first), shapes))]
            case "TensorListConcatV2":
                return list(self.concatenate(items))
        return None
