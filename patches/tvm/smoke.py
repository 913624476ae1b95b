"""Check that a wheel built from source has LLVM, and runs the strided slice report."""

import numpy as np
import onnx.parser

import tvm
from tvm.relax.frontend.onnx import from_onnx

MODEL = """
<ir_version: 9, opset_import: ["": 18]>
subsample (float[batch, height, width, 3] x) => (float[batch, rows, columns, 3] y)
<int64[2] starts = {0, 0}, int64[2] ends = {2147483647, 2147483647},
 int64[2] axes = {1, 2}, int64[2] steps = {2, 2}>
{ y = Slice(x, starts, ends, axes, steps) }
"""

if not tvm.runtime.enabled("llvm"):
    raise SystemExit("this TVM was built without LLVM")
executable = tvm.compile(from_onnx(onnx.parser.parse_model(MODEL)), target="llvm")
machine = tvm.relax.VirtualMachine(executable, tvm.cpu())
for shape in [(8, 20, 20, 3), (1, 5, 7, 3)]:
    x = np.random.default_rng(0).random(shape, "float32")
    np.testing.assert_array_equal(machine["main"](tvm.runtime.tensor(x)).numpy(), x[:, ::2, ::2])
print(f"TVM has LLVM {tvm.target.codegen.llvm_version_major()}, and the report runs.")
