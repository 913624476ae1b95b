# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.tf_nodes - questions about TensorFlow nodes that are not converted yet
"""

from typing import Any, NamedTuple

import numpy as np

from tf2onnx.graph import Graph, Node

ADD = ("Add", "AddV2")


def source(graph: Graph, tensor: str) -> str:
    """The tensor that `tensor` is a copy of."""
    while (node := graph.get_node_by_output(tensor)).type in ("Identity", "Snapshot"):
        tensor = node.input[0]
    return tensor


def producer(graph: Graph, tensor: str) -> Node:
    return graph.get_node_by_output(source(graph, tensor))


def users(graph: Graph, tensor: str) -> list[Node]:
    """The nodes that use `tensor` or a copy of it. The copy that is an output of the graph counts as one."""
    found = []
    for node in graph.find_output_consumers(tensor):
        is_copy = node.type == "Identity" and node.output[0] not in graph.outputs
        found += users(graph, node.output[0]) if is_copy else [node]
    return found


def constant(graph: Graph, tensor: str) -> Any:
    """The value of `tensor` as a number or a list, or None if it is not a constant."""
    node = producer(graph, tensor)
    return node.get_tensor_value() if node.is_const() else None


def is_zeros(graph: Graph, tensor: str) -> bool:
    node = producer(graph, tensor)
    if node.type == "Fill":
        return is_zeros(graph, node.input[1])
    if node.type in ("Unsqueeze", "ExpandDims", "Concat"):
        return all(is_zeros(graph, part) for part in (node.input if node.type == "Concat" else node.input[:1]))
    return node.type == "ZerosLike" or (node.is_const() and not np.any(node.get_tensor_value(as_list=False)))


class SliceEntry(NamedTuple):
    """The mask bits of one entry of a StridedSlice. Of the first three, at most one is set."""

    ellipsis: bool
    new_axis: bool
    shrink: bool
    no_begin: bool
    no_end: bool


def slice_entry(node: Node, position: int) -> SliceEntry:
    ellipsis, new_axis, shrink, no_begin, no_end = (
        bool(node.get_attr_value(f"{mask}_mask", 0) >> position & 1)
        for mask in ("ellipsis", "new_axis", "shrink_axis", "begin", "end")
    )
    return SliceEntry(ellipsis, new_axis and not ellipsis, shrink and not (ellipsis or new_axis), no_begin, no_end)


def numpy_index(node: Node) -> tuple | None:
    """The index that a StridedSlice with constant bounds stands for. None for any other node."""
    bounds = [constant(node.graph, bound) for bound in node.input[1:]] if node.type == "StridedSlice" else [None]
    if None in bounds:
        return None
    index: list[Any] = []
    for position, (begin, end, stride) in enumerate(zip(*bounds)):
        entry = slice_entry(node, position)
        span = slice(None if entry.no_begin else begin, None if entry.no_end else end, stride)
        index.append(... if entry.ellipsis else None if entry.new_axis else begin if entry.shrink else span)
    return tuple(index)


def size_of(graph: Graph, tensor: str, axis: int) -> Any:
    """A key for the size of an axis, to compare with the result of `scalar`."""
    shape, node = graph.get_shape(tensor), producer(graph, tensor)
    if shape and shape[axis] >= 0:
        return shape[axis]
    if node.type in ("ReverseV2", "ReverseSequence"):
        return size_of(graph, node.input[0], axis)
    if node.type == "Transpose" and len(node.input) == 2 and (perm := constant(graph, node.input[1])):
        return size_of(graph, node.input[0], perm[axis])
    return source(graph, tensor), axis


def scalar(graph: Graph, tensor: str) -> Any:
    """A key for an integer: its value if it is a constant. Integers that have equal keys are equal."""
    node = producer(graph, tensor)
    if node.is_const():
        return node.get_tensor_value()
    index = numpy_index(node)
    if index and isinstance(index[0], int) and (shape := producer(graph, node.input[0])).type == "Shape":
        return size_of(graph, shape.input[0], index[0])
    return source(graph, tensor)
