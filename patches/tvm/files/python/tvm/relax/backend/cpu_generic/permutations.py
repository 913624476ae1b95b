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
"""Tensors whose axes are in another order."""

from collections.abc import Sequence

import numpy as np

from tvm import relax

from .graph import Graph, constant, has_shapes, permutation


def inverse(axes: Sequence[int]) -> list[int]:
    """Return the permutation that undoes another."""
    return sorted(range(len(axes)), key=axes.__getitem__)


def unpermuted(graph: Graph, tensor: relax.Expr) -> tuple[relax.Expr, list[int] | None]:
    """Return the operand and the axes of a `permute_dims`, or any other tensor and None."""
    call = graph.call(tensor, "permute_dims")
    return (
        (tensor, None)
        if call is None or not has_shapes(call)
        else (call.args[0], permutation(call))
    )


def permuted(graph: Graph, tensor: relax.Expr, axes: Sequence[int]) -> relax.Expr:
    """Permute a tensor, after adding axes in front as broadcasting does, with the least work."""
    added = len(axes) - tensor.ty.ndim
    if (values := graph.constant(tensor)) is not None:
        return constant(np.expand_dims(values, tuple(range(added))).transpose(axes))
    if added:
        tensor = graph.emit(relax.op.expand_dims(tensor, list(range(added))))
    tensor, earlier = unpermuted(graph, tensor)
    axes = [earlier[axis] for axis in axes] if earlier else list(axes)
    return tensor if axes == sorted(axes) else graph.emit(relax.op.permute_dims(tensor, axes))


def relaid(graph: Graph, tensor: relax.Expr, layout: str, wanted: str) -> relax.Expr:
    """Bring a tensor from one layout, such as "NCHW", into another."""
    return permuted(graph, tensor, [layout.index(name) for name in wanted])
