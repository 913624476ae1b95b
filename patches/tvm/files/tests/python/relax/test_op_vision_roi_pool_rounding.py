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
"""How roi_pool rounds the corners of a region."""

import numpy as np

import tvm
import tvm.testing
from tvm import relax


def test_negative_halves_round_away_from_zero():
    # The first region ends at -1, outside the image. The second starts there and ends at 1.
    rois = np.float32([[0, -3, -3, -0.5, -0.5], [0, -0.5, -0.5, 0.5, 0.5]])
    x = relax.Var("x", relax.TensorType([1, 1, 2, 2], "float32"))
    bb = relax.BlockBuilder()
    with bb.function("main", [x]):
        bb.emit_func_output(relax.op.vision.roi_pool(x, relax.const(rois), (1, 1), 1.0))
    main = relax.VirtualMachine(tvm.compile(bb.get(), "llvm"), tvm.cpu())["main"]
    result = main(tvm.runtime.tensor(np.float32([[[[1, 2], [3, 4]]]])))
    assert result.numpy().ravel().tolist() == [0, 4]


if __name__ == "__main__":
    tvm.testing.main()
