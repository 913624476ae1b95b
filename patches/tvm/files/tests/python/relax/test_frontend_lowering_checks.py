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
"""Run-time checks in the importers' shared lowering."""

import pytest

import tvm
import tvm.testing
from tvm import relax
from tvm.relax.frontend.lowering import scalars
from tvm.relax.frontend.lowering.testing import build, ramp, trace


def test_a_check_survives_optimization_and_names_its_node():
    def body(bb, x):
        with bb.label("node 'a'"):
            bb.require(x.ty.shape[0] < 4, "too long")
        return relax.op.exp(x)

    mod = relax.transform.DeadCodeElimination()(relax.get_pipeline("zero")(trace(body, ["n"])))
    main = relax.VirtualMachine(tvm.compile(mod, "llvm"), tvm.cpu())["main"]
    main(tvm.runtime.tensor(ramp(3)))
    with pytest.raises(ValueError, match="node 'a': too long"):
        main(tvm.runtime.tensor(ramp(4)))


def test_a_check_is_proved_or_refused_where_possible():
    def body(bb, x):
        (n,) = x.ty.shape
        bb.require(n + 1 > 0, "proved")
        bb.require(n > 5, "checked")
        bb.require(n > 2, "implied")
        with pytest.raises(ValueError, match="refused"):
            bb.require(n < 0, "refused")
        return x

    assert trace(body, ["n"]).script().count("assert ") == 1


def test_what_a_scope_learns_ends_with_it():
    def body(bb, x):
        (n,) = x.ty.shape
        with bb.scope():
            bb.assume(n > 5)
            assert bb.proves(n > 2)
        assert not bb.proves(n > 2)
        return x

    trace(body, ["n"])


def test_a_quotient_that_is_not_selected_divides_by_no_zero():
    def body(bb, x):
        (size,) = x.ty.shape
        share = scalars.select(size > 0, scalars.floordiv(12, size), 5)
        return relax.op.zeros([share], "float32")

    run = build(body, ["n"])
    assert [len(run(ramp(size))) for size in (4, 0)] == [3, 5]


if __name__ == "__main__":
    tvm.testing.main()
