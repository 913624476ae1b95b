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
"""Constant folding in NumPy. `FoldConstant` would compile a kernel for each operator."""

import math

from tvm import ir, relax

from ....frontend.lowering import evaluation
from .. import elementwise
from ..graph import Graph, constant, element_type, shape_of
from ..rewriting import Stage, rule

# A result may always have this many elements. A larger one must not outgrow its operands.
_SMALL = 4096


@rule(Stage.FOLD, *evaluation.OPERATOR_NAMES)
def fold(graph: Graph, var: relax.Var, call: ir.Call) -> relax.Expr | None:
    """Replace an operator on constants by its result."""
    shape = shape_of(var)
    if element_type(var) not in elementwise.TYPES or graph.is_written(var):
        return None
    if not all(isinstance(dim, int) for dim in shape):
        return None
    arguments = call.args[0].fields if isinstance(call.args[0], ir.Tuple) else call.args
    arrays = []
    for argument in arguments:
        if isinstance(argument.ty, relax.TensorType):
            array = graph.constant(argument)
            if array is None or element_type(argument) not in elementwise.TYPES:
                return None
            arrays.append(array)
    if math.prod(shape) > max(_SMALL, sum(array.size for array in arrays)):
        return None
    result = evaluation.evaluate_call(call, arrays)
    return None if result is None else constant(result)
