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
"""Operators that the CPU pipeline rewrites, against the kernels of the target-neutral one."""

import numpy as np
import pytest

import tvm
import tvm.testing
from tvm import relax
from tvm.relax import op
from tvm.relax.backend.cpu_generic.testing import build, noise, operators


def vectors(count, size=6, dtype="float32"):
    return [relax.const(abs(noise(size, count, dtype=dtype))[:, i], dtype) for i in range(count)]


def pool(function, **options):
    return lambda x: function(x, (3, 2), (2, 1), padding=(1, 0, 2, 1), **options)


CASES = {
    "softmax": op.nn.softmax,
    "softmax of channels": lambda x: op.nn.softmax(x, 1),
    "log_softmax": lambda x: op.nn.log_softmax(x, 2),
    "variance": lambda x: op.variance(x, [0, 3]),
    "std": lambda x: op.std(x, [2], keepdims=True),
    "layer_norm": lambda x: op.nn.layer_norm(x, *vectors(2), [1]),
    "rms_norm": lambda x: op.nn.rms_norm(op.permute_dims(x, [0, 2, 3, 1]), *vectors(1)),
    "instance_norm": lambda x: op.nn.instance_norm(x, *vectors(2), 1, [2, 3]),
    "group_norm": lambda x: op.nn.group_norm(x, *vectors(2), 2, 1, [2, 3]),
    "batch_norm": lambda x: op.nn.batch_norm(x, *vectors(4), 1, training=False)[0],
    "prelu": lambda x: op.nn.prelu(x, *vectors(1)),
    "max_pool": pool(op.nn.max_pool2d, ceil_mode=True),
    "max_pool of NHWC": pool(op.nn.max_pool2d, layout="NHWC"),
    "avg_pool": pool(op.nn.avg_pool2d),
    "avg_pool with padding": pool(op.nn.avg_pool2d, count_include_pad=True, ceil_mode=True),
    "global pool": lambda x: op.nn.adaptive_avg_pool2d(x, 1),
    "stack": lambda x: op.stack([x, op.ones_like(x)], 2),
    "tile": lambda x: op.tile(x, [2, 3]),
    "repeat": lambda x: op.repeat(x, 2, 2),
    "power": lambda x: op.power(x, relax.const(3.0)),
}


@pytest.mark.parametrize("name", CASES)
def test_one_kernel_gives_what_the_legalized_operator_does(name):
    def body(bb, x):
        return CASES[name](x)

    left = [name for name in operators(body, ["n", 6, "h", "w"]) if name != "reshape"]
    assert set(left) == {"call_tir"} and (len(left) == 1 or "pool" in name)
    x = noise(2, 6, 6, 37)
    expected = build(body, list(x.shape), pipeline="default_build")(x)
    np.testing.assert_allclose(build(body, ["n", 6, "h", "w"])(x), expected, rtol=1e-4, atol=1e-5)


if __name__ == "__main__":
    tvm.testing.main()
