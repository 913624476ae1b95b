"""Compare a Python function of TensorFlow operators with its compiled import."""

import numpy as np
import pytest
import tensorflow as tf

from tvm.relax.frontend.tensorflow import from_tensorflow

from .arrays import assert_same
from .runtimes import tvm_runner


class Compiled:
    """A function that is traced for the given specs, and compiled once."""

    def __init__(self, function, *specs):
        traced = tf.function(lambda *xs: function(*xs), autograph=False)
        self._reference = traced.get_concrete_function(*specs)
        self._run = tvm_runner(from_tensorflow(self._reference))

    def check(self, *arrays):
        """Assert TensorFlow's result, or an error where TensorFlow raises one."""
        arrays = [np.asarray(array) for array in arrays]
        try:
            expected = self._reference(*map(tf.constant, arrays))
        except tf.errors.InvalidArgumentError:
            with pytest.raises(ValueError):
                self._run(*arrays)
        else:
            assert_same(self._run(*arrays), expected)


def unknown(rank, dtype="float32"):
    """The spec of a tensor whose every dim is unknown."""
    return tf.TensorSpec([None] * rank, dtype)
