# SPDX-License-Identifier: Apache-2.0

"""
scatter_nd - ScatterNd, which adds up the updates that have the same index
"""

from typing import Any

import numpy as np
from onnx import TensorProto

from tf2onnx import tf_nodes, utils
from tf2onnx.graph import Graph, Node
from tf2onnx.handler import tf_op
from tf2onnx.node_builder import FLOATS, INT64_MAX, NodeBuilder


def _are_distinct(ctx: Graph, indices: str) -> bool:
    node = tf_nodes.producer(ctx, indices)
    if node.is_const():
        rows = node.get_tensor_value(as_list=False)
        return len(np.unique(rows.reshape(-1, rows.shape[-1]), axis=0)) == np.prod(rows.shape[:-1])
    return node.type == "Transpose" and node.inputs[0].type == "NonZero"


def _sum_repeats(b: NodeBuilder, indices: str, updates: str, shape: str) -> tuple[str, str]:
    """Distinct indices, and the sum of the updates for each. Sorting puts equal indices next to each other."""
    depth, dtype = (b.graph.get_shape(indices) or [-1])[-1], b.graph.get_dtype(updates)
    (rank,) = b.graph.get_shape(shape) or [-1]
    utils.make_sure(depth > 0 and rank > 0, "opset 16 is required for indices or a shape of unknown length")
    indices = b.op("Reshape", indices, [-1, depth])
    count = b.dims(indices, 0)
    updates = b.reshape(updates, b.concat(count, b.slice(shape, [depth], [INT64_MAX], [0])), 1 + rank - depth)

    keys = b.op("Gather", indices, 0, axis=1)
    for axis in range(1, depth):
        keys = b.op("Add", b.op("Mul", keys, b.op("Gather", shape, axis)), b.op("Gather", indices, axis, axis=1))
    keys, order = b.graph.make_node("TopK", [keys, count], {"axis": 0}, output_count=2, op_name_scope=b.scope).output
    indices, updates = b.op("Gather", indices, order), b.op("Gather", updates, order)
    differs = b.op("Not", b.op("Equal", b.concat([-1], keys), b.concat(keys, [-1])))
    is_first, is_last = b.slice(differs, [0], [-1], [0]), b.slice(differs, [1], [INT64_MAX], [0])

    def keep(x: str, condition: str = is_last) -> str:
        return b.op("Compress", x, condition, axis=0)

    # An update that is alone is taken as it is, and stays out of the running sum.
    is_alone = b.unsqueeze(b.op("And", is_first, is_last), *range(1, 1 + rank - depth))
    wide = b.cast(updates, TensorProto.DOUBLE if dtype in FLOATS else TensorProto.INT64)
    wide = b.op("Where", is_alone, b.scalar_like(wide, 0), wide)
    sums = b.op("Sub", keep(b.op("CumSum", wide, 0)), keep(b.op("CumSum", wide, 0, exclusive=1), is_first))
    return keep(indices), b.op("Where", keep(is_alone), keep(updates), b.cast(sums, dtype))


@tf_op("ScatterNd")
class ScatterNd:
    @classmethod
    def version_11(cls, ctx: Graph, node: Node, **kwargs: Any) -> None:
        b = NodeBuilder(ctx, node.name)
        indices, updates, shape = b.cast(node.input[0]), node.input[1], b.cast(node.input[2])
        zeros, attr = b.op("Expand", b.scalar_like(updates, 0), shape), {}
        if not _are_distinct(ctx, node.input[0]):
            if ctx.opset >= 16:
                attr = {"reduction": "add"}
            elif ctx.get_dtype(updates) != TensorProto.BOOL:
                indices, updates = _sum_repeats(b, indices, updates, shape)
        b.replace(node, b.op("ScatterND", zeros, indices, updates, **attr))
