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
"""Walking an ONNX graph: functions, parameters and errors."""

import pytest

pytest.importorskip("onnxruntime")

import onnx

import tvm
from tvm.relax.frontend.onnx import from_onnx
from tvm.relax.frontend.onnx.testing import check, noise, parse


def test_a_single_operator_binds_the_output():
    main = from_onnx(parse("(float[N] x) => (float[N] y) { y = Sin(x) }"))["main"]
    (binding,) = main.body.blocks[0].bindings
    assert binding.value.op.name == "relax.sin"


def test_a_function_of_the_model_with_attributes():
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 18, "own": 1]>
        g (float[N] x) => (float[N] y, float[N] z) { y = own.Leak <a = 0.5> (x) z = own.Leak(x) }
        <domain: "own", opset_import: ["": 18]>
        Leak <a: float = 0.25> (x) => (y) { y = LeakyRelu <alpha: float = @a> (x) }""")
    check(model, [noise(9)])


def test_a_function_that_calls_itself_is_refused():
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 18, "own": 1]>
        g (float[N] x) => (float[N] y) { y = own.Again(x) }
        <domain: "own", opset_import: ["own": 1]> Again (x) => (y) { y = own.Again(x) }""")
    with pytest.raises(tvm.error.OpNotImplemented, match="nest over"):
        from_onnx(model)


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
