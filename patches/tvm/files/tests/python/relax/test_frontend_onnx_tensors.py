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
"""Reading an ONNX model's tensors."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")

import onnx

from tvm.relax.frontend.onnx import from_onnx
from tvm.relax.frontend.onnx.testing import check, noise, parse


def test_a_sparse_initializer():
    model = parse("(float[2, 3] x) => (float[2, 3] y) { y = Add(x, w) }")
    values = onnx.numpy_helper.from_array(noise(2), "w")
    indices = onnx.numpy_helper.from_array(np.array([[0, 2], [1, 1]]))
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, indices, [2, 3]))
    check(model, [noise(2, 3)])


def test_a_damaged_tensor_is_refused():
    model = parse("() => (float[2] y) { y = Sin(w) }", w=noise(2))
    model.graph.initializer[0].raw_data = b"1234"
    with pytest.raises(ValueError, match="'w' is damaged"):
        from_onnx(model)
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "weights.bin")
    model.graph.initializer[0].ClearField("raw_data")
    with pytest.raises(ValueError, match="'w' is in an external file"):
        from_onnx(model)


if __name__ == "__main__":
    pytest.main([__file__])
