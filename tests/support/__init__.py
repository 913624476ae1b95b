"""Helpers for the tests. This module imports no framework; each submodule imports its own."""

from .arrays import assert_same, check, flatten, noise, ramp
from .runtimes import onnx_model, onnxruntime_runner, tvm_runner

__all__ = [
    "assert_same",
    "check",
    "flatten",
    "noise",
    "onnx_model",
    "onnxruntime_runner",
    "ramp",
    "tvm_runner",
]
