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
"""States whose batch the first step broadcasts against that of other tensors.

A model's initial state and its sequence each come with an unknown batch of their own. As traced,
the state's shape then changes, and no pipeline could compile the loop. But if the body treats
the state's rows alike, the state may as well be broadcast in front of the loop.
"""

from collections.abc import Sequence

from tvm import ir, relax

from . import broadcasting, scalars, slicing
from .builder import Builder
from .evaluation import operator_name
from .scalars import Int
from .subgraph import Subgraph, mentioned_variables
from .values import dims

_AXIS_ATTRIBUTES = ("axis", "axes")
# These can keep the size of the first axis while they mix its rows, and name no axis.
_MIXERS = ("attention", "batch_norm", "einsum", "gather_nd", "scatter", "tril", "triu")


def common_batch(
    bb: Builder,
    step: Subgraph,
    states: dict[int, tuple[relax.Expr, relax.Expr]],
    results: Sequence[relax.Expr],
) -> tuple[Int, list[int]] | None:
    """The batch that some states can start with, and their positions.

    ``states`` gives the initial and the next value at each position, and ``results`` is all that
    the step computes.
    """
    batches = {
        position: (dims(bb, initial)[0], dims(bb, following)[0])
        for position, (initial, following) in states.items()
        if initial.ty.ndim == following.ty.ndim > 0
    }
    growing = {p: sizes for p, sizes in batches.items() if not scalars.same(*sizes)}
    if not growing or not all(
        step.is_outer(new)
        and (scalars.same(old, 1) or broadcasting.covers(new, old))
        and _treats_rows_alike(bb, step, states[position][0], results)
        for position, (old, new) in growing.items()
    ):
        return None
    sizes = [new for _, new in growing.values()]
    widest = [a for a in sizes if all(broadcasting.covers(a, b) for b in sizes)]
    return (widest[0], list(growing)) if widest else None


def widen(bb: Builder, state: relax.Expr, batch: Int) -> relax.Expr:
    """A state with another batch."""
    for size in broadcasting.members(batch):
        fits = scalars.any_of(scalars.equal(size, 1), scalars.equal(size, batch))
        bb.require(fits, "the batch of a loop's state differs from that of its inputs")
    return broadcasting.broadcast_to(bb, state, [batch, *dims(bb, state)[1:]])


def restore(bb: Builder, final: relax.Expr, initial: relax.Expr, steps: Int) -> relax.Expr:
    """The final state, which keeps the initial batch if there was no step."""
    return slicing.narrow(
        bb, final, 0, 0, scalars.select(steps > 0, dims(bb, final)[0], dims(bb, initial)[0])
    )


def _treats_rows_alike(
    bb: Builder, step: Subgraph, state: relax.Expr, results: Sequence[relax.Expr]
) -> bool:
    """Whether all that happens to a state before it is broadcast, happens to each row alone."""
    batch, narrow = dims(bb, state)[0], {state}
    for binding in step.bindings_for(results):
        value, var = binding.value, binding.var
        if operator_name(value) == "shape_to_tensor" and set(scalars.variables(batch)) & set(
            mentioned_variables(value)
        ):
            return False
        if narrow.isdisjoint(mentioned_variables(value)):
            continue
        types = var.ty.fields if isinstance(var.ty, relax.TupleType) else [var.ty]
        if not all(_has_rows(ty) for ty in types) or _may_mix_rows(value):
            return False
        rows = scalars.unwrap(types[0].shape.values[0])
        if scalars.same(rows, batch):
            narrow.add(var)
        elif not (_is_stretch(value) or _is_elementwise(value)):
            return False
    return narrow.isdisjoint(results)


def _has_rows(ty: ir.Type) -> bool:
    return (
        isinstance(ty, relax.TensorType) and isinstance(ty.shape, relax.ShapeExpr) and ty.ndim > 0
    )


def _is_stretch(value: relax.Expr) -> bool:
    return operator_name(value) == "call_tir" and value.args[0].name_hint.startswith("stretch")


def _is_elementwise(value: relax.Expr) -> bool:
    return operator_name(value) in (
        "add",
        "subtract",
        "multiply",
        "divide",
        "where",
        "broadcast_to",
    )


def _may_mix_rows(value: relax.Expr) -> bool:
    if not isinstance(value, ir.Call) or _is_stretch(value):
        return False
    name = operator_name(value)
    if name == "strided_slice":
        return any(int(axis) % value.ty.ndim == 0 for axis in value.args[1].fields)
    if not name or name.startswith("call") or any(mixer in name for mixer in _MIXERS):
        return True
    first = value.args[0].ty
    ndim = (first.fields[0] if isinstance(first, relax.TupleType) else first).ndim
    for key in _AXIS_ATTRIBUTES:
        axes = getattr(value.attrs, key, ())
        if axes is None or any(
            a in (0, -ndim) for a in ([axes] if isinstance(axes, int) else axes)
        ):
            return True
    return False
