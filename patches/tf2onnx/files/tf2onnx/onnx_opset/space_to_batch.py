# SPDX-License-Identifier: Apache-2.0

"""
space_to_batch - SpaceToBatchND and BatchToSpaceND
"""

from functools import reduce
from typing import Any

from tf2onnx import utils
from tf2onnx.graph import Graph, Node
from tf2onnx.handler import tf_op
from tf2onnx.node_builder import INT64_MAX, NodeBuilder

Size = int | str  # A constant, or a vector of one element.


class _Blocks(NodeBuilder):
    """Both operators go through a tensor in which each block has an axis of its own."""

    def __init__(self, ctx: Graph, node: Node) -> None:
        super().__init__(ctx, node.name)
        self.rank = ctx.get_rank(node.input[0])
        utils.make_sure(self.rank is not None, "the rank of the input must be known")
        self.block = self.entries(node.input[1])
        self.count = count = len(self.block)
        # From [*block, batch, *spatial, ...] to [batch, spatial 0, block 0, spatial 1, block 1, ...].
        pairs = [axis for i in range(count) for axis in (count + 1 + i, i)]
        self.to_space = [count, *pairs, *range(2 * count + 1, self.rank + count)]

    def entries(self, vector: str) -> list[Size]:
        if self.graph.is_const(vector):
            return self.graph.get_tensor_value(vector)
        (length,) = self.graph.get_shape(vector) or [-1]
        utils.make_sure(length >= 0, "the length of block_shape must be known")
        return [self.op("Gather", self.cast(vector), [i]) for i in range(length)]

    def margins(self, amounts: str, name: str) -> list[Any]:
        """The columns of the paddings or crops, as two lists or two tensors."""
        if self.graph.is_const(amounts):
            return self.graph.get_tensor_value(amounts, as_list=False).T.tolist()
        self.require_opset(11, f"non-constant {name}")
        return [self.op("Gather", self.cast(amounts), column, axis=1) for column in (0, 1)]

    def sizes(self, x: str) -> tuple[Size, list[Size], list[Size]]:
        """The batch size, the spatial sizes and the remaining sizes of `x`."""
        shape = self.graph.get_shape(x) or [-1] * self.rank
        sizes = [size if size >= 0 else self.dims(x, axis) for axis, size in enumerate(shape)]
        return sizes[0], sizes[1 : self.count + 1], sizes[self.count + 1 :]

    def times(self, size: Size, factor: Size) -> Size:
        return size * factor if isinstance(size, int) and isinstance(factor, int) else self.op("Mul", size, factor)

    def over(self, size: Size, divisor: Size) -> Size:
        return size // divisor if isinstance(size, int) and isinstance(divisor, int) else self.op("Div", size, divisor)

    def to_sizes(self, x: str, sizes: list[Any]) -> str:
        if all(isinstance(size, int) for size in sizes):
            return self.reshape(x, sizes, len(sizes))
        return self.reshape(x, self.concat(*([size] if isinstance(size, int) else size for size in sizes)), len(sizes))


@tf_op("SpaceToBatchND")
class SpaceToBatch:
    @classmethod
    def version_1(cls, ctx: Graph, node: Node, **kwargs: Any) -> None:
        b = _Blocks(ctx, node)
        before, after = b.margins(node.input[2], "paddings")
        unpadded = [0] * (b.rank - b.count - 1)
        if isinstance(before, list):
            x = b.pad(node.input[0], [0, *before, *unpadded, 0, *after, *unpadded])
        else:
            x = b.pad(node.input[0], b.concat([0], before, [*unpadded, 0], after, unpadded))

        batch, spatial, rest = b.sizes(x)
        spatial = list(map(b.over, spatial, b.block))
        x = b.to_sizes(x, [batch, *(size for pair in zip(spatial, b.block) for size in pair), *rest])
        x = b.op("Transpose", x, perm=[b.to_space.index(axis) for axis in range(len(b.to_space))])
        b.replace(node, b.to_sizes(x, [reduce(b.times, b.block, batch), *spatial, *rest]))


@tf_op("BatchToSpaceND")
class BatchToSpace:
    @classmethod
    def version_1(cls, ctx: Graph, node: Node, **kwargs: Any) -> None:
        b = _Blocks(ctx, node)
        before, after = b.margins(node.input[2], "crops")
        batch, spatial, rest = b.sizes(node.input[0])
        batch = reduce(b.over, b.block, batch)
        x = b.to_sizes(node.input[0], [*b.block, batch, *spatial, *rest])
        x = b.op("Transpose", x, perm=b.to_space)
        x = b.to_sizes(x, [batch, *map(b.times, spatial, b.block), *rest])

        axes = list(range(1, b.count + 1))
        if isinstance(before, str):
            x = b.slice(x, before, b.op("Sub", b.dims(x, *axes), after), axes)
        elif any(before + after):
            x = b.slice(x, before, [-amount or INT64_MAX for amount in after], axes)
        b.replace(node, x)
