# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.rewriter.scan_output_rewriter - collect what a loop writes to a list, and store it after the loop

A tensor that is updated in each step is copied in each step. The scan outputs of a Loop take linear time.
"""

import numpy as np
from onnx import TensorProto

from tf2onnx import tf_nodes
from tf2onnx.graph import Node
from tf2onnx.node_builder import INT64_MAX, NodeBuilder
from tf2onnx.program import Program
from tf2onnx.tensor_lists import TensorList, find_lists
from tf2onnx.while_loop import WhileLoop, while_loops


def _only_write(loop: WhileLoop, variable: int) -> Node | None:
    """The node that writes the next, the previous or the same element in each step, if nothing else uses the list."""
    write = loop.producer(loop.result(variable))
    if write.type != "TensorListSetItem":
        return None
    if loop.increment(loop.variable(write.input[1])) not in (1, -1) and loop.constant(write.input[1]) is None:
        return None
    is_alone = (
        tf_nodes.users(loop.body, loop.body.input_names[variable]) == [write]
        and len(tf_nodes.users(loop.body, write.output[0])) == 1
        and not tf_nodes.users(loop.cond, loop.cond.input_names[variable])
    )
    return write if is_alone and loop.variable(write.input[0]) == variable else None


def _fills_list(loop: WhileLoop, variable: int, write: Node) -> bool:
    """Whether the list ends up as exactly the elements that the loop writes, in that order."""
    empty = tf_nodes.producer(loop.graph, loop.node.input[variable])
    if empty.type != "TensorListReserve" or not loop.counts_steps(loop.variable(write.input[1])):
        return False
    size, limits = tf_nodes.scalar(loop.graph, empty.input[1]), loop.limits()
    keys = [loop.key(limit) for limit in limits or []]
    reaches_size = [key == size or (isinstance(key, int) and isinstance(size, int) and key > size) for key in keys]
    return size == 0 or (bool(keys) and all(reaches_size))


def _collect(loop: WhileLoop, variable: int, write: Node, tensor_list: TensorList) -> None:
    graph, b = loop.graph, NodeBuilder(loop.graph, loop.node.name)
    before, after = loop.node.input[variable], loop.node.output[variable]
    users, shape = graph.find_output_consumers(after), tensor_list.element_shape()
    fills_list = _fills_list(loop, variable, write)
    element_shape = b.tensor(np.array(-1 if shape is None else shape, np.int32))

    def make(
        op_type: str, *inputs: str, dtype: int = TensorProto.UNDEFINED, shape: list | None = None, **attr: int
    ) -> str:
        attr["element_dtype"] = tensor_list.dtype
        return graph.make_node(
            op_type, list(inputs), attr, op_name_scope=b.scope, skip_conversion=False, shapes=[shape], dtypes=[dtype]
        ).output[0]

    # The handler of While makes a scan output of a list that is still there when it runs.
    marker = make("TensorListReserve", element_shape, b.tensor(0), is_scan_output=1)
    graph.replace_input(loop.node, before, marker, variable)
    rows = make(
        "TensorListStack", after, element_shape, dtype=tensor_list.dtype, shape=None if shape is None else [-1, *shape]
    )
    if fills_list:
        filled = make("TensorListFromTensor", rows, element_shape)
    elif (index := loop.constant(write.input[1])) is not None:
        # Keras keeps the last output of a recurrent layer in this way.
        last = b.slice(rows, [-1], [INT64_MAX], [0])
        empty = tf_nodes.producer(graph, before)
        if graph.opset < 11 and empty.type == "TensorListReserve" and tf_nodes.constant(graph, empty.input[1]) == 1:
            filled = make("TensorListFromTensor", last, element_shape)
        else:
            filled = make("TensorListScatterIntoExistingList", before, last, b.op("Expand", index, b.dims(last, 0)))
    else:
        counter = loop.variable(write.input[1])
        start, step = b.cast(loop.node.input[counter]), 1 if loop.increment(counter) == 1 else -1
        end = b.op("Add", start, b.op("Mul", b.squeeze(b.dims(rows, 0), 0), step))
        filled = make("TensorListScatterIntoExistingList", before, rows, b.op("Range", start, end, step))
    graph.replace_all_inputs(after, filled, ops=users)


def rewrite_scan_outputs(program: Program) -> None:
    loops = list(while_loops(program))
    lists = {place: found for found in (find_lists(program) if loops else []) for place in found.places}
    collected = [
        (loop, variable, write, tensor_list)
        for loop in loops
        for variable in loop.variables
        if (tensor_list := lists.get((loop.graph, loop.node.input[variable])))
        and (write := _only_write(loop, variable))
        and not tensor_list.is_ragged()
    ]
    for arguments in collected:
        _collect(*arguments)
    for graph in dict.fromkeys(loop.graph for loop, *_ in collected):
        graph.delete_unused_nodes(graph.outputs)
