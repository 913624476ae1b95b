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
"""Tensors that are part of a library's read-only data.

A VM executable's constants are copied three times while its library is loaded. These are never
copied: the operating system maps the pages that are read, and shares them between processes.
"""

import contextlib
import hashlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tvm import ir
from tvm.runtime import Tensor

from ..stmt import AttrStmt

#: A function attribute: tensors, by `embedded_name`. A `call_extern` of the name gives the address.
EMBEDDED_TENSORS = "tirx.embedded_tensors"


def embedded_name(tensor: Tensor) -> str:
    """Return a name that only tensors with the same bytes share."""
    return f"embedded_{hashlib.sha256(_bytes(tensor).data).hexdigest()[:32]}"


@contextlib.contextmanager
def with_embedded_tensors(mod: ir.IRModule) -> Iterator[ir.IRModule]:
    """Yield a module that makes the LLVM code generator define its functions' embedded tensors.

    Parameters
    ----------
    mod : IRModule
        Lowered functions.
    """
    owners = [gvar for gvar, func in mod.functions_items() if EMBEDDED_TENSORS in func.attrs]
    if not owners:
        yield mod
        return
    tensors = {str(n): t for gvar in owners for n, t in mod[gvar].attrs[EMBEDDED_TENSORS].items()}
    with tempfile.TemporaryDirectory() as folder:
        # TIR's strings hold only text, which would be three times as long as the bytes.
        path = Path(folder, "embedded.ll")
        with path.open("wb") as file:
            for name in sorted(tensors):
                file.writelines(_definition(name, _bytes(tensors[name]).tobytes()))
        mod, first = mod.clone(), mod[owners[0]]
        body = AttrStmt(0, "pragma_import_llvm", ir.StringImm(str(path)), first.body)
        mod[owners[0]] = first.with_body(body)
        yield mod


def _bytes(tensor: Tensor) -> np.ndarray:
    return np.from_dlpack(tensor).reshape(-1).view("uint8")


def _definition(name: str, data: bytes) -> Iterator[bytes]:
    yield f'@{name}.data = private constant [{len(data)} x i8] c"'.encode()
    yield data.replace(b"\\", b"\\5C").replace(b'"', b"\\22")
    yield b'", align 64\n'
    yield f"define linkonce_odr hidden ptr @{name}() {{ ret ptr @{name}.data }}\n".encode()
