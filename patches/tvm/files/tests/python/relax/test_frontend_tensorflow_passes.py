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
"""The passes that prepare a TensorFlow graph for translation."""

import re

import pytest

tf = pytest.importorskip("tensorflow")

from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from tvm.relax.frontend.tensorflow.errors import NodeError
from tvm.relax.frontend.tensorflow.graph import Block, Tensor
from tvm.relax.frontend.tensorflow.passes import prepare
from tvm.relax.frontend.tensorflow.protos import Library, read_nodes

both_forms = pytest.mark.parametrize("lowered", [False, True], ids=["functions", "switches"])


def prepared(function, shape=(), lowered=False, output="Identity$"):
    concrete = tf.function(function, autograph=False).get_concrete_function(tf.TensorSpec(shape))
    if lowered:
        concrete = convert_variables_to_constants_v2(concrete)
    graph = concrete.graph.as_graph_def()
    assert lowered == any(node.op == "Merge" for node in graph.node)
    nodes = read_nodes(graph)
    block = Block.computing(
        [nodes["x"]], [Tensor(next(n for k, n in nodes.items() if re.match(output, k)))]
    )
    prepare(block, Library(graph))
    return block


def outline(block):
    """The operators of a block, without constants, and with the blocks that they hold."""
    nodes = [node for node in block.nodes if node.op != "Const"]
    return [(node.op, *map(outline, node.blocks)) if node.blocks else node.op for node in nodes]


def test_calls_are_inlined_and_unused_results_dropped():
    inner = tf.function(lambda x: (tf.sin(x), tf.cos(x)))
    outer = tf.function(lambda x: inner(inner(x)[0])[1])
    assert outline(prepared(lambda x: tf.stop_gradient(outer(x)))) == ["Sin", "Cos"]


@both_forms
def test_a_loop_keeps_only_the_variables_that_change_and_matter(lowered):
    def function(x):
        return tf.while_loop(lambda a, b: a < x, lambda a, b: (a * x, tf.sin(b)), [x, x])[0]

    block = prepared(function, lowered=lowered)
    assert outline(block) == [("While", ["Less"], ["Mul"])]
    assert len(block.nodes[-1].inputs) == 1


@both_forms
def test_conditionals_and_loops_nest(lowered):
    def step(a):
        return [tf.cond(a > 0, lambda: tf.sin(a), lambda: tf.cos(a))]

    def function(x):
        return tf.cond(x < 1, lambda: tf.while_loop(lambda a: a < 9, step, [x])[0], lambda: -x)

    loop = ("While", ["Less"], ["Greater", ("If", ["Sin"], ["Cos"])])
    assert outline(prepared(function, lowered=lowered)) == ["Less", ("If", [loop], ["Neg"])]


@both_forms
def test_conditionals_on_one_selector_stay_apart(lowered):
    def function(x):
        positive = x > 0
        y = tf.cond(positive, lambda: tf.sin(x), lambda: tf.cos(x))
        return tf.cond(positive, lambda: tf.exp(y), lambda: -y)

    expected = ["Greater", ("If", ["Sin"], ["Cos"]), ("If", ["Exp"], ["Neg"])]
    assert outline(prepared(function, lowered=lowered)) == expected


@both_forms
def test_case(lowered):
    def function(x):
        return tf.switch_case(tf.cast(x, "int32"), [lambda: tf.sin(x), lambda: -x, lambda: x])

    assert ("Case", ["Sin"], ["Neg"], []) in outline(prepared(function, lowered=lowered))


@both_forms
def test_an_assertion_stays_without_its_guard(lowered):
    def function(x):
        with tf.control_dependencies([tf.Assert(x > 0, ["must be positive", tf.sin(x)])]):
            return tf.sqrt(x)

    block = prepared(function, lowered=lowered)
    assert outline(block) == ["Greater", "Assert", "Sqrt"]
    assert block.nodes[-2].attrs == {"message": "must be positive"}


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_a_dilated_convolution_is_folded(rank):
    def function(x):
        return tf.nn.convolution(x, tf.ones([3] * rank + [2, 2]), padding="SAME", dilations=2)

    operators = outline(prepared(function, [None] * (rank + 1) + [2]))
    assert operators[-1] in ("DilatedConvolution", "Conv2D")
    assert "SpaceToBatchND" not in operators


def test_a_padded_convolution_between_the_rearrangements_is_not_folded():
    def function(x):
        spread = tf.space_to_batch(x, [2, 2], [[0, 0]] * 2)
        convolved = tf.nn.conv2d(spread, tf.ones([3, 3, 2, 2]), 1, "SAME")
        return tf.batch_to_space(convolved, [2, 2], [[0, 0]] * 2)

    assert outline(prepared(function, [1, 8, 8, 2])) == [
        "SpaceToBatchND",
        "Conv2D",
        "BatchToSpaceND",
    ]


def test_a_tensor_inside_a_branch_is_no_output():
    def function(x):
        return tf.cond(x > 0, lambda: tf.sin(x), lambda: -x)

    with pytest.raises(NodeError, match="inside a loop or a branch"):
        prepared(function, lowered=True, output="cond/pivot_t")
