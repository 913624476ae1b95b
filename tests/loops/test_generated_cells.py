"""Random cells in an ONNX Scan become kernels that agree with onnxruntime."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import check, noise, onnx_model, onnxruntime_runner
from support.loops import compiled_runner
from tvm.relax.frontend.onnx import from_onnx

WIDTHS = st.sampled_from([1, 3, 16, 17, 40, 130])


class Cell:
    """Writes the nodes of a step. Every value is [batch, width]."""

    def __init__(self, draw, widths):
        self.draw, self.widths, self.nodes, self.constants = draw, dict(widths), [], {}

    def node(self, width, operator, *operands):
        name = f"v{len(self.nodes)}"
        self.nodes.append(f"{name} = {operator}({', '.join(operands)})")
        self.widths[name] = width
        return name

    def constant(self, value):
        name = f"c{len(self.constants)}"
        self.constants[name] = value
        return name

    def pick(self):
        return self.draw(st.sampled_from(list(self.widths)[::-1]))

    def resized(self, x, width):
        """Slice, join or multiply a value to give it a width."""
        own = self.widths[x]
        if self.draw(st.booleans()):
            weight = noise(own, width, seed=len(self.nodes)) / np.float32(own**0.5)
            return self.node(width, "MatMul", x, self.constant(weight))
        if own < width:
            rest = self.resized(self.pick(), width - own)
            return self.node(width, "Concat<axis=1>", *self.draw(st.permutations([x, rest])))
        start = self.draw(st.integers(0, own - width))
        return self.node(
            width, "Slice", x, *(self.constant([n]) for n in (start, start + width, 1))
        )

    def grow(self):
        x, kind = self.pick(), self.draw(st.integers(0, 4))
        width = self.widths[x]
        if kind == 0:
            self.resized(x, self.draw(WIDTHS))
        elif kind == 1:
            self.node(width, self.draw(st.sampled_from(["Sigmoid", "Relu", "Softmax"])), x)
        elif kind == 2:
            total = self.draw(st.sampled_from(["ReduceMean", "ReduceMax"]))
            self.node(width, "Sub", x, self.node(1, total, x, self.constant([1])))
        else:
            operator = self.draw(st.sampled_from(["Add", "Mul", "Max"]))
            self.node(width, operator, x, self.resized(self.pick(), width))


@st.composite
def scans(draw):
    inputs, first, second = (draw(WIDTHS) for _ in range(3))
    cell = Cell(draw, {"row": inputs, "a": first, "b": second})
    for _ in range(draw(st.integers(2, 8))):
        cell.grow()
    results = [cell.node(n, "Tanh", cell.resized(cell.pick(), n)) for n in (first, second, 5)]
    signature = ", ".join(f"float[n, {cell.widths[x]}] {x}" for x in ("a", "b", "row"))
    backward = [draw(st.integers(0, 1)) for _ in range(2)]
    graph = f"""
        scan (float[n, {first}] a0, float[n, {second}] b0, float[t, n, {inputs}] x)
        => (a1, b1, y) {{
            a1, b1, y = Scan<
                num_scan_inputs=1,
                scan_input_directions=[{backward[0]}],
                scan_output_directions=[{backward[1]}],
                body=step ({signature}) => ({", ".join(results)}) {{ {" ".join(cell.nodes)} }}
            >(a0, b0, x)
        }}"""
    return onnx_model(graph, **cell.constants), (first, second, inputs)


def check_scan(model, widths):
    first, second, inputs = widths
    feeds = (
        [noise(batch, first), noise(batch, second, seed=1), noise(steps, batch, inputs)]
        for steps, batch in [(1, 1), (4, 13), (3, 300)]
    )
    check(compiled_runner(from_onnx(model)), onnxruntime_runner(model), *feeds)


@settings(max_examples=8)
@given(scans())
def test_some_cells(scan):
    check_scan(*scan)


@pytest.mark.slow
@settings(max_examples=100)
@given(scans())
def test_many_cells(scan):
    check_scan(*scan)
