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
"""Reading a GraphDef into the importer's own graph."""

import pytest

tf = pytest.importorskip("tensorflow")

from tvm.relax.frontend.tensorflow.errors import NodeError
from tvm.relax.frontend.tensorflow.graph import Block, Node, Tensor, in_order
from tvm.relax.frontend.tensorflow.protos import Library, read_nodes


def traced(function):
    return (
        tf.function(function).get_concrete_function(tf.TensorSpec([None, 4])).graph.as_graph_def()
    )


def test_attributes_become_python_values_with_their_defaults():
    graph = traced(lambda x: tf.matmul(x, tf.ones([4, 2]), name="product"))
    del next(node for node in graph.node if node.name == "product").attr["transpose_a"]
    nodes = read_nodes(graph)
    assert nodes["x"].attrs["shape"] == [None, 4]
    assert nodes["product"].attrs["T"] == "float32"
    assert nodes["product"].attrs["transpose_a"] is False
    assert nodes["product"].inputs[1].node.attrs["value"].tolist() == [[1, 1]] * 4


def test_a_function_refers_to_outputs_by_name():
    inner = tf.function(lambda x: [tf.math.top_k(x, 2).indices, tf.split(x, 4, axis=1)[3]])
    graph = traced(inner)
    call = next(node for node in read_nodes(graph).values() if node.op == "PartitionedCall")
    block = Library(graph).instantiate(call.attrs["f"], call)
    returned = [result.node.inputs[0] for result in block.results]
    assert [(tensor.node.op, tensor.port) for tensor in returned] == [("TopKV2", 1), ("Split", 3)]


def test_a_missing_input_is_named():
    graph = traced(tf.abs)
    graph.node[1].input[0] = "gone"
    with pytest.raises(NodeError, match=r"'Abs'.*'gone' does not exist"):
        read_nodes(graph)


def test_a_node_must_have_its_inputs_and_attributes():
    graph = traced(tf.abs)
    graph.node[1].input.append("x")
    with pytest.raises(NodeError, match=r"'Abs'.*has 2 inputs, but takes 1"):
        read_nodes(graph)
    del graph.node[0].attr["dtype"]
    with pytest.raises(NodeError, match=r"'x'.*lacks the attribute 'dtype'"):
        read_nodes(graph)


def test_a_long_chain_is_sorted_without_recursion():
    chain = [Node("x", "Placeholder")]
    for index in range(20_000):
        chain.append(Node(f"neg_{index}", "Neg", [Tensor(chain[-1])]))
    block = Block.computing(chain[:1], [Tensor(chain[-1])])
    assert in_order(block.nodes, Node.predecessors) == chain[1:]


def test_a_cycle_is_refused():
    first, second = Node("first", "Neg"), Node("second", "Neg")
    first.inputs, second.inputs = [Tensor(second)], [Tensor(first)]
    with pytest.raises(NodeError, match="cycle outside a loop"):
        in_order([first, second], Node.predecessors)
