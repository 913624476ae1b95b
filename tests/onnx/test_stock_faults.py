"""Small models that the stock importer refuses, gets wrong, or lets read out of bounds."""

import numpy as np
import pytest

from support import check, noise, onnx_model, onnxruntime_runner, ramp, tvm_runner
from tvm.relax.frontend.onnx import from_onnx

MOST, LEAST = 2**63 - 1, -(2**63)
ONE, TWO = "float[N] x", "float[N] x, float[M] z"
BOUNDED = "float[N, 3] x, int64[1] b, int64[1] e"
CUTS = [[ramp(7, 3), [1], [4]], [ramp(2, 3), [-9], [9]]]
SAME = 'auto_pad = "SAME_UPPER", kernel_shape = [3], strides = [2]'


def valid(name, inputs, body, feeds, result="float", **initializers):
    model = onnx_model(f"g ({inputs}) => ({result}[] y) {{ {body} }}", **initializers)
    return pytest.param(model, feeds, id=name)


def vectors(*sizes):
    return [[ramp(size) for size in row] for row in sizes]


VALID = [
    valid(
        "end from a shape", TWO, "e = Shape(z) y = Slice(x, b, e)", vectors((3, 9), (5, 2)), b=[0]
    ),
    valid(
        "start from a shape",
        TWO,
        "b = Shape(z) y = Slice(x, b, e)",
        vectors((7, 4), (2, 4)),
        e=[MOST],
    ),
    valid(
        "backward start",
        ONE,
        "y = Slice(x, b, e, a, s)",
        vectors([4], [6]),
        b=[-5],
        e=[LEAST],
        a=[0],
        s=[-1],
    ),
    valid("empty slice", ONE, "y = Slice(x, b, e)", vectors([3], [6]), b=[2], e=[-2]),
    valid("empty static slice", "float[7] x", "y = Slice(x, b, e)", vectors([7]), b=[2], e=[1]),
    valid(
        "empty backward slice",
        "float[6] x",
        "y = Slice(x, b, e, a, s)",
        vectors([6]),
        b=[1],
        e=[4],
        a=[0],
        s=[-1],
    ),
    valid("slice, add", BOUNDED, "t = Slice(x, b, e) y = Add(t, c)", CUTS, c=ramp(3)),
    valid("slice, concat", BOUNDED, "t = Slice(x, b, e) y = Concat <axis = 0> (t, x)", CUTS),
    valid("slice, clip", BOUNDED, "t = Slice(x, b, e) y = Clip(t, low)", CUTS, low=np.float32(5)),
    valid(
        "slice, squeeze",
        ONE,
        "t = Slice(x, a, e) y = Squeeze(t, a)",
        vectors([4], [1]),
        a=[0],
        e=[1],
    ),
    valid("expand by one", "float[N, 3] x, int64[2] t", "y = Expand(x, t)", [[ramp(4, 3), [1, 3]]]),
    valid("expand a dim", ONE, "y = Expand(x, t)", vectors([3], [1]), t=[2, 1]),
    valid("equal dims", ONE, "s = Shape(x) y = Equal(s, t)", vectors([3], [4]), "bool", t=[3]),
    valid(
        "dim times vector",
        ONE,
        "s = Shape(x) n = Gather(s, o) y = Mul(n, k)",
        vectors([3]),
        "int64",
        o=0,
        k=[2],
    ),
    valid(
        "shape of a broadcast",
        TWO,
        "t = Add(x, z) y = Shape(t)",
        vectors((4, 1), (1, 2), (3, 3)),
        "int64",
    ),
    valid(
        "formula", 'float[N] x, float["1+2*N"] z', "y = Concat <axis = 0> (x, z)", vectors((3, 7))
    ),
    valid("unnamed dims", "float[?, ?] x", "y = Relu(x)", [[noise(2, 3)]]),
    valid("split with an empty part", ONE, "y, t = Split(x, s)", vectors([3]), s=[0, 3]),
    valid(
        "same convolution",
        "float[1, 1, N] x",
        f"y = Conv <{SAME}> (x, w)",
        [[ramp(1, 1, 8)], [ramp(1, 1, 5)]],
        w=ramp(1, 1, 3),
    ),
    valid(
        "same pool",
        "float[1, 1, N] x",
        f"y = MaxPool <{SAME}> (x)",
        [[ramp(1, 1, 8)], [ramp(1, 1, 5)]],
    ),
    valid(
        "clip of nan",
        ONE,
        "y = Clip(x, low, high)",
        [[np.float32([np.nan, 7])]],
        low=np.float32(0),
        high=np.float32(6),
    ),
    valid(
        "clip by a dim",
        ONE,
        'n = Size(x) f = Cast <to = 1> (n) h = Div(f, k) y = Clip(x, "", h)',
        vectors([5], [8]),
        k=np.float32(2),
    ),
    valid(
        "if that squeezes",
        "float[N, M] x",
        """w = Shape <start = 1> (x) c = Equal(w, one)
        t = If(c) <then_branch = a () => (float[N] u) { u = Squeeze(x, one) },
                   else_branch = b () => (float[N, M] v) { v = Identity(x) }>
        y = Reshape(t, flat)""",
        [[ramp(3, 1)], [ramp(2, 4)]],
        one=[1],
        flat=[-1],
    ),
    valid(
        "resize like another",
        "float[1, 2, H, W] x, float[1, 2, A, B] z",
        's = Shape(z) y = Resize <mode = "linear"> (x, , , s)',
        [[noise(1, 2, 3, 4), noise(1, 2, 5, 6)], [noise(1, 2, 5, 2), noise(1, 2, 7, 9)]],
    ),
]

INVALID = [
    valid(
        "far index",
        "float[N] x, int64[1] i",
        "y = Gather(x, i)",
        [[ramp(4), [4]], [ramp(4), [10**10]]],
    ),
    valid("uneven reshape", ONE, "y = Reshape(x, t)", vectors([5]), t=[2, -1]),
    valid("inner dims", "float[N, 3] x", "y = MatMul(c, x)", [[ramp(3, 3)]], c=ramp(2, 6)),
    valid(
        "concat",
        "float[N, A] x, float[M, B] z",
        "y = Concat <axis = 0> (x, z)",
        [[ramp(1, 2), ramp(1, 3)]],
    ),
    valid("argument's rank or type", ONE, "y = Relu(x)", [[ramp(2, 2)], [ramp(2, dtype="int32")]]),
]


@pytest.mark.parametrize("model, feeds", VALID)
def test_agrees_with_onnxruntime(model, feeds):
    check(tvm_runner(from_onnx(model)), onnxruntime_runner(model), *feeds)


@pytest.mark.parametrize("model, feeds", INVALID)
def test_raises_like_onnxruntime(model, feeds):
    run, reference = tvm_runner(from_onnx(model)), onnxruntime_runner(model)
    for feed in feeds:
        with pytest.raises(Exception, match="ONNXRuntimeError"):
            reference(*feed)
        with pytest.raises((ValueError, TypeError)):
            run(*feed)
