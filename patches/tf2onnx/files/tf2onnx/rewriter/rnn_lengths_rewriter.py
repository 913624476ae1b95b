# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.rewriter.rnn_lengths_rewriter - give sequence_lens the meaning that it has in TensorFlow
"""

from onnx import TensorProto

from tf2onnx import tf_nodes
from tf2onnx.graph import Graph, Node
from tf2onnx.node_builder import NodeBuilder


def _honour_lengths(g: Graph, rnn: Node) -> None:
    b, x, lengths = NodeBuilder(g, rnn.name), rnn.input[0], rnn.input[4]
    values, shape = tf_nodes.constant(g, lengths), g.get_shape(x)
    if values and shape and 0 < min(values) and max(values) <= shape[0]:
        return

    # A row that is longer than the input takes every step.
    steps, zero = b.cast(b.dims(x, 0), TensorProto.INT32), b.scalar_like(lengths, 0)
    has_steps = b.op("Greater", lengths, zero)
    clipped = b.op("Where", has_steps, b.op("Where", b.op("Less", lengths, steps), lengths, steps), zero)
    g.replace_input(rnn, lengths, clipped, 4)

    # A row without steps keeps its initial state. onnxruntime gives it zeros.
    for initial, final in zip(rnn.input[5:], rnn.output[1:]):
        if not tf_nodes.is_zeros(g, initial) and (users := g.find_output_consumers(final)):
            g.replace_all_inputs(final, b.op("Where", b.unsqueeze(has_steps, 1), final, initial), ops=users)


def rewrite_rnn_lengths(g: Graph, ops: list[Node]) -> list[Node]:
    for node in list(ops):
        if node.type in ("LSTM", "GRU") and node.input[4] and g.opset >= 9:
            _honour_lengths(g, node)
    return g.get_nodes()
