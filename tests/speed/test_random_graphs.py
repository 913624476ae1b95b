"""Random graphs of operators, compiled once by the CPU pipeline and compared with NumPy."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.random_graphs import RandomGraph
from tvm.relax.backend.cpu_generic.testing import build

TARGETS = [None, "llvm"]


def check(seed, target):
    graph = RandomGraph(random.Random(seed))
    run = build(graph.emit, *graph.signatures, target=target)
    for _ in range(4):
        inputs = graph.inputs()
        for actual, desired in zip(run(*inputs), graph.evaluate(inputs), strict=True):
            np.testing.assert_allclose(
                actual, desired, rtol=2e-4, atol=2e-4, strict=True, err_msg=str(graph)
            )


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from(TARGETS))
def test_a_few(seed, target):
    check(seed, target)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(600))
def test_many(seed):
    check(seed, TARGETS[seed % 2])
