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
"""The dims of an ONNX model's inputs."""

import pytest

pytest.importorskip("onnx")

import onnx

import tvm
from tvm.relax.frontend.onnx import from_onnx


def input_dims(*shapes, **options):
    inputs = [onnx.helper.make_tensor_value_info(f"x{i}", 1, s) for i, s in enumerate(shapes)]
    graph = onnx.helper.make_graph([], "g", inputs, inputs[:1])
    main = from_onnx(onnx.helper.make_model(graph), **options)["main"]
    return [dim for param in main.params for dim in param.ty.shape]


@pytest.mark.parametrize("name", [None, "?", "None", -1])
def test_unnamed_dims_are_independent(name):
    assert len(set(input_dims([name, name], [name]))) == 3


def test_dims_of_one_name_are_one_variable():
    first, zero, second = input_dims(["batch-size", 0], ["batch-size"])
    assert isinstance(first, tvm.ir.Var) and first.same_as(second)
    assert zero.value == 0


def test_a_formula_is_only_a_name():
    formula, n = input_dims(["1+2*n"], ["n"])
    assert isinstance(formula, tvm.ir.Var) and not formula.same_as(n)


def test_shape_dict_takes_names_and_none():
    a, unknown, b = input_dims([1, 2], ["n"], shape_dict={"x0": ["n", None]})
    assert a.same_as(b) and not a.same_as(unknown)


if __name__ == "__main__":
    pytest.main([__file__])
