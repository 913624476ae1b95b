# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.rewriter.rnn_directions - prove that two recurrent nodes are the two directions of one
"""

from typing import Any, NamedTuple

from tf2onnx import tf_nodes
from tf2onnx.graph import Graph, Node


class _View(NamedTuple):
    """A tensor as `root` with its axes permuted, and reversed along the first by each of `reversals`."""

    root: str
    perm: tuple[int, ...]
    reversals: tuple


def _lengths_key(g: Graph, lengths: str) -> Any:
    if not lengths:
        return None
    node = tf_nodes.producer(g, lengths)
    if node.type == "Cast":
        return _lengths_key(g, node.input[0])
    return node.get_tensor_value() if node.is_const() else tf_nodes.source(g, lengths)


def _view(g: Graph, tensor: str) -> _View:
    perm: tuple[int, ...] = (0, 1, 2)
    reversals: list[Any] = []
    while True:
        node = tf_nodes.producer(g, tensor)
        argument = tf_nodes.constant(g, node.input[1]) if len(node.input) == 2 else None
        if node.type == "Transpose" and argument:
            perm = tuple(argument[axis] for axis in perm)
        elif node.type == "ReverseV2" and argument in ([perm[0]], [perm[0] - 3]):
            reversals.append(None)
        elif (
            node.type == "ReverseSequence"
            and (node.get_attr_value("seq_dim"), node.get_attr_value("batch_dim")) == perm[:2]
        ):
            reversals.append(_lengths_key(g, node.input[1]))
        else:
            return _View(tf_nodes.source(g, tensor), perm, tuple(reversals))
        tensor = node.input[0]


def _restores_order(g: Graph, node: Node, lengths: Any) -> bool:
    """Whether `node`, which takes the backward outputs, reverses them in time or picks the last."""
    if node.type == "StridedSlice":
        return lengths is None and _view(g, node.input[0]).perm[0] == 0
    before = _view(g, node.input[0])
    if node.type == "ReverseV2":
        return lengths is None and tf_nodes.constant(g, node.input[1]) == [before.perm.index(0)]
    axes = node.get_attr_value("seq_dim"), node.get_attr_value("batch_dim")
    return axes == (before.perm.index(0), before.perm.index(1)) and _lengths_key(g, node.input[1]) == lengths


def are_two_directions(g: Graph, forward: Node, backward: Node, output_users: list[Node]) -> bool:
    lengths = _lengths_key(g, forward.input[4])
    x = _view(g, forward.input[0])
    return (
        lengths == _lengths_key(g, backward.input[4])
        and _view(g, backward.input[0]) == x._replace(reversals=(lengths, *x.reversals))
        and all(_restores_order(g, node, lengths) for node in output_users)
        and forward not in g.extract_sub_graph_nodes(backward.input[5:])
        and backward not in g.extract_sub_graph_nodes(forward.input[5:])
    )
