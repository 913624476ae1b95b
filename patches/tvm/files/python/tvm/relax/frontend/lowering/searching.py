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
"""Binary search in sorted rows of any length."""

from tvm import relax, tirx
from tvm.script.ir_builder import tirx as T

from .builder import Builder
from .kernel import Flat, counter, emit_kernel
from .values import as_tensor, conform, dims


def search_sorted(
    bb: Builder, table: relax.Expr, x: relax.Expr, right: bool = False, dtype: str = "int64"
) -> relax.Expr:
    """NumPy's ``searchsorted``: where each element of ``x`` would go in a row of the table.

    Any leading axes of the table are those of ``x`` too.
    """
    x, (*outer, length) = as_tensor(bb, x), dims(bb, table)
    table = conform(bb, table, [*dims(bb, x)[: len(outer)], length], "the table has other rows")

    def body(rows: Flat, values: Flat, result: Flat) -> None:
        width = rows.shape[-1]
        low, high = counter(), counter()
        with T.serial(0, values.size()) as position:
            low[0], high[0] = tirx.const(0, "int64"), width
            start = position // tirx.max(values.size(len(outer)), 1) * width
            with T.While(low[0] < high[0]):
                middle = (low[0] + high[0]) // 2
                entry, value = rows[start + middle], values[position]
                with T.If(value < entry if right else tirx.Not(entry < value)):
                    with T.Then():
                        high[0] = middle
                    with T.Else():
                        low[0] = middle + 1
            result[position] = low[0].astype(dtype)

    return emit_kernel(bb, "search_sorted", body, [table, x], dims(bb, x), dtype)
