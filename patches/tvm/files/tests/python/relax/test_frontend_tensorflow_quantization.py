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
# ruff: noqa: E402
"""Simulated quantization, against TensorFlow."""

import pytest

tf = pytest.importorskip("tensorflow")

from tvm.relax.frontend.tensorflow.testing import Random, check


@pytest.mark.parametrize("narrow", [False, True])
def test_quantization(narrow):
    def function(x, low, high):
        ops, options = tf.quantization, {"num_bits": 4, "narrow_range": narrow}
        rounding = ops.quantize_and_dequantize_v2
        return (
            ops.fake_quant_with_min_max_args(x, 0.3, 1.5, **options),
            ops.fake_quant_with_min_max_vars(x, low[0], high[0], **options),
            ops.fake_quant_with_min_max_vars_per_channel(x, low, high, **options),
            rounding(x, 0, 0, round_mode="HALF_UP", **options),
            rounding(x, low[0], high[0], range_given=True, **options),
            rounding(x, 0, high[0], signed_input=False, range_given=True, **options),
        )

    check(function, Random(["m", "k"]), Random(["k"], high=0), Random(["k"], low=0))
