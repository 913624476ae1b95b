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
"""Read a Keras 2 or Keras 3 model by tracing one inference call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from .function import read_function
from .model import Model

_PACKAGES = ("keras", "tf_keras")


def _keras_base(model: Any) -> type | None:
    bases = (base for base in type(model).__mro__ if base.__name__ == "Model")
    return next((base for base in bases if base.__module__.split(".")[0] in _PACKAGES), None)


def is_keras_model(model: Any) -> bool:
    """Tell without importing Keras, which is slow and may be absent."""
    return _keras_base(model) is not None


def read_keras_model(model: Any, shapes: Mapping[str, Sequence[Any]]) -> Model:
    """Trace `model`. One that does not declare its inputs gets float32 inputs of `shapes`."""
    if not isinstance(model, tf.__internal__.tracking.Trackable):
        raise ValueError("The Keras model does not use the TensorFlow backend")
    declared = getattr(model, "inputs", None)
    if declared:
        names = list(getattr(model, "input_names", None) or [x.name for x in declared])
        specs = [tf.TensorSpec(x.shape, x.dtype) for x in declared]
    elif shapes:
        names = [name.removesuffix(":0") for name in shapes]
        sizes = [[None if isinstance(d, str) else d for d in dims] for dims in shapes.values()]
        specs = [tf.TensorSpec(shape) for shape in sizes]
    else:
        raise ValueError(
            f"The Keras model {model.name!r} does not declare its inputs: give their shapes in "
            "shape_dict, or pass a tf.function that calls the model and has an input signature"
        )
    structure = getattr(model, "input", None) if declared else None
    if structure is None:
        structure = specs if len(specs) > 1 else specs[0]

    def infer(*tensors: Any) -> Any:
        return model(tf.nest.pack_sequence_as(structure, tensors), training=False)

    function = tf.function(infer).get_concrete_function(*specs)
    result = read_function(function, names)
    layers = getattr(model, "output_names", None) or []
    if len(set(layers)) == len(result.outputs) and not isinstance(
        function.structured_outputs, dict
    ):
        result.outputs = dict(zip(layers, result.outputs.values()))
    return result
