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
"""Reading each form of a TensorFlow model, and refusing what is not one."""

import json
import zipfile

import pytest

tf = pytest.importorskip("tensorflow")

from tvm.relax.frontend.tensorflow.readers import read

v1 = tf.compat.v1


class Scale(tf.Module):
    def __init__(self):
        self.weight = tf.Variable([2.0, 3.0])

    @tf.function(input_signature=[tf.TensorSpec([None, 2]), tf.TensorSpec([2])])
    def __call__(self, z, a):
        return {"sum": z + a, "product": z * self.weight}


@pytest.fixture
def saved_model(tmp_path):
    module, folder = Scale(), tmp_path / "my model"
    tf.saved_model.save(module, str(folder), {"serving_default": module.__call__})
    return folder


@pytest.fixture(params=["keras", "tf_keras"])
def keras(request):
    return pytest.importorskip(request.param)


def load(model, signature="serving_default"):
    return read(model, signature, {})


def weights(model):
    return [value().tolist() for value in model.weights.values()]


@pytest.mark.parametrize("file", ["", "saved_model.pb"])
def test_saved_model(saved_model, file):
    model = load(saved_model / file)
    assert (list(model.inputs), list(model.outputs)) == (["a", "z"], ["product", "sum"])
    assert weights(model) == [[2, 3]]


def test_a_keras_3_model_saved_by_tensorflow(tmp_path):
    keras = pytest.importorskip("keras")
    model = keras.Sequential([keras.Input([3]), keras.layers.Dense(2, use_bias=False)])
    tf.saved_model.save(model, tmp_path)
    found = load(tmp_path)
    (kernel,) = (node for name, node in found.nodes.items() if name.endswith("/kernel"))
    assert found.weights[kernel]().tolist() == model.get_weights()[0].tolist()


def test_function():
    module = Scale()
    model = load(module.__call__)
    assert (list(model.inputs), list(model.outputs)) == (["z", "a"], ["product", "sum"])
    assert weights(model) == [[2, 3]]


@pytest.mark.parametrize("use_resource", [False, True])
def test_checkpoint_with_a_partitioned_variable(tmp_path, use_resource):
    with tf.Graph().as_default(), v1.Session() as session:
        options = {"partitioner": v1.fixed_size_partitioner(2), "use_resource": use_resource}
        weight = v1.get_variable("w", [4, 2], **options)
        tf.matmul(v1.placeholder("float32", [None, 4], name="x"), weight, name="y")
        session.run(v1.global_variables_initializer())
        value = session.run(tf.convert_to_tensor(weight, name="whole"))
        v1.train.Saver().save(session, str(tmp_path / "model.ckpt"))
    model = load(tmp_path / "model.ckpt.meta")
    assert list(model.outputs) == ["y"]
    assert sorted(weights(model)) == sorted([value[:2].tolist(), value[2:].tolist()])


def test_the_outputs_of_a_graph_leave_out_what_only_serves_control_flow():
    with tf.Graph().as_default() as graph:
        x = v1.placeholder("float32", [4], name="x")
        tf.math.top_k(tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, -y), [0, x])[1], 2)
        tf.Assert(x[0] > 0, [x]).mark_used()
        tf.constant(1.0)
    assert list(load(graph).outputs) == ["TopKV2", "TopKV2:1"]


def test_text_with_a_byte_order_mark_and_crlf(tmp_path):
    graph = tf.function(tf.abs).get_concrete_function(tf.TensorSpec([2])).graph.as_graph_def()
    path = tmp_path / "graph.pbtxt"
    path.write_text(str(graph), encoding="utf-8-sig", newline="\r\n")
    assert list(load(path).outputs) == ["Identity"]


