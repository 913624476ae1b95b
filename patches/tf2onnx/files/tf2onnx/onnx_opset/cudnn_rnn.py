# SPDX-License-Identifier: Apache-2.0

"""
cudnn_rnn - CudnnRNNV3, which Keras traces an LSTM or a GRU to where it sees a GPU
"""

from typing import Any

from tf2onnx import utils
from tf2onnx.graph import Graph, Node
from tf2onnx.handler import tf_op
from tf2onnx.node_builder import NodeBuilder

# For each of ONNX's gates, its position among cuDNN's: i, f, c, o for an LSTM and r, z, h for a GRU.
_GATES = {"lstm": [0, 3, 1, 2], "gru": [1, 0, 2]}


def _weights(b: NodeBuilder, params: str, gates: list[int], width: int, size: int) -> list[str]:
    """W, R and B. `params` holds the gates' input kernels, their recurrent kernels, and then two sets of biases."""
    weights, offset = [], 0
    for order, shape in [
        (gates, [size, width]),
        (gates, [size, size]),
        (gates + [len(gates) + i for i in gates], [size, 1]),
    ]:
        length = shape[0] * shape[1]
        parts = [b.slice(params, [offset + i * length], [offset + (i + 1) * length], [0]) for i in order]
        weights.append(b.op("Reshape", b.concat(*parts), [1, -1, shape[1]] if order == gates else [1, -1]))
        offset += len(order) * length
    return weights


@tf_op("CudnnRNNV3")
class CudnnRNNV3:
    @classmethod
    def version_7(cls, ctx: Graph, node: Node, **kwargs: Any) -> None:
        b, mode = NodeBuilder(ctx, node.name), node.get_attr_str("rnn_mode")
        x, h, c, params, lengths = node.input
        time_major = node.get_attr_value("time_major", True)
        x_shape, h_shape = ctx.get_shape(x) or [-1] * 3, ctx.get_shape(h) or [-1] * 3
        utils.make_sure(mode in _GATES, "rnn_mode %s is not supported", mode)
        utils.make_sure(node.get_attr_str("input_mode") == "linear_input", "input_mode must be linear_input")
        utils.make_sure(not node.get_attr_value("num_proj"), "a projection is not supported")
        utils.make_sure(h_shape[0 if time_major else 1] == 1, "only one layer in one direction is supported")
        utils.make_sure(x_shape[2] > 0 and h_shape[2] > 0, "the sizes of the input and the state must be known")

        def swap(tensor: str) -> str:
            return tensor if time_major else b.op("Transpose", tensor, perm=[1, 0, 2])

        states = [swap(state) for state in ([h, c] if mode == "lstm" else [h])]
        inputs = [swap(x), *_weights(b, params, _GATES[mode], x_shape[2], h_shape[2]), lengths, *states]
        attr = {"hidden_size": h_shape[2]} | ({"linear_before_reset": 1} if mode == "gru" else {})
        y, *finals = ctx.make_node(
            mode.upper(), inputs, attr, output_count=1 + len(states), op_name_scope=node.name
        ).output
        b.replace(node, swap(b.squeeze(y, 1)), *map(swap, finals))
