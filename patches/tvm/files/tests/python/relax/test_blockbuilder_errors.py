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
"""The state of a BlockBuilder after a function that could not be built."""

import gc

import pytest

import tvm.testing
from tvm import relax


def test_an_error_leaves_no_block_open(capfd):
    bb, x = relax.BlockBuilder(), relax.Var("x", relax.TensorType([2], "float32"))
    with pytest.raises(ZeroDivisionError), bb.function("main", [x]), bb.dataflow():
        bb.emit(relax.op.negative(x))
        raise ZeroDivisionError
    del bb
    gc.collect()
    assert "remaining blocks" not in capfd.readouterr().err


if __name__ == "__main__":
    tvm.testing.main()
