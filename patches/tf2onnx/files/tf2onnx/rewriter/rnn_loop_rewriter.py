# SPDX-License-Identifier: Apache-2.0

"""
tf2onnx.rewriter.rnn_loop_rewriter - replace a While by an LSTM or GRU node that means the same
"""

from typing import NamedTuple

from onnx import TensorProto

from tf2onnx import tf_nodes, utils
from tf2onnx.node_builder import INT64_MAX, NodeBuilder
from tf2onnx.program import Program
from tf2onnx.rewriter.rnn_cells import Cell, CellMatcher
from tf2onnx.while_loop import WhileLoop, while_loops


class Mask(NamedTuple):
    """The outer tensor that tells which rows take a step: lengths [batch], or booleans [time, batch, 1]."""

    tensor: str
    is_lengths: bool


class Masked(NamedTuple):
    """A value that is `new` in the rows that take the step, and `old` in the others."""

    new: str
    mask: Mask | None = None
    old: str | None = None


class State(NamedTuple):
    """A loop variable, or the given half of its columns."""

    variable: int
    half: int | None = None


class Output(NamedTuple):
    """A list of the cell's outputs. A row that is masked gets zeros, or repeats its last output, at first `before`."""

    variable: int
    last_only: bool
    repeats: bool = False
    before: str | None = None


class _NoMatch(Exception):
    pass


def _expect(condition: object) -> None:
    if not condition:
        raise _NoMatch


def _unstacked(loop: WhileLoop, item: str) -> str | None:
    """The outer tensor whose row t is `item` in step t."""
    read = loop.producer(item)
    if read.type != "TensorListGetItem" or not loop.counts_steps(loop.variable(read.input[1])):
        return None
    items = (outer := loop.outer(read.input[0])) and tf_nodes.producer(loop.graph, outer)
    return items.input[0] if items and items.type == "TensorListFromTensor" else None


def _masked(loop: WhileLoop, tensor: str) -> Masked:
    select = loop.producer(tensor)
    if select.type in ("Select", "SelectV2"):
        condition, first, second = (tf_nodes.source(loop.body, operand) for operand in select.input)
        node = loop.producer(condition)
        if select.type == "Select" and node.type == "GreaterEqual" and loop.counts_steps(loop.variable(node.input[0])):
            if (lengths := loop.outer(node.input[1])) and loop.graph.get_rank(lengths) == 1:
                return Masked(second, Mask(lengths, True), first)
        steps = _unstacked(loop, node.input[0] if node.type == "Tile" else condition)
        if steps and (loop.graph.get_shape(steps) or [])[2:] == [1]:
            return Masked(first, Mask(steps, False), second)
    return Masked(tf_nodes.source(loop.body, tensor))


def _parts(loop: WhileLoop, tensor: str) -> list[str]:
    """A cell that has a single state variable keeps c and h side by side."""
    node = loop.producer(tensor)
    if node.type == "ConcatV2" and len(node.input) == 3 and loop.constant(node.input[2]) in (1, -1):
        return [tf_nodes.source(loop.body, part) for part in node.input[:2]]
    return [tensor]


