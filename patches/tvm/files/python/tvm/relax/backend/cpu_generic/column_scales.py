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
"""Fold the constant factors after a product, such as a batch norm's, into its weights."""

import math

import numpy as np

from tvm import relax

from .graph import Graph, constant, element_type, operator_name, shape_of


def absorb_scales(graph: Graph, var: relax.Var, weights: np.ndarray) -> np.ndarray:
    """Return scaled weights, with which the caller must compute `var`. Columns are the last axis.

    The constants that multiply `var` and are added to it, column by column, become one bias.
    """
    if element_type(var) != "float32" or weights.ndim < 2:
        return weights
    scale, bias, last, count = np.ones(1), np.zeros(1), var, 0
    while (user := graph.only_user(last)) is not None:
        call = graph.call(user, "add", "subtract", "multiply", "divide")
        if call is None:
            break
        name, is_first = operator_name(call), call.args[0].same_as(last)
        values = graph.constant(call.args[is_first])
        if (
            values is None
            or not _is_for_columns(values, var)
            or (name == "divide" and not is_first)
        ):
            break
        values = values.ravel().astype("float64")
        if not np.isfinite(values).all() or (name == "divide" and not values.all()):
            break
        if name in ("multiply", "divide"):
            factor = values if name == "multiply" else 1 / values
            scale, bias = scale * factor, bias * factor
        elif name == "subtract":
            scale, bias = (scale, bias - values) if is_first else (-scale, values - bias)
        else:
            bias = bias + values
        last, count = user, count + 1
    if count < 2:
        return weights
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = weights * scale.astype("float32")
    if not np.isfinite(scaled).all():
        return weights
    graph.replace(last, relax.op.add(var, constant(bias.astype("float32"))))
    return scaled


def _is_for_columns(values: np.ndarray, product: relax.Var) -> bool:
    is_one_row = math.prod(values.shape[:-1]) == 1 and values.ndim <= product.ty.ndim
    return is_one_row and values.size in (1, shape_of(product)[-1])
