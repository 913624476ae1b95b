"""Random graphs of the operators that the CPU pipeline fuses, with their NumPy forms."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tvm import relax
from tvm.relax import op

# Either side of a vector of 4, 8 and 16 lanes, and of several.
_SIZES = [1, 1, 2, 3, 3, 4, 5, 7, 8, 9, 15, 16, 17, 32, 33, 64]
_TYPES = ["float32"] * 4 + ["float64", "int32", "int64"]


@dataclass(frozen=True)
class Step:
    """An operator on the newest tensor and on an earlier one that broadcasts to it."""

    text: str
    emit: Callable[..., Any]
    evaluate: Callable[..., Any]


def _elementwise(rng: random.Random, x: np.ndarray) -> Step:
    unary = ["abs", "negative"] + ["tanh", "tanh", "cos"] * (x.dtype.kind == "f")
    name = rng.choice([*unary, "add", "add", "subtract", "maximum", "minimum", "where"])
    if name == "where":
        return Step(
            name,
            lambda x, y: op.where(op.less(x, y), x, y),
            lambda x, y: np.where(x < y, x, y),
        )
    count = 1 if name in unary else 2
    return Step(
        name, lambda *xs: getattr(op, name)(*xs[:count]), lambda *xs: getattr(np, name)(*xs[:count])
    )


def _transpose(rng: random.Random, x: np.ndarray) -> Step:
    axes = rng.sample(range(x.ndim), x.ndim)
    return Step(f"T{axes}", lambda x, _: op.permute_dims(x, axes), lambda x, _: x.transpose(axes))


def _slice(rng: random.Random, x: np.ndarray) -> Step:
    axis, step = rng.randrange(x.ndim), rng.choice([1, 1, 2, 3, 9, -1, -2])
    # Relax infers a negative size for a slice that ends before it begins.
    forward = [(0, 2**30), (0, 5), (0, -1), (1, 2**30), (-2, 2**30), (-20, 2**30)]
    begin, end = rng.choice(forward) if step > 0 else (rng.choice([2**30, -1, 5]), -(2**30))
    index = (*[slice(None)] * axis, slice(begin, end, step))
    return Step(
        f"slice{index}",
        lambda x, _: op.strided_slice(x, [axis], [begin], [end], [step]),
        lambda x, _: x[index],
    )


def _flip(rng: random.Random, x: np.ndarray) -> Step:
    axis = rng.randrange(x.ndim)
    return Step(f"flip{axis}", lambda x, _: op.flip(x, axis), lambda x, _: np.flip(x, axis))


def _merge_axes(rng: random.Random, x: np.ndarray) -> Step:
    axis = rng.randrange(x.ndim)

    def shape(dims: Any) -> list[Any]:
        dims = [*dims, 1]
        return [*dims[:axis], dims[axis] * dims[axis + 1], *dims[axis + 2 :]]

    return Step(
        f"merge{axis}",
        lambda x, _: op.reshape(x, shape(x.ty.shape.values)),
        lambda x, _: x.reshape(shape(x.shape)),
    )


def _repeat(rng: random.Random, x: np.ndarray) -> Step:
    axis, count = rng.randrange(x.ndim), rng.choice([2, 3])
    return Step(
        f"repeat{axis, count}",
        lambda x, _: op.repeat(x, count, axis),
        lambda x, _: x.repeat(count, axis),
    )


def _concat(rng: random.Random, x: np.ndarray) -> Step:
    axis = rng.randrange(x.ndim)
    return Step(
        f"concat{axis}",
        lambda x, y: op.concat([op.add(x, y), x], axis),
        lambda x, y: np.concatenate([x + y, x], axis),
    )


def _pad(rng: random.Random, x: np.ndarray) -> Step:
    widths = [rng.choice([0, 0, 1, 5]) for _ in range(2 * x.ndim)]
    return Step(
        f"pad{widths}",
        lambda x, _: op.nn.pad(x, widths, "constant", 2),
        lambda x, _: np.pad(x, np.reshape(widths, (-1, 2)), constant_values=2),
    )


def _take(rng: random.Random, x: np.ndarray) -> Step:
    axis = rng.randrange(x.ndim)
    indices = np.array([rng.randrange(3) for _ in range(rng.choice(_SIZES))], "int32")
    widths = [3 * (i == 2 * axis + 1) for i in range(2 * x.ndim)]
    return Step(
        f"take{axis, indices.shape}",
        lambda x, _: op.take(op.nn.pad(x, widths), relax.const(indices), axis),
        lambda x, _: np.pad(x, np.reshape(widths, (-1, 2))).take(indices, axis),
    )


def _reduce(rng: random.Random, x: np.ndarray) -> Step:
    axes = tuple(rng.sample(range(x.ndim), rng.randint(1, min(x.ndim, 2))))
    name, keep = rng.choice(["sum", "max", "min"]), len(axes) == x.ndim or rng.random() < 0.7
    # The clip keeps the identity of an empty axis from turning into NaN later.
    initial = {"sum": 0, "max": -9, "min": 9}[name]
    return Step(
        f"{name}{axes, keep}",
        lambda x, _: op.clip(getattr(op, name)(x, list(axes), keep), -9, 9),
        lambda x, _: getattr(x, name)(axes, keepdims=keep, initial=initial).clip(-9, 9),
    )


def _center(rng: random.Random, x: np.ndarray) -> Step:
    axis = rng.randrange(x.ndim)
    if x.dtype.kind != "f":
        return _reduce(rng, x)

    def softmax(x: np.ndarray, _: Any) -> np.ndarray:
        powers = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
        return powers / powers.sum(axis, keepdims=True)

    def center(x: np.ndarray, _: Any) -> np.ndarray:
        return x - x.sum(axis, keepdims=True) / max(x.shape[axis], 1)

    return rng.choice(
        [
            Step(f"softmax{axis}", lambda x, _: op.nn.softmax(x, axis), softmax),
            Step(f"center{axis}", lambda x, _: x - op.mean(x, [axis], True), center),
        ]
    )


_KINDS = [_transpose, _slice, _flip, _merge_axes, _repeat, _concat, _pad, _take]
_KINDS += [_elementwise] * 6 + [_transpose, _slice, _reduce, _reduce, _center, _center]


class RandomGraph:
    """A chain of steps from two inputs. Some of the tensors on the way are results too."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._dtype = rng.choice(_TYPES)
        shape = [rng.choice([name, rng.choice(_SIZES)]) for name in "abcd"[: rng.randint(1, 4)]]
        other = [rng.choice([dim, dim, 1]) for dim in shape[rng.randrange(len(shape)) :]]
        self.signatures = [(other, self._dtype), (shape, self._dtype)]
        self._steps: list[Step] = []
        x = np.zeros([1] * len(shape), self._dtype)
        for _ in range(rng.randint(1, 7)):
            self._steps.append(rng.choice(_KINDS)(rng, x))
            x = np.zeros([1] * self._steps[-1].evaluate(x, x).ndim, self._dtype)
        self._results = [i + 2 for i in range(len(self._steps) - 1) if rng.random() < 0.15] + [-1]
        self._partners: list[int] = []

    def __str__(self) -> str:
        return f"{self.signatures}: {[step.text for step in self._steps]}, {self._partners}"

    def inputs(self) -> list[np.ndarray]:
        """Draw sizes, of which some are 0 and some are worth threads, and values."""
        sizes = {name: self._rng.choice([0, *_SIZES, *_SIZES]) for name in "abcd"}
        shapes = [[sizes.get(dim, dim) for dim in shape] for shape, _ in self.signatures]
        if np.prod(shapes[1]) > 300_000 and any(isinstance(n, str) for n in self.signatures[1][0]):
            return self.inputs()
        values = np.random.default_rng(self._rng.getrandbits(32))
        return [(values.standard_normal(shape) * 2).astype(self._dtype) for shape in shapes]

    def emit(self, bb: relax.BlockBuilder, *inputs: relax.Expr) -> list[relax.Expr]:
        tensors = list(inputs)
        for step in self._steps:
            fitting = [i for i, other in enumerate(tensors) if _fits(other, tensors[-1])]
            self._partners.append(self._rng.choice(fitting[:-1] or fitting))
            tensors.append(bb.emit(step.emit(tensors[-1], tensors[self._partners[-1]])))
        return [tensors[i] for i in self._results]

    def evaluate(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
        arrays = list(inputs)
        for step, partner in zip(self._steps, self._partners, strict=True):
            arrays.append(step.evaluate(arrays[-1], arrays[partner]).astype(self._dtype))
        return [arrays[i] for i in self._results]


def _fits(small: relax.Expr, large: relax.Expr) -> bool:
    pairs = zip(reversed(small.ty.shape.values), reversed(large.ty.shape.values), strict=False)
    return small.ty.ndim <= large.ty.ndim and all(
        str(a) in (str(b), "T.int64(1)") for a, b in pairs
    )
