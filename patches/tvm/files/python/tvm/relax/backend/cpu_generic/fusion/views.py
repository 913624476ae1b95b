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
"""Which element of its operand each data-movement operator reads."""

from collections.abc import Callable

from tvm import ir, relax, tirx

from ..builder import Int, int64
from ..graph import as_int, is_constant, operator_name, permutation, same_size, shape_of
from .affine import Affine, Index, offset_of


def source_index(call: relax.Expr, index: Index) -> Index | None:
    """Return the element of a call's first argument that is at `index` in its result.

    The result is None for other operators, and where no affine index says it.
    """
    view = _VIEWS.get(operator_name(call))
    return view(call, index) if view else None


def broadcast_index(tensor: relax.Expr, index: Index) -> Index:
    """Return the element of a tensor that broadcasting puts at `index`."""
    shape = shape_of(tensor)
    own = zip(index[len(index) - len(shape) :], shape)
    return [Affine() if is_constant(dim, 1) else position for position, dim in own]


def _broadcast_to(call: ir.Call, index: Index) -> Index | None:
    pairs = zip(reversed(shape_of(call.args[0])), reversed(shape_of(call)))
    is_clear = all(is_constant(dim, 1) or same_size(dim, wanted) for dim, wanted in pairs)
    return broadcast_index(call.args[0], index) if is_clear else None


def _permute_dims(call: ir.Call, index: Index) -> Index:
    positions = dict(zip(permutation(call), index))
    return [positions[axis] for axis in range(len(index))]


def _flip(call: ir.Call, index: Index) -> Index:
    axis, source = int(call.attrs.axis), list(index)
    source[axis] = index[axis].times(-1) + Affine(shape_of(call)[axis] - 1)
    return source


def _strided_slice(call: ir.Call, index: Index) -> Index | None:
    if not all(isinstance(argument, ir.Tuple) for argument in call.args[1:]):
        return None
    axes, begins, _, *steps = ([as_int(x) for x in argument.fields] for argument in call.args[1:])
    shape, source = shape_of(call.args[0]), list(index)
    for axis, begin, step in zip(axes, begins, steps[0] if steps else [1] * len(axes)):
        # The inferred size is wrong for a negative start that is assumed to be in bounds.
        is_wrong = call.attrs.assume_inbound and isinstance(begin, int) and begin < 0
        if is_wrong or not isinstance(step, int):
            return None
        first = (
            int64(begin) if call.attrs.assume_inbound else _first_taken(begin, step, shape[axis])
        )
        source[axis] = index[axis].times(step) + Affine(as_int(first))
    return source


def _first_taken(begin: Int, step: int, size: Int) -> Int:
    """Where a slice starts that is not empty."""
    if isinstance(begin, int) and begin >= 0:
        return begin if step > 0 else tirx.min(int64(begin), int64(size - 1))
    begin = int64(begin)
    from_front = begin + tirx.if_then_else(begin < 0, int64(size), int64(0))
    return tirx.max(from_front, 0) if step > 0 else tirx.min(from_front, int64(size - 1))


def _reshape(call: ir.Call, index: Index) -> Index | None:
    """See through a reshape that only splits axes, or adds and drops axes of size 1."""
    shape, source, begin = shape_of(call), [], 0
    for dim in shape_of(call.args[0]):
        end, size = begin, 1
        while not same_size(size, dim):
            if end == len(shape):
                return None
            end, size = end + 1, size * shape[end]
        source.append(offset_of(index[begin:end], shape[begin:end]))
        begin = end
    return source if all(is_constant(dim, 1) for dim in shape[begin:]) else None


_VIEWS: dict[str, Callable[[ir.Call, Index], Index | None]] = {
    "broadcast_to": _broadcast_to,
    "flip": _flip,
    "permute_dims": _permute_dims,
    "reshape": _reshape,
    "strided_slice": _strided_slice,
}
#: The names of the operators that `source_index` knows.
OPERATORS = tuple(_VIEWS)
