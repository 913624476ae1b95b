"""Random convolutions with unknown sizes, against onnxruntime."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import support
from tvm.relax.frontend.onnx import from_onnx

CHANNELS = st.sampled_from([1, 2, 3, 5, 8, 15, 16, 17, 33, 64, 65])
# Each reads y and keeps its channels. The layout pass moves a permutation through them.
BETWEEN = [
    "z = Relu(y)",
    "s = Sigmoid(y) z = Mul(s, y)",
    "g = GlobalAveragePool(y) z = Mul(y, g)",
    "z = Softmax<axis = 1>(y)",
    "z = Concat<axis = -1>(y, y)",
    "z = MaxPool<kernel_shape = {twos}, strides = {twos}, auto_pad = 'SAME_UPPER'>(y)",
    "t = Transpose(y) r = Tanh(t) z = Transpose(r)",
    "a = Constant<value_ints = [1]>() m = ReduceMax(y, a) z = Sub(y, m)",
]


@st.composite
def networks(draw):
    """A model, the input's channels, and the least size of each spatial axis."""
    rank, transposed = draw(st.sampled_from([1, 1, 2, 2, 3])), draw(st.booleans())

    def for_each_axis(*choices):
        return draw(st.lists(st.sampled_from(choices), min_size=rank, max_size=rank))

    groups = draw(st.sampled_from([1, 1, 1, 2, 3, 24]))
    inputs, outputs = (draw(CHANNELS if groups < 24 else st.integers(1, 2)) for _ in range(2))
    taps = for_each_axis(*[1, 3, 2, 4, 5, 7, 12][: 9 - 2 * rank])
    strides, dilations = for_each_axis(1, 1, 1, 2, 3), for_each_axis(1, 1, 2, 3)
    padding = f"pads = {for_each_axis(0, 1, 2) + for_each_axis(0, 1, 4)}"
    if not transposed and draw(st.booleans()):
        padding = f"auto_pad = '{draw(st.sampled_from(['SAME_UPPER', 'SAME_LOWER']))}'"
        dilations = [1] * rank
    shape = [groups * inputs, outputs] if transposed else [groups * outputs, inputs]
    sizes, others = ", ".join("dhw"[:rank]), ", ".join("?" * rank)
    text = f"""net (float[n, {groups * inputs}, {sizes}] x) => (float[n, 4, {others}] out) {{
        y = Conv{"Transpose" * transposed}<
            strides = {strides}, dilations = {dilations}, group = {groups}, {padding}
        >(x, weight, bias)
        {draw(st.sampled_from(BETWEEN)).format(twos=[2] * rank)}
        out = Conv(z, mixer)
    }}"""
    model = support.onnx_model(
        text.replace("'", '"'),
        weight=support.noise(*shape, *taps) / math.sqrt(inputs * math.prod(taps)),
        bias=support.noise(groups * outputs),
        mixer=support.noise(4, groups * outputs, *[1] * rank) / math.sqrt(groups * outputs),
    )
    least = [7 if transposed else (count - 1) * gap + 1 for count, gap in zip(taps, dilations)]
    return model, groups * inputs, least


def compare(network, target):
    model, channels, least = network
    run, reference = support.tvm_runner(from_onnx(model), target), support.onnxruntime_runner(model)
    for batch, more in [(1, 0), (3, 1), (2, {1: 333, 2: 26, 3: 5}[len(least)])]:
        x = support.noise(batch, channels, *(size + more for size in least))
        np.testing.assert_allclose(run(x)[0], reference(x)[0], rtol=1e-3, atol=2e-4, strict=True)


@settings(max_examples=8)
@given(networks())
def test_a_few_networks(network):
    compare(network, None)


@pytest.mark.slow
@settings(max_examples=100)
@given(networks(), st.sampled_from([None, "llvm"]))
def test_many_networks(network, target):
    compare(network, target)
