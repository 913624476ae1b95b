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
"""The entry point: read a model, prepare its graph, and translate that into Relax."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import tvm
from tvm import relax

from .. import lowering
from .errors import NodeError
from .graph import Block
from .inputs import Shape, apply_shapes, input_variables, load_weights, weight_variables
from .passes import prepare
from .passes.prune import prune_assignments
from .readers import read
from .translator import Translator


def from_tensorflow(
    model: Any,
    shape_dict: Mapping[str, Shape] | None = None,
    outputs: str | Sequence[str] | None = None,
    *,
    signature: str = "serving_default",
    keep_params_in_input: bool = False,
) -> tvm.IRModule:
    """Import a TensorFlow model into Relax. Dims that are unknown stay symbolic.

    Parameters
    ----------
    model : Any
        A GraphDef, a ConcreteFunction, a ``tf.function`` with an input signature, a Keras model,
        or the path of a SavedModel folder or of a ``.pb``, ``.pbtxt``, ``.meta``, ``.keras`` or
        ``.h5`` file.
    shape_dict : Mapping[str, Sequence[int | str | None]], optional
        Shapes of inputs, by ``"name"`` or ``"name:0"``. They refine those in the graph. A dim is
        a size, None, or a name; dims of one name must be equal at run time. Naming a
        PlaceholderWithDefault makes it an input.
    outputs : Sequence[str], optional
        The tensors to return. By default, the model's own outputs.
    signature : str
        The signature to take from a SavedModel.
    keep_params_in_input : bool
        Make the weights further parameters of ``main``, with their values in its attribute
        ``params``. See :py:func:`tvm.relax.frontend.detach_params`.

    Returns
    -------
    mod : tvm.IRModule
        Its function ``main`` takes the inputs in the order of the placeholders or of the
        function's arguments, and returns one tensor or a tuple. The inputs and outputs of a
        SavedModel's signature are sorted by key.

    Raises
    ------
    tvm.error.OpNotImplemented
        If operators are not supported. All of them are listed.
    ValueError
        If the model or an argument is invalid, or a node cannot be translated exactly.
    """
    shapes = dict(shape_dict or {})
    source = read(model, signature, shapes)
    apply_shapes(source, shapes)
    names = [outputs] if isinstance(outputs, str) else outputs
    results = list(source.outputs.values() if names is None else map(source.output, names))
    if not results:
        raise ValueError("There is nothing to return: name at least one tensor in outputs")

    graph = Block.computing(list(source.inputs.values()), results, source.effects)
    prepare(graph, source.library)
    prune_assignments(graph)
    load_weights(source, graph)
    translator = Translator(graph)
    inputs = input_variables(source, graph)
    weights = weight_variables(graph) if keep_params_in_input else {}
    attrs: dict[str, Any] = {"num_input": len(inputs)}
    if weights:
        attrs["params"] = [tvm.runtime.tensor(node.attrs["value"]) for node in weights]

    bb = lowering.Builder()
    with bb.function("main", [*inputs.values(), *weights.values()], attrs):
        with bb.dataflow():
            values = translator.translate(bb, inputs | weights)
            for tensor, value in zip(graph.results, values):
                if not isinstance(value, relax.Expr):
                    raise NodeError(tensor.node, "its result is not a tensor, so it is no output")
            result = bb.emit_output(values[0] if len(values) == 1 else relax.Tuple(values))
        bb.emit_func_output(result)
    return relax.transform.DeadCodeElimination()(bb.get())
