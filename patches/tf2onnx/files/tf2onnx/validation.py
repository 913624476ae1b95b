# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.validation - refuse a graph that is not valid ONNX
"""

from collections.abc import Iterator

import onnx

from tf2onnx import utils
from tf2onnx.graph import Graph, Node
from tf2onnx.handler import tf_op
from tf2onnx.schemas import get_schema


class ConversionError(ValueError):
    """Some nodes have no exact equivalent in ONNX."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n  ".join(["The model cannot be converted:", *self.problems])


def describe(name: str, op_type: str, cause: object) -> str:
    return f"node '{name}' ({op_type}): {str(cause).removeprefix('make_sure failure: ')}"


def _needed_nodes(graph: Graph) -> Iterator[Node]:
    for node in graph.extract_sub_graph_nodes(graph.outputs) if graph.outputs else graph.get_nodes():
        yield node
        for body in (node.get_body_graphs() or {}).values():
            yield from _needed_nodes(body)


def _is_unconverted(node: Node) -> bool:
    if not utils.is_onnx_domain(node.domain) or node.is_const() or node.is_graph_input():
        return False
    had_no_handler = not node.need_skip() and tf_op.find_effective_op(node.type) is None
    return had_no_handler or get_schema(node.type, node.graph.opset) is None


def unsupported(node: Node) -> str:
    return describe(node.name, node.type, f"the operator is not supported at opset {node.graph.opset}")


def check_converted(graph: Graph) -> None:
    """Raise if the outputs need a node that is still TensorFlow's.

    Only the finished graph tells: a handler may absorb an input that has no handler of its own.
    """
    problems = sorted(unsupported(node) for node in _needed_nodes(graph) if _is_unconverted(node))
    if problems:
        raise ConversionError(problems)


def check_types(model: onnx.ModelProto) -> None:
    """Raise if a node is given a type that its operator does not take at the model's opset."""
    try:
        onnx.shape_inference.infer_shapes(model, check_type=True)
    except onnx.shape_inference.InferenceError as error:
        raise ConversionError([str(error).strip()]) from error