class _Recurrence:
    """The proof that a loop runs `cell` over a whole sequence. Raises _NoMatch if anything else is used."""

    def __init__(self, loop: WhileLoop, cell: Cell) -> None:
        self.loop, self.cell, graph = loop, cell, loop.graph
        self.size = cell.attr["hidden_size"]
        self.x = _unstacked(loop, cell.x) or ""
        # onnxruntime has no kernel for float64.
        _expect(self.x and graph.get_dtype(self.x) in (TensorProto.FLOAT, TensorProto.FLOAT16))
        self.length = tf_nodes.size_of(graph, self.x, 0)

        self.states = [self._state(tensor) for tensor in cell.states]
        halves = [state.half for state in self.states if state.variable == self.states[0].variable]
        _expect(set(halves) == {0, 1} or all(state.half is None for state in self.states))
        self.mask = _masked(loop, loop.result(self.states[0].variable)).mask
        _expect(graph.opset >= (11 if self.mask and not self.mask.is_lengths else 7))
        for state, new_state in zip(self.states, cell.new_states):
            update = _masked(loop, loop.result(state.variable))
            _expect(update.mask == self.mask and (not update.old or loop.variable(update.old) == state.variable))
            parts = dict(enumerate(_parts(loop, update.new)))
            _expect(new_state == (update.new if state.half is None else parts.get(state.half)))

        limits = loop.limits()
        _expect(limits and all(map(self._covers_sequence, limits)))
        others = set(loop.variables) - {state.variable for state in self.states}
        used = [i for i in sorted(others) if tf_nodes.users(graph, loop.node.output[i])]
        self.outputs = [self._output(variable) for variable in used]

    def _state(self, tensor: str) -> State:
        node, half = self.loop.producer(tensor), None
        if node.type == "Slice":
            bounds = [self.loop.constant(bound) for bound in node.input[1:]]
            halves = [[[0, start], [-1, self.size]] for start in (0, self.size)]
            _expect(bounds in halves)
            tensor, half = node.input[0], halves.index(bounds)
        elif node.type == "Split":
            _expect(len(node.output) == 2 and self.loop.constant(node.input[0]) in (1, -1))
            tensor, half = node.input[1], node.output.index(tensor)
        variable = self.loop.variable(tensor)
        if variable is None:
            raise _NoMatch
        return State(variable, half)

    def _covers_sequence(self, limit: str | int) -> bool:
        """Whether nothing is left to do after `limit` steps."""
        graph, key = self.loop.graph, self.loop.key(limit)
        lengths = self.mask.tensor if self.mask and self.mask.is_lengths else None
        if isinstance(key, int):
            longest = lengths and max(tf_nodes.constant(graph, lengths) or [INT64_MAX])
            return any(isinstance(needed, int) and key >= needed for needed in (self.length, longest))
        if key == self.length:
            return True
        node = tf_nodes.producer(graph, str(limit))
        if node.type in ("Minimum", "Maximum"):
            return (all if node.type == "Minimum" else any)(map(self._covers_sequence, node.input))
        if node.type != "Max":
            return False
        if lengths and tf_nodes.source(graph, node.input[0]) == tf_nodes.source(graph, lengths):
            return True
        return self._covers_sequence(node.input[0]) and graph.get_rank(node.input[0]) == 0

    def _output(self, variable: int) -> Output:
        loop, graph = self.loop, self.loop.graph
        empty, write = tf_nodes.producer(graph, loop.node.input[variable]), loop.producer(loop.result(variable))
        _expect(empty.type == "TensorListReserve" and write.type == "TensorListSetItem")
        _expect(loop.variable(write.input[0]) == variable)
        _expect(all(user.type == "TensorListStack" for user in tf_nodes.users(graph, loop.node.output[variable])))
        last_only = loop.constant(write.input[1]) == 0
        _expect(last_only or loop.counts_steps(loop.variable(write.input[1])))
        _expect(tf_nodes.scalar(graph, empty.input[1]) == (1 if last_only else self.length))

        item = _masked(loop, write.input[2])
        _expect(item.new == self.cell.new_states[0] and item.mask == self.mask)
        if not item.mask or not item.old:
            return Output(variable, last_only)
        # With lengths, the loop may stop before the end. Only the zeros that an LSTM node writes there are the same.
        _expect(not (item.mask.is_lengths and last_only))
        outer = loop.outer(item.old)
        if tf_nodes.is_zeros(graph, outer) if outer else tf_nodes.is_zeros(loop.body, item.old):
            return Output(variable, last_only)
        previous = loop.variable(item.old)
        _expect(not item.mask.is_lengths and previous is not None and _masked(loop, loop.result(previous)) == item)
        before = loop.node.input[previous]
        return Output(variable, last_only, True, None if tf_nodes.is_zeros(graph, before) else before)


