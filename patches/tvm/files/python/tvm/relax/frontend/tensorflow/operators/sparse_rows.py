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
"""Operators that keep some elements of each row, and return them as a sparse tensor."""

from __future__ import annotations

from tvm.relax import Expr, op

from ...lowering import Builder, cast, const, dims, from_scalars
from ...lowering.creation import iota
from ...lowering.gathering import checked_indices, gather_nd
from ...lowering.numeric import like
from ...lowering.ordering import cumulative, sort
from ...lowering.padding import pad
from ...lowering.reductions import largest
from ...lowering.reshaping import concat
from ...lowering.reverse_sequence import checked_lengths
from ...lowering.searching import search_sorted
from ...lowering.selection import nonzero
from ...lowering.slicing import narrow
from ..registry import operator

#: Whether an element belongs to the result, from whether it is in each of the two sets.
_SET_OPERATIONS = {
    "a-b": lambda a, b: op.logical_not(b),
    "b-a": lambda a, b: op.logical_not(a),
    "intersection": op.logical_and,
    "union": op.logical_or,
}


def _kept(bb: Builder, x: Expr, is_kept: Expr) -> list[Expr]:
    """The coordinates, values and shape of the kept elements, moved to the front of their rows."""
    *outer, _ = dims(bb, x)
    places = nonzero(bb, is_kept)
    counts = cumulative(bb, cast(bb, is_kept, "int64"), -1)
    columns = op.expand_dims(op.subtract(gather_nd(bb, counts, places), const(1)), 1)
    indices = concat(bb, [narrow(bb, places, 1, 0, len(outer)), columns], 1)
    return [indices, gather_nd(bb, x, places), from_scalars(bb, [*outer, largest(bb, counts)])]


def _starts_a_run(bb: Builder, x: Expr) -> Expr:
    *outer, size = dims(bb, x)
    previous = narrow(bb, pad(bb, x, [(0, 0)] * len(outer) + [(1, 0)]), -1, 0, size)
    return op.logical_or(op.not_equal(x, previous), op.equal(iota(bb, size), const(0)))


@operator("DenseToDenseSetOperation")
def _set_operation(bb: Builder, *sets: Expr, set_operation: str) -> list[Expr]:
    elements, _ = sort(bb, concat(bb, sets, -1))

    def is_in(members: Expr) -> Expr:
        table, _ = sort(bb, members)
        return op.less(*(search_sorted(bb, table, elements, right) for right in (False, True)))

    belongs = _SET_OPERATIONS[set_operation.lower()](*map(is_in, sets))
    return _kept(bb, elements, bb.emit(op.logical_and(belongs, _starts_a_run(bb, elements))))


@operator("CTCGreedyDecoder")
def _ctc_greedy_decoder(
    bb: Builder, logits: Expr, lengths: Expr, *, merge_repeated: bool, blank_index: int
) -> list[Expr]:
    time, batch, classes = dims(bb, logits)
    blank = checked_indices(bb, const(blank_index), classes)
    lengths = op.expand_dims(checked_lengths(bb, lengths, batch, time), 1)
    is_live = bb.emit(op.less(iota(bb, time), lengths))
    best = bb.emit(op.permute_dims(op.argmax(logits, 2)))
    is_kept = op.logical_and(is_live, op.not_equal(best, blank))
    if merge_repeated:
        is_kept = op.logical_and(is_kept, _starts_a_run(bb, best))
    scores = op.where(is_live, op.permute_dims(op.max(logits, 2)), like(logits, 0))
    return [*_kept(bb, best, bb.emit(is_kept)), op.negative(op.sum(scores, 1, keepdims=True))]
