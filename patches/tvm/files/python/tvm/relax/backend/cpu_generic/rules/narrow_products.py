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
"""Products of 16-bit floats that get no kernel as they are still sum in float32."""

from tvm import DataType, ir, relax

from ..contraction import (
    CONVOLUTIONS,
    TRANSPOSED_CONVOLUTIONS,
    as_float32,
    emit_like,
    is_supported,
    is_supported_convolution,
)
from ..graph import Graph, element_type, operator_name
from ..rewriting import Stage, rule


@rule(Stage.SIMPLIFY, "matmul", *CONVOLUTIONS, *TRANSPOSED_CONVOLUTIONS)
def _widen(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    has_kernel = is_supported if operator_name(call) == "matmul" else is_supported_convolution
    types = {element_type(tensor) for tensor in (call, *call.args)}
    if has_kernel(call) or types - {"float32"} not in ({"float16"}, {"bfloat16"}):
        return None
    operands = [as_float32(graph, x) for x in call.args]
    result = emit_like(graph, call, operands, out_dtype=DataType("float32"))
    return relax.op.astype(result, element_type(var))
