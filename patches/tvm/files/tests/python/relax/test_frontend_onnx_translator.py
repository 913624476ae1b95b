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
"""Walking an ONNX graph: its result and its errors."""

import pytest

pytest.importorskip("onnxruntime")

import tvm
from tvm.relax.frontend.onnx import from_onnx
from tvm.relax.frontend.onnx.testing import parse


def test_a_single_operator_binds_the_output():
    main = from_onnx(parse("(float[N] x) => (float[N] y) { y = Sin(x) }"))["main"]
    (binding,) = main.body.blocks[0].bindings
    assert binding.value.op.name == "relax.sin"


def test_unsupported_operators_are_listed_at_once():
    model = parse("""(bool c, float[2] x) => (float[2] y) {
        t = Foo(x)
        y = If(c) <then_branch = a () => (float[2] u) { u = Bar(t) },
                   else_branch = b () => (float[2] v) { v = Sin(t) }> }""")
    with pytest.raises(tvm.error.OpNotImplemented, match=r"Bar, Foo\n  node 'u' \(Bar\)"):
        from_onnx(model)


@pytest.mark.parametrize(
    "body, message",
    [
        ("y = Sin(lost)", r"node 'y' \(Sin\).*'lost' is used, but nothing"),
        ("y = Sin(t) t = Cos(y)", "'t' is used, but nothing"),
        ("t = Sin(x)", "'y' is used, but nothing"),
        ("y, z = Sin(x)", "2 outputs, but gives 1"),
        ("y = If(x)", r"\(If\).*'then_branch' is missing"),
    ],
)
def test_a_damaged_graph_is_refused(body, message):
    with pytest.raises(ValueError, match=message):
        from_onnx(parse(f"(float[2] x) => (float[2] y) {{ {body} }}"))


if __name__ == "__main__":
    pytest.main([__file__])
