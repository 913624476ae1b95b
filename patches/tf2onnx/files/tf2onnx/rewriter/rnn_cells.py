# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.rewriter.rnn_cells - recognise the gates of a recurrent cell in the body of a loop

A gate is an activation of an affine function of the input and the state. That function is computed here, not matched,
so it makes no difference how a cell joins or splits its kernels, or where it adds its biases.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tf2onnx import tf_nodes
from tf2onnx.tf_nodes import ADD
from tf2onnx.while_loop import WhileLoop

# The matrix that each operand is multiplied by. The key None holds the bias.
Affine = dict[str | None, np.ndarray]

ACTIVATIONS = ("Sigmoid", "Tanh", "Relu")


class Gate(NamedTuple):
    activation: str
    argument: Affine


class Cell(NamedTuple):
    """An ONNX node's worth of a loop's body. `x`, `states` and `new_states` are tensors of the body, with h first."""

    op_type: str
    attr: dict[str, Any]
    weights: list[np.ndarray]
    x: str
    states: list[str]
    new_states: list[str]


def _add(first: Affine, second: Affine) -> Affine:
    return {key: np.add(first.get(key, 0), second.get(key, 0)) for key in first | second}


def _scale(affine: Affine, factor: float) -> Affine:
    return {key: value * factor for key, value in affine.items()}


