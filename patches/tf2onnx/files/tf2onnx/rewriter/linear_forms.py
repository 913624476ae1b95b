# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.rewriter.linear_forms - prove that two small integer tensors differ by a constant
"""

from collections import Counter
from functools import cache
from typing import Any

import numpy as np

from tf2onnx.graph import Graph, Node
from tf2onnx.tf_nodes import numpy_index

_LARGEST_SIZE = 64
_OPERATORS = {"Identity", "Snapshot", "Add", "AddV2", "Sub", "Pack", "ConcatV2", "Reshape", "ExpandDims", "Squeeze"}


class _Sum:
    """A sum of unknown integers, each with a factor. The key None holds the constant term."""

    def __init__(self, factors: dict[Any, int]) -> None:
        self.factors = {key: factor for key, factor in factors.items() if factor}

    def __add__(self, other: "_Sum") -> "_Sum":
        factors = Counter(self.factors)
        factors.update(other.factors)
        return _Sum(factors)

    def __sub__(self, other: "_Sum") -> "_Sum":
        return self + _Sum({key: -factor for key, factor in other.factors.items()})


def _apply(node: Node, operands: list[np.ndarray], shape: list[int]) -> Any:
    if node.type in ("Add", "AddV2"):
        return operands[0] + operands[1]
    if node.type == "Sub":
        return operands[0] - operands[1]
    if node.type == "Pack":
        return np.stack(operands, node.get_attr_value("axis", 0))
    if node.type == "ConcatV2":
        return np.concatenate(operands[:-1], node.inputs[-1].get_tensor_value())
    if node.type == "StridedSlice":
        return operands[0][numpy_index(node)]
    return operands[0].reshape(shape)


def constant_difference(graph: Graph, first: str, second: str) -> np.ndarray | None:
    """Return first - second if that is the same for all inputs of the graph, and otherwise None."""

    @cache
    def evaluate(tensor: str) -> Any:
        node, shape = graph.get_node_by_output(tensor), graph.get_shape(tensor)
        if shape is None or -1 in shape or np.prod(shape) > _LARGEST_SIZE:
            return None
        if node.is_const():
            values = node.get_tensor_value(as_list=False).flat
            return np.array([_Sum({None: int(value)}) for value in values]).reshape(shape)
        if node.type in _OPERATORS or numpy_index(node) is not None:
            operands = [evaluate(name) for name in node.input]
            if all(operand is not None for operand in operands):
                return np.asarray(_apply(node, operands, shape))
        return np.array([_Sum({(tensor, index): 1}) for index in np.ndindex(*shape)]).reshape(shape)

    if evaluate(first) is None or evaluate(second) is None:
        return None
    difference = evaluate(first) - evaluate(second)
    if any(entry.factors.keys() - {None} for entry in difference.flat):
        return None
    return np.array([entry.factors.get(None, 0) for entry in difference.flat]).reshape(difference.shape)
