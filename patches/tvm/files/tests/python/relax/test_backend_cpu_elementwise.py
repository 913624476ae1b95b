# Licensed to the Apache Software Foundation (ASF) under one
# or more contributor license agreements.  See the NOTICE file
# distributed with this work for additional information
# regarding copyright ownership.  The ASF licenses this file
# to you under the Apache License, Version 2.0 (the
# "License"); you may not use this file except in compliance
# with the License.  You may obtain a copy of the License at
#
#   http://www.apache.org/licenses/LICENSE-2.0
#
# Unless required by applicable law or agreed to in writing,
# software distributed under the License is distributed on an
# "AS IS" BASIS, WITHOUT WARRANTIES OR CONDITIONS OF ANY
# KIND, either express or implied.  See the License for the
# specific language governing permissions and limitations
# under the License.
"""The table of elementwise operators, against NumPy."""

import math

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm import relax
from tvm.relax import op
from tvm.relax.backend.cpu_generic import elementwise
from tvm.relax.backend.cpu_generic.builder import KernelBuilder
from tvm.relax.backend.cpu_generic.machine import Machine

HOST = tvm.target.Target.from_device("cpu")
LANES = 4


def divide(a, b):
    return a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


def erf(x):
    return np.vectorize(math.erf)(x)


def gelu_tanh(x):
    return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2


UNARY = "abs ceil floor negative round sign square trunc"
OF_FLOATS = "acos acosh asin asinh atan atanh cos cosh exp isfinite isinf isnan log sin sinh sqrt"
BINARY = "add equal greater greater_equal less less_equal maximum minimum multiply not_equal"


def same_names(names):
    return [(getattr(op, name), getattr(np, name)) for name in names.split()]


def cases(dtype):
    """List the unary and the binary operators of a type, each with its NumPy form."""
    unary = [
        (lambda x, t=t: op.astype(x, t), lambda x, t=t: x.astype(t)) for t in ("bool", "float32")
    ]
    if dtype == "bool":
        unary += same_names("logical_not bitwise_not")
        return unary, same_names("equal less logical_and logical_or logical_xor not_equal")
    unary += same_names(UNARY)
    unary += [(op.nn.relu, lambda x: np.maximum(x, 0))]
    unary += [(lambda x: op.clip(x, 1, 1000), lambda x: np.clip(x.astype("float64"), 1, 1000))]
    binary = same_names(BINARY + " subtract")
    binary += [(op.divide, divide), (op.mod, np.fmod), (op.floor_mod, np.mod)]
    if "int" in dtype:
        return unary, binary + same_names("bitwise_and bitwise_or bitwise_xor floor_divide")
    unary += same_names(OF_FLOATS + " tan tanh")
    unary += [
        (op.erf, erf),
        (op.rsqrt, lambda x: 1 / np.sqrt(x)),
        (op.sigmoid, lambda x: 1 / (1 + np.exp(-x))),
        (op.nn.gelu, lambda x: x * (1 + erf(x / math.sqrt(2))) / 2),
        (op.nn.gelu_tanh, gelu_tanh),
        (op.nn.leakyrelu, lambda x: np.where(x > 0, x, x / 100)),
        (op.nn.selu, lambda x: 1.050700987 * np.where(x > 0, x, 1.673263242 * np.expm1(x))),
        (op.nn.silu, lambda x: x / (1 + np.exp(-x))),
        (op.nn.softplus, lambda x: np.logaddexp(x, 0)),
    ]
    return unary, binary + same_names("atan2 power")


def samples(dtype):
    if "int" in dtype:
        return np.array(
            [-7, -1, 1, 2, 3, 100, np.iinfo(dtype).max, np.iinfo(dtype).max - 1]
        ).astype(dtype)
    values = [-np.inf, -7, -2.5, -0.5, 0, 0.25, 1, 1.5, 3, 9, np.inf, np.nan]
    return np.array(values).astype(dtype)


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint8", "int32", "int64", "float16", "float32", "float64"]
)
def test_each_operator(dtype):
    arrays = [grid.ravel() for grid in np.meshgrid(samples(dtype), samples(dtype))]
    size, bb, k = len(arrays[0]), relax.BlockBuilder(), KernelBuilder(Machine.of(HOST))
    tensors = [relax.Var("x", relax.TensorType([size], dtype)) for _ in arrays]
    inputs = [k.tensor([size], dtype) for _ in arrays]
    results = []
    for arity, operators in enumerate(cases(dtype), 1):
        for function, reference in operators:
            call = bb.normalize(function(*tensors[:arity]))
            assert elementwise.supports(call)
            result_type = str(call.ty.dtype.dtype)
            out = k.tensor([size], result_type)
            with k.loop(size // LANES) as i:
                operands = [k.load(x, i * LANES, LANES) for x in inputs[:arity]]
                k.store(out, i * LANES, elementwise.apply(k, call, operands))
            with np.errstate(all="ignore"):
                wide = [x.astype("float64") if "float" in dtype else x for x in arrays[:arity]]
                desired = reference(*wide).astype(result_type)
            results.append((call.op.name, tvm.runtime.empty([size], result_type), desired))

    kernel = tvm.compile(k.finish().with_attr("global_symbol", "main"), HOST)["main"]
    kernel(*map(tvm.runtime.tensor, arrays), *(actual for _, actual, _ in results))
    for name, actual, desired in results:
        if desired.dtype.kind == "f":
            tolerance = max(8 * np.finfo(desired.dtype).eps, 1e-9)
            np.testing.assert_allclose(actual.numpy(), desired, tolerance, tolerance, err_msg=name)
        else:
            np.testing.assert_array_equal(actual.numpy(), desired, err_msg=name)


if __name__ == "__main__":
    tvm.testing.main()
