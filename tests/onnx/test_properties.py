"""Random chains of shape-dependent operators, compiled once and compared with onnxruntime."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import assert_same, noise, onnx_model, onnxruntime_runner, tvm_runner
from tvm.relax.frontend.onnx import from_onnx

BOUNDS = st.integers(-7, 7) | st.sampled_from([2**63 - 1, -(2**63), 2**31 - 1])
STEPS = st.sampled_from([1, 1, 2, -1, -3])
SMALL = st.integers(0, 3)

# Each link maps the matrix $x to the matrix $y. $a, $b and $c are vectors of one integer, drawn
# from the strategies; $k is an axis.
LINKS = {
    "slice": ("$y = Slice($x, $a, $b, $axes, $c)", BOUNDS, BOUNDS, STEPS),
    "slice to a dim": (
        "$s = Shape <end = 1> (x) $e = Sub($s, $a) $y = Slice($x, $b, $e, $axes)",
        SMALL,
        BOUNDS,
    ),
    "pad": ('$p = Concat <axis = 0> ($a, $b) $y = Pad($x, $p, "", $axes)', SMALL, SMALL),
    "tile": ("$r = Concat <axis = 0> ($a, $b) $y = Tile($x, $r)", SMALL, SMALL),
    "reshape": ("$s = Concat <axis = 0> ($a, minus) $y = Reshape($x, $s)", st.integers(0, 3)),
    "gather": (
        "$i = Concat <axis = 0> ($a, $b) $y = Gather <axis = $k> ($x, $i)",
        *[st.integers(-3, 3)] * 2,
    ),
    "expand": ("$s = Concat <axis = 0> ($a, $b) $y = Expand($x, $s)", *[st.integers(1, 2)] * 2),
    "concat": ("$y = Concat <axis = $k> ($x, $x)",),
    "transpose": ("$y = Transpose($x)",),
    "add a sum": ("$s = ReduceSum($x, $axes) $y = Add($s, $x)",),
    "add the input": ("$y = Add($x, x)",),
    "cumsum": ("$s = Squeeze($axes) $y = CumSum <reverse = 1> ($x, $s)",),
    "clip": ('$n = Size($x) $f = Cast <to = 1> ($n) $y = Clip($x, "", $f)',),
    "trilu": ("$d = Squeeze($a) $y = Trilu($x, $d)", st.integers(-3, 3)),
}


@st.composite
def matrices(draw):
    x = noise(draw(st.integers(0, 5)), draw(st.integers(0, 5))) * 4
    for value in draw(st.lists(st.sampled_from([np.nan, np.inf, -np.inf]), max_size=2)):
        if x.size:
            x.flat[draw(st.integers(0, x.size - 1))] = value
    return x


@st.composite
def chains(draw):
    """A model, and a strategy for each of its inputs."""
    inputs, constants, body = {"float[N, M] x": matrices()}, {"minus": [-1]}, ["t0_y = Identity(x)"]
    for place, name in enumerate(
        draw(st.lists(st.sampled_from(list(LINKS)), min_size=2, max_size=4)), 1
    ):
        text, *operands = LINKS[name]
        axis, prefix = draw(st.integers(-2, 1)), f"t{place}_"
        constants[f"{prefix}axes"] = [axis]
        for letter, values in zip("abc", operands):
            vectors = values.map(lambda value: [value])
            if draw(st.booleans()):
                inputs[f"int64[1] {prefix}{letter}"] = vectors
            else:
                constants[prefix + letter] = draw(vectors)
        body.append(
            text.replace("$k", str(axis)).replace("$x", f"t{place - 1}_y").replace("$", prefix)
        )
    graph = f"g ({', '.join(inputs)}) => (float[] {prefix}y) {{ {' '.join(body)} }}"
    return graph, constants, list(inputs.values())


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except Exception as error:
        return error


def check_chain(data):
    graph, constants, inputs = data.draw(chains())
    model = onnx_model(graph, **constants)
    reference = outcome(onnxruntime_runner, model)
    if isinstance(reference, Exception):
        return
    module = outcome(from_onnx, model)
    run = None if isinstance(module, ValueError) else tvm_runner(module)
    for feed in data.draw(st.lists(st.tuples(*inputs), min_size=6, max_size=6)):
        expected, actual = outcome(reference, *feed), outcome(run, *feed) if run else module
        if not isinstance(expected, Exception):
            assert not isinstance(actual, Exception), actual
            assert_same(actual, expected)
        elif not isinstance(actual, Exception):
            # onnxruntime refuses some operations on empty tensors that have a meaning.
            assert not (feed[0].size and actual[0].size), expected


@settings(max_examples=25)
@given(st.data())
def test_chains(data):
    check_chain(data)


@pytest.mark.slow
@settings(max_examples=400)
@given(st.data())
def test_many_chains(data):
    check_chain(data)


ACTIVATIONS = ["Tanh", "Sigmoid", "Softsign", "Relu", "HardSigmoid"]


@settings(max_examples=5)
@given(st.data())
def test_recurrent_layers(data):
    name, gates, functions = data.draw(
        st.sampled_from([("LSTM", 4, 3), ("GRU", 3, 2), ("RNN", 1, 1)])
    )
    direction = data.draw(st.sampled_from(["reverse", "bidirectional", "forward"]))
    ways, units = 1 + (direction == "bidirectional"), data.draw(st.integers(1, 19))
    chosen = [data.draw(st.sampled_from(ACTIVATIONS)) for _ in range(ways * functions)]
    count = len(chosen)
    attributes = f"""hidden_size = {units}, direction = "{direction}", clip = 1.5,
        activations = {str(chosen).replace("'", '"')},
        activation_alpha = {[0.3] * count}, activation_beta = {[0.4] * count}"""
    model = onnx_model(
        f"""g (float[T, N, 3] x, int32[N] n) => (float[] y, float[] h) {{
            y, h = {name} <{attributes}> (x, w, r, b, n) }}""",
        w=noise(ways, gates * units, 3) / 2,
        r=noise(ways, gates * units, units) / 4,
        b=noise(ways, 2 * gates * units) / 2,
    )
    run, reference = tvm_runner(from_onnx(model)), onnxruntime_runner(model)
    for steps in (1, 6):
        lengths = data.draw(st.lists(st.integers(0, steps), min_size=1, max_size=4))
        feed = noise(steps, len(lengths), 3), np.int32(lengths)
        assert_same(run(*feed), reference(*feed))
