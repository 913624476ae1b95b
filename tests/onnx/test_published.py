"""Published models, as shipped: compiled once and compared with onnxruntime at two sizes."""

import numpy as np
import onnx
import published
import pytest

from support import onnxruntime_runner, tvm_runner
from tvm.relax.frontend.onnx import from_onnx


@pytest.mark.slow
@pytest.mark.parametrize("name", published.MODELS)
def test_model(name):
    entry = published.MODELS[name]
    model = onnx.load(entry.path)
    run, reference = tvm_runner(from_onnx(model)), onnxruntime_runner(model)
    for feed in entry.feeds:
        for actual, expected in zip(run(*feed), reference(*feed), strict=True):
            # Rounding errors add up over a deep network, in proportion to its largest values.
            tolerance = 1e-3 * np.abs(expected).max(initial=0)
            np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, strict=True)