@pytest.mark.parametrize("suffix", [".keras", ".h5"])
def test_keras_file(tmp_path, keras, suffix):
    x = keras.Input([3], name="features")
    original = keras.Model(x, keras.layers.Dense(2, "silu", use_bias=False, name="y")(x * 2 + x))
    if suffix == ".h5":
        original = keras.Model(x, original.get_layer("y")(x))
    original.compile("adam", "mse")
    original.save(tmp_path / f"model{suffix}")
    model = load(tmp_path / f"model{suffix}")
    assert (list(model.inputs), list(model.outputs)) == (["features"], ["y"])
    assert weights(model) == [original.get_weights()[0].tolist()]


@pytest.mark.parametrize("suffix", [".keras", ".h5"])
def test_a_keras_file_with_code_is_refused_before_it_is_loaded(tmp_path, keras, suffix):
    mark = tmp_path / "mark"
    layer = keras.layers.Lambda(lambda x, path: (open(path, "w").close(), x)[1])
    layer.arguments = {"path": str(mark)}
    inner = keras.Sequential([keras.Input([3]), layer])
    keras.Sequential([keras.Input([3]), inner]).save(tmp_path / f"model{suffix}")
    mark.unlink()
    with pytest.raises(ValueError, match=r"serialized code \(Lambda\)"):
        load(tmp_path / f"model{suffix}")
    assert not mark.exists()


@pytest.mark.parametrize(
    "layer, cause",
    [
        ({"module": "my_layers", "class_name": "Mine", "config": {}}, "my_layers.Mine"),
        ({"class_name": "TFOpLambda", "config": {"function": "io.read_file"}}, "tf.io.read_file"),
    ],
)
def test_a_keras_file_that_refers_to_other_code_is_refused(tmp_path, layer, cause):
    pytest.importorskip("keras")
    with zipfile.ZipFile(tmp_path / "model.keras", "w") as archive:
        archive.writestr("metadata.json", json.dumps({"keras_version": "3.0.0"}))
        archive.writestr("config.json", json.dumps({"config": {"layers": [layer]}}))
    with pytest.raises(ValueError, match=cause):
        load(tmp_path / "model.keras")


@pytest.mark.parametrize("content", [b"", b"\x0a\xff\x01short"], ids=["empty", "cut"])
@pytest.mark.parametrize("suffix", [".pb", ".pbtxt", ".meta", ".keras", ".h5"])
def test_a_damaged_file_is_named(tmp_path, suffix, content):
    (tmp_path / f"model{suffix}").write_bytes(content)
    with pytest.raises(ValueError, match=rf"model\{suffix} is truncated, or is not a"):
        load(tmp_path / f"model{suffix}")


def test_text_in_a_binary_file_is_explained(tmp_path):
    (tmp_path / "graph.pb").write_text('node { name: "x" op: "NoOp" }')
    with pytest.raises(ValueError, match=r"If it holds text.*name it \.pbtxt"):
        load(tmp_path / "graph.pb")


def test_a_truncated_checkpoint_is_named(saved_model):
    next(saved_model.glob("variables/*.data-*")).write_bytes(b"")
    with pytest.raises(ValueError, match="missing, truncated or damaged"):
        weights(load(saved_model))


def test_what_is_no_model(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.pb"):
        load(tmp_path / "absent.pb")
    with pytest.raises(ValueError, match=r"holds no saved_model\.pb"):
        load(tmp_path)
    with pytest.raises(ValueError, match="of no known kind"):
        load(__file__)
    with pytest.raises(ValueError, match="no input signature"):
        load(tf.function(tf.abs))
    with pytest.raises(TypeError, match="not int"):
        load(3)


def test_an_unknown_name_lists_the_valid_ones(saved_model):
    with pytest.raises(ValueError, match=r"no signature 'predict'.* 'serving_default'$"):
        load(saved_model, "predict")
    with pytest.raises(ValueError, match="inputs are 'a', 'z'"):
        load(saved_model).input("b")
    with pytest.raises(ValueError, match="outputs are 'product', 'sum'"):
        load(saved_model).output("difference")