class CellMatcher(ABC):
    """Reads the gates of a loop's body. A subclass knows how one kind of cell combines them."""

    def __init__(self, loop: WhileLoop) -> None:
        self.loop = loop
        self.affine_cache: dict[str, Affine | None] = {}

    @abstractmethod
    def match(self, new_h: str) -> Iterator[Cell]:
        """The cells whose output is `new_h`."""

    def _source(self, tensor: str) -> str:
        """The tensor that `tensor` is a copy of. For inference, Keras 2 writes dropout as x * ones_like(x)."""
        node = self.loop.producer(tensor)
        if node.type == "Mul" and self._is_ones_like(node.input[1], node.input[0]):
            return self._source(node.input[0])
        return tf_nodes.source(self.loop.body, tensor)

    def _is_ones_like(self, ones: str, tensor: str) -> bool:
        node = self.loop.producer(ones)
        if (value := self._weight(ones)) is not None:
            return list(value.shape) == self.loop.body.get_shape(tensor) and bool((value == 1).all())
        if node.type == "Fill" and self.loop.constant(node.input[1]) == 1:
            node = self.loop.producer(node.input[0])
            return node.type == "Shape" and self._source(node.input[0]) == self._source(tensor)
        return node.type == "OnesLike" and self._source(node.input[0]) == self._source(tensor)

    def _operands(self, tensor: str, *op_types: str) -> list[tuple[str, str]]:
        """The operands of a commutative operator in both orders, or nothing if `tensor` comes from another."""
        node = self.loop.producer(tensor)
        if node.type not in op_types:
            return []
        first, second = map(self._source, node.input)
        return [(first, second), (second, first)]

    def _weight(self, tensor: str) -> np.ndarray | None:
        """The value of a constant, or of the part of one that the body takes."""
        outer = self.loop.outer(tensor)
        node = tf_nodes.producer(self.loop.graph, outer) if outer else self.loop.producer(tensor)
        if node.is_const():
            return node.get_tensor_value(as_list=False)
        if outer or node.type not in ("Split", "Unpack", "Squeeze", "StridedSlice"):
            return None
        whole = self._weight(node.input[node.type == "Split"])
        if whole is None:
            return None
        port = node.output.index(self._source(tensor))
        if node.type == "Split":
            axis = self.loop.constant(node.input[0])
            return None if axis is None else np.split(whole, len(node.output), axis)[port]
        if node.type == "Unpack":
            return whole.take(port, node.get_attr_value("axis", 0))
        if node.type == "Squeeze":
            return whole.squeeze(tuple(node.get_attr_value("squeeze_dims", [])) or None)
        index = tf_nodes.numpy_index(node)
        return None if index is None else whole[index]

    def _scalar(self, tensor: str) -> float | None:
        value = self._weight(tensor)
        return float(value) if value is not None and value.ndim == 0 else None

    def _affine(self, tensor: str) -> Affine | None:
        tensor = self._source(tensor)
        if tensor not in self.affine_cache:
            self.affine_cache[tensor] = self._compute_affine(tensor)
        return self.affine_cache[tensor]

    def _compute_affine(self, tensor: str) -> Affine | None:
        node = self.loop.producer(tensor)
        if (bias := self._weight(tensor)) is not None:
            return {None: bias.reshape(-1).astype(np.float64)} if bias.shape[:-1] in ((), (1,)) else None
        if node.type == "MatMul":
            return self._matrix_product(tensor)
        if node.type in (*ADD, "BiasAdd"):
            first, second = map(self._affine, node.input)
            return first and second and _add(first, second)
        for operand, factor in self._operands(tensor, "Mul"):
            if (value := self._scalar(factor)) is not None and (affine := self._affine(operand)):
                return _scale(affine, value)
        if part := self._split_part(tensor):
            return self._columns(*part)
        index = tf_nodes.numpy_index(node)
        if index and len(index) == 2 and index[0] in (..., slice(None, None, 1)) and isinstance(index[1], slice):
            return self._columns(node.input[0], lambda width: index[1])
        return None

    def _split_part(self, tensor: str) -> tuple[str, Callable[[int], slice]] | None:
        """If `tensor` comes from a split of columns: the whole, and its own columns given the width of that."""
        node = self.loop.producer(tensor)
        if node.type == "Split":
            (axis, whole), sizes = node.input, [-1] * len(node.output)
        elif node.type == "SplitV":
            (whole, _, axis), sizes = node.input, self.loop.constant(node.input[1])
        else:
            return None
        if sizes is None or self.loop.constant(axis) not in (1, -1):
            return None

        def select(width: int) -> slice:
            share = (width - sum(size for size in sizes if size >= 0)) // max(sizes.count(-1), 1)
            bounds = np.cumsum([0] + [share if size < 0 else size for size in sizes])
            port = node.output.index(self._source(tensor))
            return slice(bounds[port], bounds[port + 1])

        return whole, select

    def _matrix_product(self, tensor: str) -> Affine | None:
        node = self.loop.producer(tensor)
        kernel, operand = self._weight(node.input[1]), self.loop.producer(node.input[0])
        if kernel is None or node.get_attr_value("transpose_a"):
            return None
        kernel = (kernel.T if node.get_attr_value("transpose_b") else kernel).astype(np.float64)
        if operand.type != "ConcatV2":
            return {self._source(node.input[0]): kernel}
        if len(operand.input) != 3 or self.loop.constant(operand.input[2]) not in (1, -1):
            return None
        first, second = (self.loop.body.get_shape(part) or [-1] for part in operand.input[:2])
        if first[-1] < 0 and second[-1] < 0:
            return None
        top, bottom = np.split(kernel, [first[-1] if first[-1] >= 0 else -second[-1]])
        return _add({self._source(operand.input[0]): top}, {self._source(operand.input[1]): bottom})

    def _columns(self, tensor: str, select: Callable[[int], slice]) -> Affine | None:
        affine = self._affine(tensor)
        if not affine:
            return None
        width = max(value.shape[-1] for value in affine.values())
        return {key: np.broadcast_to(v, (*v.shape[:-1], width))[..., select(width)] for key, v in affine.items()}

    def _clipped(self, tensor: str) -> Affine | None:
        """The affine function f for which `tensor` is clip(f, 0, 1), as Keras 2 or Keras 3 writes it."""
        for inner, low in self._operands(tensor, "Maximum"):
            for argument, high in self._operands(inner, "Minimum"):
                if (self._scalar(low), self._scalar(high)) == (0, 1):
                    return self._affine(argument)
        for inner, factor in self._operands(tensor, "Mul"):
            node, value = self.loop.producer(inner), self._weight(factor)
            if node.type == "Relu6" and value is not None and value.ndim == 0 and value == value.dtype.type(1 / 6):
                return (affine := self._affine(node.input[0])) and _scale(affine, 1 / 6)
        return None

    def gate(self, tensor: str) -> Gate | None:
        node = self.loop.producer(tensor)
        if node.type in ACTIVATIONS and (argument := self._affine(node.input[0])):
            return Gate(node.type, argument)
        if (part := self._split_part(tensor)) and (whole := self.loop.producer(part[0])).type in ACTIVATIONS:
            return Gate(whole.type, argument) if (argument := self._columns(whole.input[0], part[1])) else None
        if argument := self._clipped(tensor):
            # ONNX's default is clip(0.2 x + 0.5, 0, 1). Any other slope and offset go into the weights.
            return Gate("HardSigmoid", _scale(_add(argument, {None: np.array([-0.5])}), 5))
        return None

    def _cells(
        self, op_type: str, attr: dict, gates: list[Affine], others: list[str], new_states: list[str], bias: Any = None
    ) -> Iterator[Cell]:
        """The cell, if all of its gates take the same input and the same state. `bias` ends the recurrent biases."""
        operands = {key for gate in gates for key in gate if key}
        inputs = [key for key in operands if self.loop.producer(key).type == "TensorListGetItem"]
        if len(operands) != 2 or len(inputs) != 1 or not all(operands <= gate.keys() for gate in gates):
            return
        (x,), (h,) = inputs, operands - set(inputs)
        size = len(gates[0][h])
        if any(gate[key].shape[1] != size for gate in gates for key in operands):
            return
        biases = np.zeros((2, len(gates), size))
        biases[0] = [np.broadcast_to(gate.get(None, 0), size) for gate in gates]
        biases[1, -1] = 0 if bias is None else bias
        weights = [np.concatenate([gate[key].T for gate in gates]) for key in (x, h)] + [biases.reshape(-1)]
        yield Cell(op_type, attr | {"hidden_size": size}, weights, x, [h, *others], new_states)
