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
"""TfIdfVectorizer, which counts the n-grams of a vocabulary in rows of tokens."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from tvm.relax import Expr, op

from ...lowering import Builder, cast, const, dims
from ...lowering.broadcasting import broadcast_to
from ...lowering.creation import full
from ...lowering.reductions import reduce
from ...lowering.reshaping import concat
from ...lowering.scattering import scatter_elements
from ...lowering.slicing import Window, take_windows
from ..operands import choice
from ..registry import operator


def _occurrences(bb: Builder, tokens: Expr, grams: np.ndarray, distance: int) -> Expr:
    """How often each row of ``grams`` is in the last axis, with its tokens ``distance`` apart."""
    *rows, length = dims(bb, tokens)
    # With tokens that match nothing at the end, even the shortest row has something to sum.
    filler = full(bb, [*rows, (grams.shape[1] - 1) * distance + 1], int(grams.min()) - 1, "int64")
    tokens, starts = concat(bb, [tokens, filler], len(rows)), length + 1
    matches = []
    for place, wanted in enumerate(grams.T):
        seen = take_windows(bb, tokens, {len(rows): Window(place * distance, starts)})
        matches.append(op.equal(op.expand_dims(seen, -1), const(wanted)))
    found = cast(bb, functools.reduce(op.logical_and, matches), "float32")
    return reduce(bb, "sum", found, [len(rows)])


@operator("TfIdfVectorizer")
def _tf_idf_vectorizer(
    bb: Builder,
    x: Expr,
    *,
    max_gram_length: int,
    max_skip_count: int,
    min_gram_length: int,
    mode: str,
    ngram_counts: Sequence[int],
    ngram_indexes: Sequence[int],
    pool_int64s: Sequence[int],
    weights: Sequence[float] = (),
) -> Expr:
    counts_once, is_weighted = choice(
        {"TF": (False, False), "IDF": (True, True), "TFIDF": (False, True)}, mode, "mode"
    )
    if counts_once and len(set(ngram_indexes)) < len(ngram_indexes):
        raise NotImplementedError("in mode 'IDF', n-grams cannot share a column")
    tokens, rows = cast(bb, x, "int64"), dims(bb, x)[:-1]
    result, first = full(bb, [*rows, max(ngram_indexes) + 1], 0, "float32"), 0
    for n, (start, stop) in enumerate(itertools.pairwise([*ngram_counts, len(pool_int64s)]), 1):
        grams = np.array(pool_int64s[start:stop], "int64").reshape(-1, n)
        own, first = slice(first, first + len(grams)), first + len(grams)
        if not len(grams) or not min_gram_length <= n <= max_gram_length:
            continue
        distances = range(1, max_skip_count + 2) if n > 1 else [1]
        counts = functools.reduce(op.add, (_occurrences(bb, tokens, grams, d) for d in distances))
        if counts_once:
            counts = op.minimum(counts, const(1, "float32"))
        if is_weighted and weights:
            counts = op.multiply(counts, const(weights[own], "float32"))
        columns = broadcast_to(bb, const(ngram_indexes[own], "int64"), [*rows, len(grams)])
        result = scatter_elements(bb, result, columns, counts, len(rows), "add", negative=False)
    return result
