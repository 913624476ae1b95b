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
"""Non-maximum suppression, whose number of results depends on the data."""

import math
from typing import Any

from tvm import relax, tirx
from tvm.script.ir_builder import tirx as T

from . import scalars
from .builder import Builder
from .creation import scalar_tensor
from .kernel import Flat, counter, emit_kernel
from .reshaping import concat, reshape
from .scalars import Int
from .selection import compress, nonzero
from .slicing import select, slice_axes
from .values import cast, conform, const, dims


def non_max_suppression(
    bb: Builder,
    boxes: relax.Expr,
    scores: relax.Expr,
    limit: Int,
    iou_threshold: Any,
    score_threshold: Any = -math.inf,
    soft_sigma: Any = 0.0,
) -> tuple[relax.Expr, relax.Expr]:
    """For each image and class, pick at most ``limit`` boxes that overlap little, best first.

    ``boxes`` is [images, count, 4], with two opposite corners for each, and ``scores`` is
    [images, classes, count]. The thresholds and ``soft_sigma`` are numbers or tensors of one
    element. If ``soft_sigma`` is positive, an overlap lowers a score instead of removing its box.

    Returns
    -------
    picked, scores : Expr, Expr
        A row of image, class and box for each pick, in int64, and its score, in float32.
    """
    boxes, scores = cast(bb, boxes, "float32"), cast(bb, scores, "float32")
    if len(dims(bb, scores)) != 3:
        raise ValueError(f"the scores must have rank 3, but have the shape {dims(bb, scores)}")
    images, classes, count = dims(bb, scores)
    boxes = conform(bb, boxes, [images, count, 4], "the boxes do not fit the scores")
    numbers = [
        scalar_tensor(bb, v, "float32") for v in (iou_threshold, score_threshold, soft_sigma)
    ]
    operands = [boxes, scores, scalar_tensor(bb, limit, "int64"), *numbers]
    table = emit_kernel(bb, "suppress", _suppress, operands, [images, classes, count, 2], "float64")
    indices, kept = (select(bb, table, 3, column) for column in (0, 1))
    is_picked = bb.emit(relax.op.greater_equal(indices, const(0, "float64")))
    places = nonzero(bb, is_picked)
    total = dims(bb, places)[0]
    picks = reshape(bb, cast(bb, compress(bb, indices, is_picked), "int64"), [total, 1])
    picked = concat(bb, [slice_axes(bb, places, {1: slice(2)}), picks], 1)
    return picked, reshape(bb, cast(bb, compress(bb, kept, is_picked), "float32"), [total])


def _held(value: tirx.Expr) -> tirx.Expr:
    """The value, computed once here. The simplifier would take minutes over it in one piece."""
    variable = Flat(T.decl_buffer([1], value.ty.dtype, scope="local"))
    variable[0] = value
    return variable[0]


def _overlap(boxes: Flat, a: tirx.Expr, b: tirx.Expr) -> tirx.Expr:
    """The intersection of two boxes over their union, or 0 if they do not meet."""
    areas, shared = [1.0, 1.0], 1.0
    for axis in range(2):
        ends = [[boxes[box * 4 + axis + k] for k in (0, 2)] for box in (a, b)]
        lows, highs = ([_held(pick(*pair)) for pair in ends] for pick in (tirx.min, tirx.max))
        areas = [area * (high - low) for area, low, high in zip(areas, lows, highs)]
        shared = _held(shared * tirx.max(_held(tirx.min(*highs) - tirx.max(*lows)), 0))
    return _held(tirx.Select(shared > 0, shared / (sum(areas) - shared), tirx.const(0, "float32")))


def _suppress(
    boxes: Flat, scores: Flat, limit: Flat, most: Flat, least: Flat, sigma: Flat, table: Flat
) -> None:
    """Fill each row of the table with pairs of a box and its score: the picks, and then -1.

    Behind the picks so far are the candidates that are left, in their first order.
    """
    _, classes, count = scores.shape
    picks, end, kept, best = (counter() for _ in range(4))
    with T.serial(0, scores.size(0, 2)) as row:
        first, image = _held(row * count), _held(row // tirx.max(classes, 1) * count)

        def offer(place: Flat, box: tirx.Expr, score: tirx.Expr) -> None:
            with T.If(score > least[0]), T.Then():
                table[2 * place[0] + 1] = score.astype("float64")
                table[2 * place[0]] = box.astype("float64")
                place[0] = place[0] + 1

        picks[0] = end[0] = first
        with T.serial(0, count) as box:
            offer(end, box, scores[first + box])
        with T.While(tirx.all(picks[0] < end[0], picks[0] - first < limit[0])):
            best[0] = picks[0]
            with T.serial(picks[0], end[0]) as i:
                best[0] = tirx.Select(table[2 * i + 1] > table[2 * best[0] + 1], i, best[0])
            winner, top = _held(table[2 * best[0]]), _held(table[2 * best[0] + 1])
            with T.serial(0, 2 * (best[0] - picks[0])) as i:
                table[2 * best[0] + 1 - i] = table[2 * best[0] - 1 - i]
            table[2 * picks[0]], table[2 * picks[0] + 1] = winner, top
            picks[0] = picks[0] + 1
            kept[0] = picks[0]
            with T.serial(picks[0], end[0]) as i:
                box = _held(table[2 * i].astype("int64"))
                score = _held(table[2 * i + 1].astype("float32"))
                overlap = _overlap(boxes, image + winner.astype("int64"), image + box)
                hard = tirx.Select(overlap > most[0], least[0], score)
                soft = score * tirx.exp(-0.5 / sigma[0] * overlap * overlap)
                offer(kept, box, _held(tirx.if_then_else(sigma[0] > 0, soft, hard)))
            end[0] = kept[0]
        with T.serial(picks[0], first + count) as i:
            table[2 * i] = scalars.to_expr(-1.0)
