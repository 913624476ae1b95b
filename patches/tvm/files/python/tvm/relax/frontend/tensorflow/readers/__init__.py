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
"""Readers for the forms in which a TensorFlow model comes."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf

from .files import read_path
from .function import read_function
from .graph_def import read_graph_def
from .keras_model import is_keras_model, read_keras_model
from .meta_graph import no_signature
from .model import Model


def read(model: Any, signature: str, shapes: Mapping[str, Sequence[Any]]) -> Model:
    """Read whatever `from_tensorflow` accepts."""
    if isinstance(model, str | os.PathLike):
        return read_path(Path(model), signature, shapes)
    if isinstance(model, tf.compat.v1.GraphDef):
        return read_graph_def(model)
    if isinstance(model, tf.Graph):
        return read_graph_def(model.as_graph_def())
    if isinstance(model, tf.types.experimental.ConcreteFunction):
        return read_function(model)
    if isinstance(model, tf.types.experimental.PolymorphicFunction):
        if model.input_signature is None:
            raise ValueError(
                "The tf.function has no input signature: give it one, or pass the result of "
                "its get_concrete_function"
            )
        return read_function(model.get_concrete_function())
    if is_keras_model(model):
        return read_keras_model(model, shapes)
    if isinstance(getattr(model, "signatures", None), Mapping):
        if signature not in model.signatures:
            raise no_signature(signature, model.signatures)
        return read_function(model.signatures[signature])
    raise TypeError(
        "Expected a GraphDef, a tf.function, a ConcreteFunction, a Keras model or a path, "
        f"not {type(model).__name__}"
    )
