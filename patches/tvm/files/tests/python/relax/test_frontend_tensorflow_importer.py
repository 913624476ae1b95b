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
"""The inputs, outputs, options and errors of `from_tensorflow`."""

import numpy as np
import pytest

tf = pytest.importorskip("tensorflow")

import tvm
from tvm.relax.frontend import detach_params
from tvm.relax.frontend.tensorflow import from_tensorflow
from tvm.relax.frontend.tensorflow.testing import Random, assert_close, build, check, trace

v1 = tf.compat.v1


@pytest.fixture
def graph():
    with tf.Graph().as_default() as graph:
        x = v1.placeholder("float32", [None, None, 3], name="x")
        fill = v1.placeholder_with_default(7.0, [], name="fill")
        y = v1.placeholder("int32", [None], name="y")
        tf.fill(tf.shape(x), fill, name="filled")
        tf.cast(y, "float64", name="wide")
    return graph.as_graph_def()


def parameter_shapes(module):
    return [list(parameter.ty.shape) for parameter in module["main"].params]


def test_shapes_casts_and_constants():
    def function(x):
        filled = tf.ones_like(x), tf.zeros_like(x, "int64"), tf.fill(tf.shape(x), 2.5)
        measures = tf.shape(x, "int64"), tf.size(x), tf.raw_ops.Rank(input=x), tf.range(tf.size(x))
        casts = [tf.cast(x, dtype) for dtype in ("int8", "bool", "float16", "float64")]
        constants = tf.constant([2**40]), tf.constant(0.1, "float64")
        return filled, measures, casts, constants, tf.bitcast(x, "int32"), x

    check(function, Random(["n", "m"]))


def test_the_graph_s_own_outputs_and_a_default(graph):
    x, y = np.zeros((2, 1, 3), "float32"), np.arange(4, dtype="int32")
    assert_close(build(from_tensorflow(graph))(x, y), [x + 7, y.astype("float64")])


def test_naming_a_default_makes_it_an_input(graph):
    x, y = np.zeros((2, 1, 3), "float32"), np.arange(4, dtype="int32")
    run = build(from_tensorflow(graph, {"fill:0": []}, ["filled:0"]))
    assert_close(run(x, np.float32(2), y), [x + 2])


def test_shape_dict_refines_and_names_dims(graph):
    x, y = parameter_shapes(from_tensorflow(graph, {"x:0": ["n", 5, None], "y": ["n"]}))
    assert x[0].same_as(y[0]) and x[1:] == [5, 3]
    x, y = parameter_shapes(from_tensorflow(graph))
    assert not x[0].same_as(x[1]) and not x[0].same_as(y[0])


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"shape_dict": {"z": [1]}}, "'z', which is no input. The inputs are 'x', 'y', 'fill'"),
        ({"shape_dict": {"x": [1, 1, 4]}}, r"contradicts .* \(None, None, 3\)"),
        ({"shape_dict": {"x": [1, 3]}}, "contradicts"),
        ({"shape_dict": {"x": [-1, 1, 3]}}, "a list of sizes, names and None"),
        ({"shape_dict": {"y": 4}}, "a list of sizes, names and None"),
        ({"outputs": ["narrow"]}, "no tensor 'narrow'. Its outputs are 'filled', 'wide'"),
        ({"outputs": ["wide:1"]}, "no tensor 'wide:1'"),
        ({"outputs": []}, "nothing to return"),
    ],
)
def test_bad_arguments(graph, arguments, message):
    with pytest.raises(ValueError, match=message):
        from_tensorflow(graph, **arguments)


def test_an_input_of_unknown_rank_needs_a_shape():
    function = tf.function(lambda x: tf.cast(x, "int32"), input_signature=[tf.TensorSpec(None)])
    with pytest.raises(ValueError, match="'x' has an unknown rank"):
        from_tensorflow(function)
    assert parameter_shapes(from_tensorflow(function, {"x": [2]})) == [[2]]


def test_weights():
    weight = tf.Variable([1.5, 2.5])
    function = trace(lambda x: (tf.cast(weight, "float64"), x), Random([1]))
    x = np.ones(1, "float32")
    assert_close(build(from_tensorflow(function))(x), function(x))

    module, params = detach_params(from_tensorflow(function, keep_params_in_input=True))
    assert module["main"].attrs["num_input"] == 1
    assert [value.numpy().tolist() for value in params["main"]] == [[1.5, 2.5]]
    assert build(module)(x, np.float32([3, 4]))[0].tolist() == [3, 4]

    with pytest.raises(ValueError, match="variables but no values"):
        from_tensorflow(function.graph.as_graph_def())


def test_unsupported_operators_are_listed_together():
    state = tf.Variable([0.0])
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1], [2]), 0)

    def function(x):
        before = state.read_value()
        state.assign(x, name="update")
        found = table.lookup(tf.cast(x, "int32"))
        return before, found, tf.random.shuffle(x, name="mix"), tf.strings.length(tf.as_string(x))

    with pytest.raises(tvm.error.OpNotImplemented) as error:
        from_tensorflow(trace(function, Random([1])))
    for line in ("AssignVariableOp (node 'update')", "RandomShuffle (node 'mix')", "StringLength"):
        assert line in str(error.value)
    assert "LookupTableFindV2" in str(error.value)


def test_an_assignment_that_no_result_depends_on_is_dropped():
    seed = tf.Variable([0])

    def function(x):
        seed.assign(tf.random.shuffle(seed))
        return tf.shape(x)

    check(function, Random(["n"]))


def test_an_assertion_on_data_is_checked_in_each_run():
    def function(x, ok):
        tf.Assert(ok, ["not ok", x])
        return tf.debugging.check_numerics(x, "bad x")

    run = build(from_tensorflow(trace(function, Random(["n"]), True)))
    assert run(np.float32([1, 2]), True)[0].tolist() == [1, 2]
    with pytest.raises(ValueError, match="assertion failed: not ok"):
        run(np.float32([1, 2]), False)
    with pytest.raises(ValueError, match="bad x"):
        run(np.float32([1, np.nan]), True)


def test_a_cycle_outside_a_loop(graph):
    next(node for node in graph.node if node.name == "wide").input[0] = "wide"
    with pytest.raises(ValueError, match=r"'wide' \(Cast\): .* cycle outside a loop"):
        from_tensorflow(graph)


def test_a_chain_of_20_000_nodes(graph):
    last = "y"
    for index in range(20_000):
        node = graph.node.add(name=f"cast_{index}", op="Cast", input=[last])
        node.attr["DstT"].type = (tf.int64, tf.int32)[index % 2].as_datatype_enum
        last = node.name
    (block,) = from_tensorflow(graph, outputs=[last])["main"].body.blocks
    assert len(block.bindings) >= 20_000
