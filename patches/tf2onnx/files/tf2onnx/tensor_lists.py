# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.tensor_lists - follow each TensorList through a program, and find the shape of its elements
"""

from collections import defaultdict
from collections.abc import Iterator

from tf2onnx import tf_nodes
from tf2onnx.graph import Graph, Node
from tf2onnx.program import Program

Place = tuple[Graph, str]

# The position of the input that holds the shape of the elements.
_CREATORS = {
    "TensorListReserve": 0,
    "EmptyTensorList": 0,
    "TensorListFromTensor": 1,
    "TensorListScatter": 2,
    "TensorListScatterV2": 2,
}
# These take a list as their first input, and give one as their first output.
_UPDATES = (
    "TensorListSetItem",
    "TensorListPushBack",
    "TensorListPopBack",
    "TensorListResize",
    "TensorListScatterIntoExistingList",
)
# The position of the input that is stored, and the number of its axes that come before an element's.
_STORES = {
    "TensorListFromTensor": (0, 1),
    "TensorListScatter": (0, 1),
    "TensorListScatterV2": (0, 1),
    "TensorListScatterIntoExistingList": (1, 1),
    "TensorListSetItem": (2, 0),
    "TensorListPushBack": (1, 0),
}
FORWARDERS = ("Identity", "Switch", "Merge")


class TensorList:
    """Every value that one list takes: `places` are its tensors, and `nodes` make or use them."""

    def __init__(self, places: list[Place]) -> None:
        self.places = places
        makers = [graph.get_node_by_output(tensor) for graph, tensor in places]
        users = [user for graph, tensor in places for user in graph.find_output_consumers(tensor)]
        self.nodes = list(dict.fromkeys(makers + users))
        self.creators = [node for node in makers if node.type in _CREATORS]
        self.dtype = self.creators[0].get_attr_value("element_dtype")

    def of_type(self, *op_types: str) -> list[Node]:
        return [node for node in self.nodes if node.type in op_types]

    @property
    def is_read_only(self) -> bool:
        return not self.of_type(*_UPDATES) and all(node.type == "TensorListFromTensor" for node in self.creators)

    def element_shape(self) -> list[int] | None:
        """The sizes that all elements have, with -1 for the others. None unless they have one known rank."""
        declared = [tf_nodes.constant(node.graph, node.input[_CREATORS[node.type]]) for node in self.creators]
        stored = []
        for node in self.of_type(*_STORES):
            position, outer_axes = _STORES[node.type]
            shape = node.graph.get_shape(node.input[position])
            stored.append(None if shape is None else shape[outer_axes:])
        known = [shape for shape in declared + stored if isinstance(shape, list)]
        if len({len(shape) for shape in known}) != 1:
            return None

        def common(shapes: list, axis: int) -> int:
            sizes = {shape[axis] if isinstance(shape, list) else -1 for shape in shapes}
            return sizes.pop() if len(sizes) == 1 else -1

        return [max(common(declared, axis), common(stored, axis)) for axis in range(len(known[0]))]

    def is_ragged(self) -> bool:
        """Whether elements of different shapes may be read. TensorFlow only stacks elements of one shape."""
        readers = self.of_type("TensorListGetItem", "TensorListPopBack", "TensorListGather", "TensorListConcatV2")
        return bool(readers) and not self.is_read_only and -1 in (self.element_shape() or [])


def _links(program: Program, node: Node) -> Iterator[list[Place]]:
    """Groups of tensors, such that if one of them is a list, all are values of that list."""
    graph, functions = node.graph, program.callees(node).values()
    inputs, outputs = ([(graph, tensor) for tensor in tensors] for tensors in (node.input, node.output))
    arguments = [[(function, tensor) for tensor in function.input_names] for function in functions]
    results = [[(function, tensor) for tensor in function.outputs] for function in functions]
    if node.type in ("While", "StatelessWhile"):
        yield from map(list, zip(inputs, outputs, results[0], *arguments))
    elif node.type in ("If", "StatelessIf") and functions:
        yield from map(list, zip(inputs[1:], *arguments))
        yield from map(list, zip(outputs, *results))
    elif node.type == "Switch":
        yield inputs[:1] + outputs
    elif node.type == "Merge":
        yield inputs + outputs[:1]
    elif node.type in ("Identity", *_UPDATES):
        yield [inputs[0], outputs[0]]


def find_lists(program: Program) -> list[TensorList]:
    """The lists of tensors. Lists of ragged rows, whose elements are variants, are left to the handler of While."""
    nodes = [node for graph in program.graphs() for node in graph.get_nodes()]
    creators = [node for node in nodes if node.type in _CREATORS and node.get_attr_value("element_dtype")]
    neighbours: dict[Place, list[Place]] = defaultdict(list)
    for node in nodes if creators else []:
        for group in _links(program, node):
            for place in group:
                neighbours[place] += group

    found, seen = [], set()
    for node in sorted(creators, key=lambda node: node.name):
        places, pending = [], [(node.graph, node.output[0])]
        while pending:
            if (place := pending.pop()) not in seen:
                seen.add(place)
                places.append(place)
                pending += neighbours[place]
        if places:
            found.append(TensorList(places))
    return found
