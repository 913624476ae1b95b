# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.node_builder - write ONNX expressions without regard to the opset
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from onnx import TensorProto

from tf2onnx import utils
from tf2onnx.graph_builder import GraphBuilder

if TYPE_CHECKING:
    from tf2onnx.graph import Graph, Node

# The name of a tensor, or the value of a constant. Python's integers stand for int64.
Operand = str | int | list | np.ndarray

INT64_MAX = np.iinfo(np.int64).max
INT64_MIN = np.iinfo(np.int64).min
FLOATS = (TensorProto.FLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE)


class NodeBuilder:
    """Adds ONNX nodes to a graph, in place of or next to the node called `scope`."""

    def __init__(self, graph: "Graph", scope: str) -> None:
        self.graph = graph
        self.scope = scope

    def tensor(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        value = operand if isinstance(operand, np.ndarray) else np.array(operand, np.int64)
        return self.graph.make_const(utils.make_name(self.scope), value).output[0]

    def op(self, op_type: str, *operands: Operand, **attr: Any) -> str:
        inputs = [self.tensor(operand) for operand in operands]
        return self.graph.make_node(op_type, inputs, attr, op_name_scope=self.scope).output[0]

    def replace(self, node: "Node", *results: str) -> None:
        """Remove `node`. Its outputs keep their names, shapes and types, and are now `results`."""
        shapes, dtypes = node.output_shapes, node.output_dtypes
        self.graph.remove_node(node.name)
        for result, output, shape, dtype in zip(results, node.output, shapes, dtypes):
            self.graph.make_node(
                "Identity", [result], outputs=[output], op_name_scope=self.scope, shapes=[shape], dtypes=[dtype]
            )

    def require_opset(self, opset: int, feature: str) -> None:
        utils.make_sure(self.graph.opset >= opset, "opset %s or later is required for %s", opset, feature)

    def scalar_like(self, x: str, value: float) -> np.ndarray:
        return np.array(value, utils.map_onnx_to_numpy_type(self.graph.get_dtype(x)))

    def cast(self, x: str, dtype: int = TensorProto.INT64) -> str:
        return x if self.graph.get_dtype(x) == dtype else self.op("Cast", x, to=dtype)

    def concat(self, *parts: str | list, axis: int = 0) -> str:
        if axis == 0 and all(isinstance(part, list) for part in parts):
            return self.tensor([entry for part in parts for entry in part])
        return self.op("Concat", *(part for part in parts if part != []), axis=axis)

    def unsqueeze(self, x: str, *axes: int) -> str:
        return GraphBuilder(self.graph).make_unsqueeze({"data": x, "axes": list(axes)}) if axes else x

    def squeeze(self, x: str, *axes: int) -> str:
        return GraphBuilder(self.graph).make_squeeze({"data": x, "axes": list(axes)}) if axes else x

    def slice(self, x: str, starts: Operand, ends: Operand, axes: list[int], steps: Operand | None = None) -> str:
        arguments = {"data": x, "starts": starts, "ends": ends, "axes": axes}
        if steps is not None:
            self.require_opset(10, "strides other than 1")
            arguments["steps"] = steps
        return GraphBuilder(self.graph).make_slice(arguments)

    def dims(self, x: str, *axes: int) -> str:
        """The sizes of `x` along `axes`, as a vector."""
        return self.op("Gather", self.op("Shape", x), list(axes))

    def reshape(self, x: str, shape: str | list[int], rank: int) -> str:
        """Reshape `x` to `rank` axes. A size of 0 means 0; by default ONNX copies the input's size instead."""
        if isinstance(shape, list) and 0 not in shape:
            return self.op("Reshape", x, shape)
        if self.graph.opset >= 14:
            return self.op("Reshape", x, shape, allowzero=1)
        if self.graph.opset >= 8:
            # Give an empty input the size 0 along every axis, so that copying a size does no harm.
            has_elements = self.cast(self.cast(self.op("Size", x), TensorProto.BOOL))
            column = self.op("Reshape", x, [-1] + [1] * (rank - 1))
            x = self.op("Expand", column, self.op("Mul", has_elements, [1] * rank))
        return self.op("Reshape", x, shape)

    def pad(self, x: str, pads: str | list[int]) -> str:
        """Pad `x` with zeros. `pads` holds the amounts before each axis, then those after."""
        if isinstance(pads, list) and not any(pads):
            return x
        dtype = self.graph.get_dtype(x)
        if isinstance(pads, str) or dtype in (TensorProto.INT64, TensorProto.UINT64):
            self.require_opset(11, "non-constant padding and for padding 64-bit integers")
        if self.graph.opset < 11:
            padded = self.op("Pad", x if dtype in FLOATS else self.cast(x, TensorProto.DOUBLE), pads=pads)
        else:
            has_no_kernel = dtype in (TensorProto.BOOL, TensorProto.INT16, TensorProto.UINT16)
            padded = self.op("Pad", self.cast(x, TensorProto.INT32) if has_no_kernel else x, pads)
        return self.cast(padded, dtype)
