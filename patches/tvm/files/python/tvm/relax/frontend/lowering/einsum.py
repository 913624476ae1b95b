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
"""Einstein summation, as transposes and matrix products."""

import re
from collections import Counter
from collections.abc import Sequence

from tvm import relax, te

from . import scalars
from .broadcasting import broadcast_shapes, broadcast_to, matmul
from .builder import Builder
from .reshaping import permuted, reshape
from .values import as_tensor, conform, dims

# A letter, or the position of an axis of the ellipsis, counted from its end.
_Labels = list[str | int]


def einsum(bb: Builder, equation: str, operands: Sequence[relax.Expr]) -> relax.Expr:
    """NumPy's ``einsum``. The operands are multiplied from left to right."""
    tensors = [as_tensor(bb, x) for x in operands]
    terms, output = _parse(equation, [len(dims(bb, x)) for x in tensors])
    (x, labels), *others = [_diagonal(bb, x, term) for x, term in zip(tensors, terms)]
    for position, (y, other) in enumerate(others):
        later = {*output, *(label for _, term in others[position + 1 :] for label in term)}
        x, labels = _sum_but(bb, x, labels, later | set(other))
        y, other = _sum_but(bb, y, other, later | set(labels))
        x, labels = _contract(bb, x, labels, y, other, later)
    return _permute(bb, *_sum_but(bb, x, labels, set(output)), output)


def _parse(equation: str, ranks: list[int]) -> tuple[list[_Labels], _Labels]:
    left, arrow, right = "".join(equation.split()).partition("->")
    invalid = ValueError(f"the equation {equation!r} does not fit operands of the ranks {ranks}")

    def expand(term: str, hidden: int) -> _Labels:
        if hidden < 0 or not re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", term):
            raise invalid
        front, dots, back = term.partition("...")
        return [*front, *range(-hidden if dots else 0, 0), *back]

    texts = left.split(",")
    terms = [expand(text, rank - len(text.replace(".", ""))) for text, rank in zip(texts, ranks)]
    if len(texts) != len(ranks) or list(map(len, terms)) != ranks:
        raise invalid
    counts = Counter(label for term in terms for label in term)
    if not arrow:
        right = "..." + "".join(
            sorted(k for k, n in counts.items() if isinstance(k, str) and n == 1)
        )
    output = expand(right, sum(isinstance(label, int) for label in counts))
    if len(set(output)) < len(output) or not set(output) <= set(counts):
        raise invalid
    return terms, output


def _diagonal(bb: Builder, x: relax.Expr, labels: _Labels) -> tuple[relax.Expr, _Labels]:
    sizes = dict(zip(labels, dims(bb, x)))
    distinct = list(sizes)
    if distinct == labels:
        return x, labels

    def diagonal(data: te.Tensor) -> te.Tensor:
        shape = [data.shape[labels.index(label)] for label in distinct]
        return te.compute(shape, lambda *i: data(*(i[distinct.index(k)] for k in labels)))

    x = conform(bb, x, [sizes[label] for label in labels], "a diagonal needs equal sizes")
    return bb.emit_te(diagonal, x), distinct


def _sum_but(
    bb: Builder, x: relax.Expr, labels: _Labels, kept: set[str | int]
) -> tuple[relax.Expr, _Labels]:
    axes = [axis for axis, label in enumerate(labels) if label not in kept]
    return bb.emit(relax.op.sum(x, axes)) if axes else x, [k for k in labels if k in kept]


def _permute(bb: Builder, x: relax.Expr, labels: _Labels, order: _Labels) -> relax.Expr:
    return permuted(bb, x, [labels.index(label) for label in order])


def _contract(
    bb: Builder, a: relax.Expr, left: _Labels, b: relax.Expr, right: _Labels, kept: set[str | int]
) -> tuple[relax.Expr, _Labels]:
    batch = [label for label in left if label in right and label in kept]
    inner = [label for label in left if label in right and label not in kept]
    rows, columns = [k for k in left if k not in right], [k for k in right if k not in left]
    first, second = dict(zip(left, dims(bb, a))), dict(zip(right, dims(bb, b)))
    depth = broadcast_shapes(bb, [first[k] for k in inner], [second[k] for k in inner])

    def matrices(x: relax.Expr, labels: _Labels, one: _Labels, other: _Labels) -> relax.Expr:
        sizes = dict(zip(labels, dims(bb, x))) | dict(zip(inner, depth))
        order = batch + one + other
        x = _permute(bb, x, labels, order)
        if not all(map(scalars.same, dims(bb, x), (sizes[k] for k in order))):
            x = broadcast_to(bb, x, [sizes[k] for k in order])
        merged = [scalars.product(sizes[k] for k in group) for group in (one, other)]
        return reshape(bb, x, [sizes[k] for k in batch] + merged)

    product = matmul(bb, matrices(a, left, rows, inner), matrices(b, right, inner, columns))
    shape = dims(bb, product)[:-2] + [first[k] for k in rows] + [second[k] for k in columns]
    return reshape(bb, product, shape), batch + rows + columns