class _Packing:
    """Moves the steps that a mask keeps to the front of each row, where ONNX's sequence_lens expects them."""

    def __init__(self, b: NodeBuilder, mask: str) -> None:
        self.b, self.mask = b, mask
        self.kept = b.cast(mask)
        self.count = b.op("CumSum", self.kept, 0)
        self.total = b.slice(self.count, [-1], [INT64_MAX], [0])

    def pack(self, x: str) -> str:
        b = self.b
        skipped = b.op("CumSum", b.op("Sub", 1, self.kept), 0)
        place = b.op("Sub", b.op("Where", self.mask, self.count, b.op("Add", self.total, skipped)), 1)
        return b.op("ScatterElements", x, b.op("Expand", place, b.op("Shape", x)), x, axis=0)

    def unpack(self, y: str, output: Output) -> str:
        b = self.b
        rows = b.concat(b.unsqueeze(output.before, 0), y) if output.before else b.pad(y, [1, 0, 0, 0, 0, 0])
        place = self.count if output.repeats else b.op("Mul", self.count, self.kept)
        if output.last_only:
            place = b.slice(place, [-1], [INT64_MAX], [0])
        return b.op("GatherElements", rows, b.op("Expand", place, b.concat([1, 1], b.dims(y, 2))), axis=0)


def _replace(recurrence: _Recurrence) -> None:
    loop, cell, mask, size = recurrence.loop, recurrence.cell, recurrence.mask, recurrence.size
    graph, b = loop.graph, NodeBuilder(loop.graph, loop.node.name)
    x, dtype = recurrence.x, loop.graph.get_dtype(recurrence.x)
    steps, batch = (graph.get_shape(x) or [-1, -1])[:2]

    packing, lengths = None, ""
    if mask and mask.is_lengths:
        lengths = b.cast(mask.tensor, TensorProto.INT32)
    elif mask:
        packing = _Packing(b, mask.tensor)
        x, lengths = packing.pack(x), b.cast(b.squeeze(packing.total, 0, 2), TensorProto.INT32)

    initial = []
    for variable, half in recurrence.states:
        value = loop.node.input[variable]
        initial.append(
            b.unsqueeze(value if half is None else b.slice(value, [half * size], [half * size + size], [1]), 0)
        )
    weights = [b.tensor(weight[None].astype(utils.map_onnx_to_numpy_type(dtype))) for weight in cell.weights]
    shapes = [[steps, 1, batch, size]] + [[1, batch, size] for _ in initial]
    y, *finals = graph.make_node(
        cell.op_type,
        [x, *weights, lengths, *initial],
        cell.attr | {"direction": "forward"},
        output_count=len(shapes),
        shapes=shapes,
        dtypes=[dtype] * len(shapes),
        op_name_scope=loop.node.name,
    ).output

    for variable in {state.variable for state in recurrence.states}:
        parts = [final for state, final in sorted(zip(recurrence.states, finals)) if state.variable == variable]
        value = parts[0] if len(parts) == 1 else b.concat(*parts, axis=2)
        graph.replace_all_inputs(loop.node.output[variable], b.squeeze(value, 0))
    for output in recurrence.outputs:
        if packing:
            value = packing.unpack(b.squeeze(y, 1), output)
        else:
            value = finals[0] if output.last_only else b.squeeze(y, 1)
        for stack in tf_nodes.users(graph, loop.node.output[output.variable]):
            graph.replace_all_inputs(stack.output[0], value)


def _find_recurrence(matcher: CellMatcher) -> _Recurrence | None:
    loop = matcher.loop
    for variable in loop.variables:
        for new_h in _parts(loop, _masked(loop, loop.result(variable)).new):
            if cell := next(matcher.match(new_h), None):
                try:
                    return _Recurrence(loop, cell)
                except _NoMatch:
                    pass
    return None


def rewrite_rnn_loops(program: Program, matcher_types: list[type[CellMatcher]]) -> None:
    changed = []
    for loop in while_loops(program):
        recurrences = (_find_recurrence(matcher_type(loop)) for matcher_type in matcher_types)
        if recurrence := next(filter(None, recurrences), None):
            _replace(recurrence)
            changed.append(loop.graph)
    for graph in dict.fromkeys(changed):
        graph.delete_unused_nodes(graph.outputs)
