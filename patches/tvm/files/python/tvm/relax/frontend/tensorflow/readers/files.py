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
"""Tell what a path holds, and read it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from google.protobuf import message, text_format
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from .graph_def import read_graph_def
from .keras_file import load_keras_file
from .keras_model import read_keras_model
from .meta_graph import read_checkpoint, read_saved_model
from .model import Model

_SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
_TEXT_HINT = ". If it holds text, as tf.io.write_graph writes by default, name it .pbtxt"


def read_path(path: Path, signature: str, shapes: Mapping[str, Sequence[Any]]) -> Model:
    """Read a SavedModel folder, a GraphDef file, a TF1 checkpoint or a Keras file."""
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder {path}")
    if path.is_dir():
        found = [path / name for name in _SAVED_MODEL_FILES if (path / name).is_file()]
        if not found:
            raise ValueError(f"{path} is not a SavedModel: it holds no saved_model.pb")
        return read_saved_model(_parse(found[0], SavedModel, "meta_graphs"), path, signature)
    suffix = path.suffix.lower()
    if suffix in (".keras", ".h5", ".hdf5"):
        return read_keras_model(load_keras_file(path), shapes)
    if suffix == ".meta":
        return read_checkpoint(_parse(path, MetaGraphDef, "graph_def"), path.with_suffix(""))
    if suffix not in (".pb", ".pbtxt"):
        raise ValueError(
            f"{path} is of no known kind: expected a .pb, .pbtxt, .meta, .keras or .h5 file, "
            "or a SavedModel folder"
        )
    try:
        return read_graph_def(_parse(path, GraphDef, "node"))
    except ProtoFileError:
        if path.name not in _SAVED_MODEL_FILES:
            raise
    return read_saved_model(_parse(path, SavedModel, "meta_graphs"), path.parent, signature)


class ProtoFileError(ValueError):
    """A file does not hold the expected protocol buffer."""


def _parse(path: Path, kind: Any, essential_field: str) -> Any:
    proto = kind()
    problem = f"{path} is truncated, or is not a TensorFlow {kind.DESCRIPTOR.name}"
    try:
        if path.suffix.lower() == ".pbtxt":
            text_format.Parse(path.read_text(encoding="utf-8-sig"), proto)
        else:
            proto.ParseFromString(path.read_bytes())
    except (message.DecodeError, text_format.ParseError, UnicodeError, RecursionError) as error:
        hint = _TEXT_HINT if path.suffix.lower() == ".pb" else ""
        raise ProtoFileError(f"{problem}: {str(error)[:200]}{hint}") from error
    # Protocol buffers skip unknown fields, so a message of another kind may parse as an empty one.
    if essential_field not in [field.name for field, _ in proto.ListFields()]:
        raise ProtoFileError(f"{problem}: it holds no graph")
    return proto
