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
"""Operators that a model or the standard defines by a function."""

import pytest

pytest.importorskip("onnxruntime")

import onnx

import tvm
from tvm.relax.frontend.onnx import from_onnx
from tvm.relax.frontend.onnx.testing import check, noise, parse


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


def test_an_attribute_reaches_a_subgraph():
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 18, "own": 1]>
        g (bool c, float[N] x) => (float[N] y) { y = own.Leak <a = 0.5> (c, x) }
        <domain: "own", opset_import: ["": 18]>
        Leak <a> (c, x) => (y) {
            y = If(c) <then_branch = t () => (float[N] u) { u = LeakyRelu <alpha: float = @a> (x) },
                       else_branch = e () => (float[N] v) { v = Sin(x) }> }""")
    check(model, [True, noise(9)], [False, noise(2)])


def test_a_function_of_the_standard():
    check(parse("(float[3] x) => (float[3] y) { y = Celu <alpha = 2.0> (x) }"), [noise(3)])


if __name__ == "__main__":
    pytest.main([__file__])
