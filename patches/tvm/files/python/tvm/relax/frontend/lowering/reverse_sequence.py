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
"""Reversing sequences that fill only the front of their axis."""

from tvm import relax, te, tirx

from .builder import Builder
from .values import as_tensor, axis_index, cast, conform, const, dims, from_scalars, require_all


def checked_lengths(
    bb: Builder, lengths: relax.Expr, batch: tirx.Expr, most: tirx.Expr
) -> relax.Expr:
    """The lengths of a batch of sequences as int64, each between 0 and ``most``."""
    lengths = conform(bb, cast(bb, lengths, "int64"), [batch], "expected one length a sequence")
    inside = relax.op.logical_and(
        relax.op.greater_equal(lengths, const(0, "int64")),
        relax.op.less_equal(lengths, from_scalars(bb, most)),
    )
    require_all(bb, inside, "the length of a sequence is negative or exceeds its axis")
    return lengths


def reverse_sequence(
    bb: Builder, x: relax.Expr, lengths: relax.Expr, time_axis: int, batch_axis: int
) -> relax.Expr:
    """Reverse the first ``lengths[i]`` steps of sequence ``i``, and leave the rest in place."""
    x = as_tensor(bb, x)
    shape = dims(bb, x)
    time_axis, batch_axis = (axis_index(axis, len(shape)) for axis in (time_axis, batch_axis))
    if time_axis == batch_axis:
        raise ValueError(f"axis {time_axis} is both the time and the batch")
    lengths = checked_lengths(bb, lengths, shape[batch_axis], shape[time_axis])
    return bb.emit_te(_reverse_sequence, x, lengths, time_axis, batch_axis)


def _reverse_sequence(x: te.Tensor, lengths: te.Tensor, time: int, batch: int) -> te.Tensor:
    def element(*index: tirx.Expr) -> tirx.Expr:
        step, length = index[time].astype("int64"), lengths[index[batch]]
        source = tirx.Select(step < length, length - 1 - step, step)
        return x(*index[:time], source, *index[time + 1 :])

    return te.compute(x.shape, element, name="reverse_sequence")
