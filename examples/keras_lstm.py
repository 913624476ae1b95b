"""Compile a Keras LSTM once, then run it at several batch sizes beside onnxruntime."""

import os
import statistics
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial

THREADS = int(os.environ.setdefault("TVM_NUM_THREADS", "2"))
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import keras
import numpy as np
import onnxruntime
import tensorflow as tf
import tf2onnx

import tvm
from tvm.relax.frontend.tensorflow import from_tensorflow


def milliseconds(run: Callable[[], object]) -> float:
    time.sleep(0.2)  # The other runtime's threads spin for a while after its last call.
    return statistics.median(timeit.repeat(run, number=1, repeat=100)) * 1000


model = keras.Sequential([keras.layers.InputLayer((1, 512)), keras.layers.LSTM(512)])

with tempfile.TemporaryDirectory() as saved_model:
    tf.saved_model.save(model, saved_model)
    mod = from_tensorflow(saved_model)  # The batch size stays unknown.
executable = tvm.compile(mod, target=tvm.target.Target.from_device("cpu"))
main = tvm.relax.VirtualMachine(executable, tvm.cpu())["main"]

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = THREADS
onnx_model, _ = tf2onnx.convert.from_keras(model)
session = onnxruntime.InferenceSession(onnx_model.SerializeToString(), options)

print("batch  error against TensorFlow   TVM ms  onnxruntime ms")
for batch in (1, 4, 16, 64):
    x = np.random.default_rng(0).standard_normal((batch, 1, 512), "float32")
    tensor = tvm.runtime.tensor(x)
    error = np.abs(main(tensor).numpy() - model(x).numpy()).max()
    ours = milliseconds(partial(main, tensor))
    theirs = milliseconds(partial(session.run, None, {session.get_inputs()[0].name: x}))
    print(f"{batch:5}  {error:24.1e}  {ours:7.3f}  {theirs:14.3f}")
