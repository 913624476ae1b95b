# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.rewriter.tensor_array_rewriter - turn TF1 TensorArrays into TensorLists

Next to its handle, every operation on a TensorArray takes a "flow" that orders it after the writes before it. The
flow is passed around exactly as a list would be, so it becomes the list.
"""

import numpy as np
from onnx import TensorProto

from tf2onnx import tf_nodes, utils
from tf2onnx.graph import Graph, Node

_OPERATORS = {
    "TensorArrayWriteV3": "TensorListSetItem",
    "TensorArrayReadV3": "TensorListGetItem",
    "TensorArrayScatterV3": "TensorListScatterIntoExistingList",
    "TensorArrayGatherV3": "TensorListGather",
    "TensorArrayConcatV3": "TensorListConcatV2",
    "TensorArraySizeV3": "TensorListLength",
}


def _loop_variable(g: Graph, tensor: str) -> tuple[Node, Node] | None:
    """The producers of the first and of the next value, if `tensor` is a variable in the body of a loop."""
    switch = tf_nodes.producer(g, tensor)
    if switch.type != "Switch" or switch.inputs[1].type != "LoopCond":
        return None
    enter, following = sorted(switch.inputs[0].inputs, key=lambda node: node.type != "Enter")
    return tf_nodes.producer(g, enter.input[0]), tf_nodes.producer(g, following.input[0])


def _is_written_in_order(g: Graph, write: Node) -> bool:
    """Whether step i of a loop writes element i of a new array."""
    index, flow = _loop_variable(g, write.input[1]), _loop_variable(g, write.input[3])
    if not (index and flow and flow[0].type == "TensorArrayV3" and flow[1] is write):
        return False
    start, step = index
    return (
        tf_nodes.constant(g, start.output[0]) == 0
        and step.type in tf_nodes.ADD
        and any(
            tf_nodes.source(g, old) == tf_nodes.source(g, write.input[1]) and tf_nodes.constant(g, amount) == 1
            for old, amount in (step.input, step.input[::-1])
        )
    )


def _suits_loop_rewriters(g: Graph, node: Node) -> bool:
    """Those unstack an array before a loop and read it inside, or fill it inside and stack it afterwards."""
    flow = tf_nodes.producer(g, node.input[-1])
    match node.type:
        case "TensorArrayWriteV3":
            return _is_written_in_order(g, node)
        case "TensorArrayScatterV3":
            return flow.type == "TensorArrayV3" and _range_length(g, node.input[1]) is not None
        case "TensorArrayReadV3" if flow.type == "Enter":
            return flow.inputs[0].type == "TensorArrayScatterV3" and bool(_loop_variable(g, node.input[1]))
        case "TensorArrayGatherV3":
            return flow.type == "Exit" and _range_length(g, node.input[1]) is not None
    return node.type == "TensorArraySizeV3" and flow.type == "Exit"


def _range_length(g: Graph, indices: str) -> str | int | None:
    """n, if `indices` are 0 to n - 1."""
    node = tf_nodes.producer(g, indices)
    if node.type == "Range" and [tf_nodes.constant(g, bound) for bound in node.input[::2]] == [0, 1]:
        return node.input[1]
    values = tf_nodes.constant(g, indices)
    return len(values) if values is not None and values == list(range(len(values))) else None


def _as_list_operation(g: Graph, node: Node, unknown_shape: str) -> tuple[str, list[str]]:
    *operands, flow = node.input[1:]
    length = _range_length(g, operands[0]) if node.type in ("TensorArrayScatterV3", "TensorArrayGatherV3") else None
    if node.type == "TensorArrayGatherV3" and isinstance(length, str):
        size = tf_nodes.producer(g, length)
        if size.type in ("TensorArraySizeV3", "TensorListLength") and flow in size.input:
            return "TensorListStack", [flow, unknown_shape]
    if node.type == "TensorArrayScatterV3":
        empty = tf_nodes.producer(g, flow)
        is_whole = empty.type == "TensorListReserve" and tf_nodes.scalar(g, empty.input[1]) in (
            0,
            tf_nodes.size_of(g, operands[1], 0),
        )
        if length is not None and is_whole:
            return "TensorListFromTensor", [operands[1], unknown_shape]
        operands.reverse()
    return _OPERATORS[node.type], [flow, *operands]


def rewrite_tensor_arrays(g: Graph) -> None:
    """Replace all TensorArrays, unless the rewriters of TF1 loops convert them exactly."""
    operations = [node for node in g.get_nodes() if node.type in _OPERATORS]
    if all(_suits_loop_rewriters(g, node) for node in operations):
        return

    unknown_shape = g.make_const(utils.make_name("unknown_shape"), np.array(-1, np.int32)).output[0]
    for array in [node for node in g.get_nodes() if node.type == "TensorArrayV3"]:
        empty = g.make_node(
            "TensorListReserve",
            [unknown_shape, array.input[0]],
            {"element_dtype": array.get_attr_value("dtype")},
            op_name_scope=array.name,
            skip_conversion=False,
            shapes=[[]],
            dtypes=[TensorProto.UNDEFINED],
        )
        g.replace_all_inputs(array.output[1], empty.output[0])
    for node in operations:
        node.type, inputs = _as_list_operation(g, node, unknown_shape)
        g.replace_inputs(node, inputs)
        if node.type == "TensorListSetItem":
            node.set_attr("resize_if_index_out_of_bounds", 1)
        elif node.type == "TensorListFromTensor":
            node.set_attr("element_dtype", g.get_dtype(inputs[0]))
