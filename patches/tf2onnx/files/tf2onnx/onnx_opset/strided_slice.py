# SPDX-License-Identifier: Apache-2.0

"""
strided_slice - StridedSlice
"""

from typing import Any, NamedTuple

import numpy as np

from tf2onnx import tf_nodes, utils
from tf2onnx.graph import Graph, Node
from tf2onnx.handler import tf_op
from tf2onnx.node_builder import INT64_MAX, INT64_MIN, NodeBuilder

Bound = int | str  # A constant, or a vector of one element.


class _Span(NamedTuple):
    start: Any
    end: Any
    axis: int
    step: Any


class _Slicer(NodeBuilder):
    def __init__(self, ctx: Graph, node: Node) -> None:
        super().__init__(ctx, node.name)
        self.x, *self.bounds = node.input
        self.shape = ctx.get_shape(self.x)
        lengths = [shape[0] for shape in map(ctx.get_shape, self.bounds) if shape and shape[0] >= 0]
        utils.make_sure(lengths, "the length of begin, end or strides must be known")
        self.entries = [tf_nodes.slice_entry(node, position) for position in range(lengths[0])]

    def bound(self, which: int, position: int) -> Bound:
        values = tf_nodes.constant(self.graph, self.bounds[which])
        if values is not None:
            return values[position]
        self.require_opset(10, "non-constant bounds")
        vector = self.cast(self.bounds[which])
        return vector if len(self.entries) == 1 else self.op("Gather", vector, [position])

    def axes(self, skipped: str) -> list[int]:
        """The axis of each entry in a tensor that lacks the `skipped` kind. After an ellipsis they count from the end."""
        counts = [not getattr(entry, skipped) and not entry.ellipsis for entry in self.entries]
        ellipsis = next((i for i, entry in enumerate(self.entries) if entry.ellipsis), len(counts))
        axes = [sum(counts[:i]) if i < ellipsis else -sum(counts[i:]) for i in range(len(counts))]
        if self.shape is None:
            if ellipsis < len(counts) - 1:
                self.require_opset(11, "an ellipsis on an input of unknown rank")
            return axes
        rank = len(self.shape) + sum(counts) - sum(not (entry.new_axis or entry.ellipsis) for entry in self.entries)
        return [axis + rank if axis < 0 else axis for axis in axes]

    def by_direction(self, step: Bound, forward: Bound, backward: Bound) -> Bound:
        if isinstance(step, int):
            return forward if step > 0 else backward
        return self.op("Where", self.op("Less", step, 0), backward, forward)

    def span(self, position: int, axis: int) -> _Span:
        entry, step = self.entries[position], self.bound(2, position)
        start = self.by_direction(step, 0, -1) if entry.no_begin else self.bound(0, position)
        end = self.by_direction(step, INT64_MAX, INT64_MIN) if entry.no_end else self.bound(1, position)
        if isinstance(step, int) and step > 0:
            return _Span(start, end, axis, step)

        size = self.shape[axis] if self.shape else -1
        if not entry.no_end:
            # Going backwards, onnxruntime takes the largest int32 and int64 to mean "to the front".
            if isinstance(end, str):
                end = self.op("Where", self.op("Less", self.dims(self.x, axis), end), self.dims(self.x, axis), end)
            elif end in (np.iinfo(np.int32).max, INT64_MAX):
                end -= 1
        # Going backwards from before the first element, TensorFlow takes nothing. ONNX starts at that element.
        if entry.no_begin or (isinstance(start, int) and start >= -max(size, 1)) or (isinstance(end, int) and end >= 0):
            return _Span(start, end, axis, step)
        if isinstance(start, int) and size >= 0:
            return _Span(start, self.by_direction(step, end, 0), axis, step)
        is_before = self.op("Less", start, self.op("Sub", 0, self.dims(self.x, axis)))
        return _Span(start, self.by_direction(step, end, self.op("Where", is_before, 0, end)), axis, step)

    def vector(self, bounds: tuple) -> Any:
        if all(isinstance(bound, int) for bound in bounds):
            return list(bounds)
        return bounds[0] if len(bounds) == 1 else self.concat(*([b] if isinstance(b, int) else b for b in bounds))

    def result(self) -> str:
        spans, indices = [], {}
        for position, (entry, axis) in enumerate(zip(self.entries, self.axes("new_axis"))):
            if entry.shrink:
                index = indices[axis] = self.bound(0, position)
                if isinstance(index, int):
                    spans.append(_Span(index, index + 1 or INT64_MAX, axis, 1))
            elif not (entry.ellipsis or entry.new_axis):
                spans.append(self.span(position, axis))

        x, spans = self.x, [span for span in spans if span != (0, INT64_MAX, span.axis, 1)]
        if spans:
            starts, ends, axes, steps = map(self.vector, zip(*spans))
            x = self.slice(x, starts, ends, axes, None if steps == [1] * len(spans) else steps)
        for axis, index in indices.items():
            if isinstance(index, str):
                x = self.op("Gather", x, index, axis=axis)
        x = self.squeeze(x, *indices)
        return self.unsqueeze(x, *(axis for axis, entry in zip(self.axes("shrink"), self.entries) if entry.new_axis))


@tf_op("StridedSlice")
class StridedSlice:
    @classmethod
    def version_1(cls, ctx: Graph, node: Node, **kwargs: Any) -> None:
        slicer = _Slicer(ctx, node)
        slicer.replace(node, slicer.result())
