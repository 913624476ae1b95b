"""Make inputs and compare results."""

import math

import numpy as np

TOLERANCES = {"float16": (1e-2, 1e-2), "float32": (1e-4, 1e-5), "float64": (1e-9, 1e-11)}


def ramp(*shape, dtype="float32"):
    """Elements that all differ, counting from 1."""
    return (np.arange(math.prod(shape)) + 1).astype(dtype).reshape(shape)


def noise(*shape, dtype="float32", seed=0):
    """Normally distributed elements, the same in every run."""
    return np.asarray(np.random.default_rng([seed, *shape]).standard_normal(shape), dtype)


def flatten(result):
    """The arrays in any framework's nested result. A dict's are sorted by key."""
    if isinstance(result, dict):
        return flatten([result[key] for key in sorted(result)])
    if hasattr(result, "detach"):
        return [result.detach().numpy()]
    if hasattr(result, "numpy"):
        return [np.asarray(result.numpy())]
    if isinstance(result, int | float | np.ndarray | np.generic):
        return [np.asarray(result)]
    return [array for part in result for array in flatten(part)]


def assert_same(actual, expected):
    """Assert that two results agree in number, shapes, types and values."""
    for got, want in zip(flatten(actual), flatten(expected), strict=True):
        if want.dtype.name in TOLERANCES:
            rtol, atol = TOLERANCES[want.dtype.name]
            np.testing.assert_allclose(got, want, rtol=rtol, atol=atol, strict=True)
        else:
            np.testing.assert_array_equal(got, want, strict=True)


def check(run, reference, *feeds):
    """Compare two functions on lists of inputs. `run` goes twice, to show state that leaks."""
    assert feeds
    for feed in feeds:
        expected = reference(*feed)
        assert_same(run(*feed), expected)
        assert_same(run(*feed), expected)
