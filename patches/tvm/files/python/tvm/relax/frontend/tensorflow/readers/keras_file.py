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
"""Load a ``.keras`` or ``.h5`` file, unless loading it could run code that the file chooses.

Keras's ``safe_mode`` is not enough: tf-keras ignores it for an ``.h5`` file. So the model's
configuration is inspected first, and only what belongs to Keras itself, or what the user has
registered with Keras in this process, is let through.
"""

from __future__ import annotations

import functools
import importlib
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf

# Layers and values that hold bytecode or a pickle, or that load something else.
_CODE = {"Lambda", "__lambda__", "TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer"}
_MODEL_PARTS = re.compile(
    r"(tf_)?keras(\.src)?(\.(activations|applications|backend|constraints|dtype_policies|engine"
    r"|initializers|layers|legacy|losses|metrics|mixed_precision|models|ops|optimizers|quantizers"
    r"|regularizers)(\..*)?)?"
)
# A TFOpLambda layer calls a TensorFlow function by its name. These modules only compute.
_ARITHMETIC = re.compile(
    r"tensorflow\.python\.(ops\.((gen_)?(array|bitwise|clip|image|linalg|manip|math|nn|sort"
    r"|special_math|spectral)_(ops|impl)\w*|(linalg|signal)\.\w+|tensor_getitem_override"
    r"|tensor_math_operator_overrides|override_binary_operator|weak_tensor_ops)"
    r"|framework\.(tensor_conversion|ops))"
)


def load_keras_file(path: Path) -> Any:
    """Load the model with the major version of Keras that saved it."""
    try:
        version, config = (_read_zip if path.suffix.lower() == ".keras" else _read_hdf5)(path)
    except (OSError, KeyError, ValueError, RecursionError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is truncated, or is not a saved Keras model: {error}") from error
    package = "keras" if version.startswith("3") else "tf_keras"
    try:
        keras = importlib.import_module(package)
    except ImportError as error:
        raise ImportError(f"{path} was saved by Keras {version}: install {package}") from error
    for entry in _entries(config):
        cause = _code_in(entry, keras)
        if cause:
            raise ValueError(
                f"{path} holds {cause}, so loading it could run code. If you trust the file, "
                "load it with Keras and pass the model"
            )
    try:
        return keras.models.load_model(str(path), compile=False, safe_mode=True)
    except Exception as error:
        raise ValueError(f"{package} cannot load {path}: {error}") from error


def _read_zip(path: Path) -> tuple[str, Any]:
    with zipfile.ZipFile(path) as archive:
        version = json.loads(archive.read("metadata.json"))["keras_version"]
        config = json.loads(archive.read("config.json"))
        if any(name.endswith(".npz") for name in archive.namelist()):
            raise ValueError("its weights are in NumPy's format, which can hold pickled code")
    return str(version), config


def _read_hdf5(path: Path) -> tuple[str, Any]:
    import h5py  # pylint: disable=import-outside-toplevel

    with h5py.File(path, "r") as file:
        if "model_config" not in file.attrs:
            raise ValueError("it has no model configuration, so it may hold only weights")
        version = file.attrs.get("keras_version", "2")
        config = json.loads(file.attrs["model_config"])
    return version.decode() if isinstance(version, bytes) else str(version), config


def _entries(config: Any) -> Iterator[dict[str, Any]]:
    pending = [config]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            yield value
            # The optimizer, losses and metrics are not loaded.
            is_model = value is config
            pending += [v for k, v in value.items() if not (is_model and k == "compile_config")]
        elif isinstance(value, list):
            pending += value


def _code_in(entry: dict[str, Any], keras: Any) -> str | None:
    kind, module, config = str(entry.get("class_name")), entry.get("module"), entry.get("config")
    if kind.rpartition(">")[2] in _CODE or "function_type" in entry:
        return f"serialized code ({kind if 'class_name' in entry else 'Lambda'})"
    if kind in ("TFOpLambda", "SlicingOpLambda") and isinstance(config, dict):
        name = str(config.get("function"))
        function = functools.reduce(lambda at, key: getattr(at, key, None), name.split("."), tf)
        if not _ARITHMETIC.fullmatch(str(getattr(function, "__module__", ""))):
            return f"a call of tf.{name}"
    if module is None or _MODEL_PARTS.fullmatch(str(module)):
        return None
    name = str(config if kind == "function" else entry.get("registered_name"))
    if keras.utils.get_registered_object(name) is not None:
        return None
    if kind == "function" and module == "builtins" and hasattr(keras.activations, name):
        return None
    return f"a reference to {module}.{name if kind == 'function' else kind}, which is not Keras's"
