"""A model with one of each kind of kernel, away from the compiler and on other CPUs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from tvm_ffi import libinfo

import support
import tvm
from tvm.relax.frontend.onnx import from_onnx

IN, OUT = 21, 11
MODEL = support.onnx_model(
    f"""model (float[n, {IN}] x) => (float[n, {OUT}] y) {{
        first = Constant<value_ints = [0]>()
        columns = Transpose(x)
        signal = Unsqueeze(columns, first)
        filtered = Conv<pads = [1, 1]>(signal, kernel)
        pooled = MaxPool<kernel_shape = [3], pads = [1, 1]>(filtered)
        steps = Transpose<perm = [2, 0, 1]>(pooled)
        states = GRU<hidden_size = 9, linear_before_reset = 1>(steps, w, r)
        rows = Flatten(states)
        normal = LayerNormalization(rows, scale)
        scores = MatMul(normal, dense)
        y = Softmax(scores)
    }}""",
    kernel=support.noise(19, IN, 3) / 8,
    w=support.noise(1, 27, 19) / 4,
    r=support.noise(1, 27, 9) / 4,
    scale=support.noise(9),
    dense=support.noise(9, OUT),
)
LENGTHS = [1, 5, 37, 600]

RUN_WITH_THE_RUNTIME = """
import sys, numpy, tvm.runtime.vm
machine = tvm.runtime.vm.VirtualMachine(tvm.runtime.load_module(sys.argv[1]), tvm.cpu())
numpy.save(sys.argv[2], machine["main"](tvm.runtime.tensor(numpy.load(sys.argv[2]))).numpy())
assert tvm.get_global_func("target.build.llvm", allow_missing=True) is None
"""


def test_an_exported_library_runs_with_only_the_runtime(tmp_path):
    library, data, x = tmp_path / "a model.so", tmp_path / "data.npy", support.noise(600, IN)
    tvm.compile(from_onnx(MODEL), tvm.target.Target.from_device("cpu")).export_library(str(library))
    np.save(data, x)
    environment = {**os.environ, "TVM_USE_RUNTIME_LIB": "1", "TVM_NUM_THREADS": "2"}
    command = [sys.executable, "-c", RUN_WITH_THE_RUNTIME, library, data]
    subprocess.run(command, env=environment, check=True)
    support.assert_same(np.load(data), support.onnxruntime_runner(MODEL)(x))


@pytest.mark.parametrize("cpu", ["x86-64", "sandybridge", "haswell", "skylake-avx512"])
def test_each_vector_width(cpu):
    target = tvm.target.Target({"kind": "llvm", "mtriple": "x86_64-linux-gnu", "mcpu": cpu})
    features = tvm.target.codegen.llvm_get_cpu_features
    vector_features = {name for name in features(target) if name.startswith(("sse", "avx"))}
    if not vector_features <= set(features(tvm.target.Target.from_device("cpu"))):
        pytest.skip(f"this CPU cannot run code for {cpu}")
    run, reference = support.tvm_runner(from_onnx(MODEL), target), support.onnxruntime_runner(MODEL)
    support.check(run, reference, *([support.noise(n, IN)] for n in LENGTHS))


def test_neon(tmp_path):
    target = tvm.target.Target({"kind": "llvm", "mtriple": "aarch64-linux-gnu"})
    (kernels,) = tvm.compile(from_onnx(MODEL), target).mod.imports
    kernels.write_to_file(str(tmp_path / "model.o"))
    if not (shutil.which("qemu-aarch64") and shutil.which("aarch64-linux-gnu-gcc")):
        pytest.skip("compiled, but running it needs qemu-user and gcc-aarch64-linux-gnu")
    sources = [Path(__file__).with_name("aarch64_driver.c"), tmp_path / "model.o"]
    options = [f"-DIN={IN}", f"-DOUT={OUT}", *(f"-I{path}" for path in libinfo.include_paths())]
    # Only the reports of errors call the runtime.
    options += ["-static", "-lm", "-Wl,--unresolved-symbols=ignore-all", "-o", tmp_path / "model"]
    subprocess.run(["aarch64-linux-gnu-gcc", *sources, *options], check=True)

    def run(x):
        command = ["qemu-aarch64", tmp_path / "model", str(len(x))]
        done = subprocess.run(command, input=x.tobytes(), stdout=subprocess.PIPE, check=True)
        return np.frombuffer(done.stdout, "float32").reshape(-1, OUT)

    support.check(
        run, support.onnxruntime_runner(MODEL), *([support.noise(n, IN)] for n in LENGTHS)
    )
