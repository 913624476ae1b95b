# SPDX-License-Identifier: Apache-2.0

"""
floor_division - FloorDiv and FloorMod, which round down where ONNX's Div rounds towards zero
"""

from typing import Any

from tf2onnx.graph import Graph, Node
from tf2onnx.handler import tf_op
from tf2onnx.node_builder import FLOATS, NodeBuilder

_MOVES_FIRST_INPUT = ("Identity", "Cast", "Slice", "Gather", "Squeeze", "Unsqueeze", "Reshape")


def _is_size_arithmetic(ctx: Graph, tensors: list[str]) -> bool:
    """Whether `tensors` come from sizes in a way that cannot make them negative."""
    pending, seen = list(tensors), set()
    while pending:
        node = ctx.get_node_by_output(pending.pop())
        if node in seen or node.type in ("Shape", "Size"):
            continue
        seen.add(node)
        if node.type in _MOVES_FIRST_INPUT:
            pending.append(node.input[0])
        elif node.type in ("Add", "Mul", "Div", "Concat"):
            pending += node.input
        elif not (node.is_const() and (node.get_tensor_value(as_list=False) >= 0).all()):
            return False
    return True


def _integer_remainder(b: NodeBuilder, x: str, y: str) -> str:
    def truncated(x: str) -> str:
        return b.op("Sub", x, b.op("Mul", b.op("Div", x, y), y))

    return b.op("Mod", x, y) if b.graph.opset >= 10 else truncated(b.op("Add", truncated(x), y))


def _float_remainder(b: NodeBuilder, x: str, y: str) -> str:
    if b.graph.opset < 10:
        return b.op("Sub", x, b.op("Mul", b.op("Floor", b.op("Div", x, y)), y))
    remainder = b.op("Mod", x, y, fmod=1)
    signs_differ = b.op("Less", b.op("Mul", remainder, b.op("Sign", y)), b.scalar_like(x, 0))
    return b.op("Where", signs_differ, b.op("Add", remainder, y), remainder)


@tf_op("FloorDiv")
class FloorDiv:
    @classmethod
    def version_7(cls, ctx: Graph, node: Node, **kwargs: Any) -> None:
        b, (x, y) = NodeBuilder(ctx, node.name), node.input
        if ctx.get_dtype(x) in FLOATS:
            b.replace(node, b.op("Floor", b.op("Div", x, y)))
        elif _is_size_arithmetic(ctx, node.input):
            node.type = "Div"
        else:
            b.replace(node, b.op("Div", b.op("Sub", x, _integer_remainder(b, x, y)), y))


@tf_op("FloorMod")
class FloorMod:
    @classmethod
    def version_7(cls, ctx: Graph, node: Node, **kwargs: Any) -> None:
        b, (x, y) = NodeBuilder(ctx, node.name), node.input
        b.replace(node, (_float_remainder if ctx.get_dtype(x) in FLOATS else _integer_remainder)(b, x, y))
