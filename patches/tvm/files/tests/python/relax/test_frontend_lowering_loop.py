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
"""Loops of the shared lowering."""

import numpy as np
import pytest

import tvm.testing
from tvm import relax
from tvm.relax import op
from tvm.relax.frontend.lowering import const, constant, dims, from_scalars, integer
from tvm.relax.frontend.lowering import tensor_list as tl
from tvm.relax.frontend.lowering.branch import branch
from tvm.relax.frontend.lowering.broadcasting import elementwise
from tvm.relax.frontend.lowering.loop import loop
from tvm.relax.frontend.lowering.loop_form import LOOP_ATTR
from tvm.relax.frontend.lowering.reshaping import concat
from tvm.relax.frontend.lowering.slicing import select, slice_axes
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp, trace

ONE, ZERO = const(1, "int32"), const(0, "int32")


def loops_of(body, *signatures):
    mod = relax.transform.DeadCodeElimination()(trace(body, *signatures))
    relax.analysis.well_formed(mod)
    return [f.attrs[LOOP_ATTR] for f in mod.functions.values() if LOOP_ATTR in f.attrs]


def running_sum(bb, x, reverse=False):
    def body(step, state, rows):
        total = bb.emit(op.add(state[0], rows[0]))
        return [total], [total]

    zeros = op.zeros(dims(bb, x)[1:], "float32")
    (last,), (sums,) = loop(bb, body, [zeros], scanned=[x], reverse=reverse)
    return last, sums


@pytest.mark.parametrize("reverse", [False, True])
def test_scan(reverse):
    run = build(lambda bb, x: running_sum(bb, x, reverse), ["t", "n"])
    order = slice(None, None, -1 if reverse else 1)
    for shape in [(5, 3), (0, 3), (1, 2), (4, 0), (5, 3), (100_000, 1)]:
        x = ramp(*shape) % 7
        last, sums = run(x)
        assert_same(last, x.sum(0))
        assert_same(sums, x[order].cumsum(0)[order])


def test_equal_loops_share_no_memory_after_inlining_and_merging():
    mod = trace(lambda bb, x, y: (running_sum(bb, x)[1], running_sum(bb, y)[1]), [3, 2], [3, 2])
    for transform in ("InlinePrivateFunctions", "EliminateCommonSubexpr", "FoldConstant"):
        mod = getattr(relax.transform, transform)()(mod)
    executable = relax.build(mod, "llvm", relax_pipeline=relax.get_pipeline("default"))
    main = relax.VirtualMachine(executable, tvm.cpu())["main"]
    inputs = [(ramp(3, 2) * k, -ramp(3, 2) * k) for k in (1, 2)]
    results = [main(*map(tvm.runtime.tensor, pair)) for pair in inputs]
    for pair, result in zip(inputs, results):
        for x, sums in zip(pair, result):
            assert_same(sums.numpy(), x.cumsum(0))


def test_condition_on_the_state_with_outputs():
    def halvings(bb, x):
        def body(step, state, rows):
            half = bb.emit(op.multiply(state[0], const(0.5, "float32")))
            return [half, op.add(state[1], ONE)], [half]

        above_one = lambda _, state: op.greater(op.max(state[0]), const(1, "float32"))  # noqa: E731
        (last, count), (halves,) = loop(bb, body, [x, ZERO], condition=above_one)
        return last, count, halves

    run = build(halvings, ["n"])
    for x, steps in [([8, 2], 3), ([1, 0, 0], 0), ([2**40], 40)]:
        x = np.float32(x)
        last, count, halves = run(x)
        assert_same(count, np.int32(steps))
        assert_same(last, x / 2**steps)
        assert_same(
            halves, np.float32([x / 2 ** (i + 1) for i in range(steps)]).reshape(-1, x.size)
        )


def test_state_and_rows_of_run_time_shapes():
    def doubling(bb, x, n):
        def body(step, state, rows):
            head = slice_axes(bb, x, {0: slice(None, integer(bb, op.min(op.add(n, n))))})
            return [concat(bb, [state[0], state[0]])], [head]

        (grown,), (heads,) = loop(bb, body, [x], count=integer(bb, n))
        return grown, heads

    run = build(doubling, ["m"], ([], "int64"))
    for n in (2, 0, -1, 1):
        grown, heads = run(ramp(5), np.int64(n))
        assert_same(grown, np.tile(ramp(5), 2 ** max(n, 0)))
        assert_same(heads, np.tile(ramp(5)[: 2 * max(n, 0)], (max(n, 0), 1)))


def tensorflow_style(bb, x, limit):
    """A counter, an invariant bound and weight, and lists for the input and two outputs."""
    length = dims(bb, x)[0]

    def body(_, state, rows):
        i, bound, weight, source, target, newest, total = state
        assert constant(bb, weight) == 2
        index = integer(bb, i)
        total = bb.emit(op.add(total, op.multiply(tl.read(bb, source, index), weight)))
        lists = tl.write(bb, target, index, total), tl.write(bb, newest, 0, total)
        return [op.add(i, ONE), bound, weight, source, *lists, total], []

    def condition(_, state):
        in_list = op.less(state[0], from_scalars(bb, length, "int32"))
        return op.logical_and(in_list, op.greater(op.add(state[1], ZERO), state[0]))

    state = [ZERO, limit, const(2, "float32"), tl.from_tensor(bb, x)]
    state += [tl.reserve(bb, size, "float32") for size in (length, 1)]
    final, _ = loop(bb, body, [*state, op.zeros([3], "float32")], condition=condition)
    return final[0], tl.stack(bb, final[4]), tl.stack(bb, final[5])


def test_while_loop_with_lists_becomes_one_scan():
    signatures = ["t", 3], ([], "int32")
    (form,) = loops_of(tensorflow_style, *signatures)
    assert (form["states"], len(form["backward"]), form["conditional"]) == (2, 1, False)
    run = build(tensorflow_style, *signatures)
    for length, limit in [(4, 9), (4, 2), (4, -1), (0, 3)]:
        x, steps = ramp(length, 3), max(min(length, limit), 0)
        sums = 2 * x.cumsum(0)
        sums[steps:] = 0
        count, stacked, newest = run(x, np.int32(limit))
        assert_same(count, np.int32(steps))
        assert_same(stacked, sums)
        assert_same(newest, 2 * x[:steps].sum(0, keepdims=True))


@pytest.mark.parametrize("starts", ["same test", "input"])
def test_condition_that_the_body_computes(starts):
    def onnx_style(bb, x, flag):
        length = from_scalars(bb, dims(bb, x)[0], "int32")

        def body(_, state, rows):
            following = bb.emit(op.add(state[1], ONE))
            row = select(bb, x, 0, integer(bb, state[1]))
            return [op.less(following, length), following], [row]

        first = flag if starts == "input" else op.less(ZERO, length)
        return loop(bb, body, [first, ZERO], count=2**63 - 1, condition=lambda _, s: s[0])[1][0]

    signatures = ["t", 2], ([], "bool")
    assert not loops_of(onnx_style, *signatures)[0]["conditional"]
    run = build(onnx_style, *signatures)
    assert_same(run(ramp(3, 2), True), ramp(3, 2))
    if starts == "input":
        assert_same(run(ramp(3, 2), False), ramp(0, 2))
        with pytest.raises(ValueError, match="out of range"):
            run(ramp(0, 2), True)
    else:
        assert_same(run(ramp(0, 2), True), ramp(0, 2))


def test_counter_that_is_compared_as_a_float():
    def count_to(bb, first, end):
        def condition(_, state):
            return op.less(op.astype(state[0], "float32"), op.astype(end, "float32"))

        return loop(bb, lambda _, s, r: ([s[0] + ONE], []), [first], condition=condition)[0][0]

    def from_zero(bb, end):
        return count_to(bb, ZERO, end)

    assert not any(form["conditional"] for form in loops_of(from_zero, ([], "int32")))
    run = build(from_zero, ([], "int32"))
    assert [run(np.int32(end)) for end in (-3, 0, 7)] == [0, 0, 7]
    with pytest.raises(ValueError, match="as float32"):
        run(np.int32(2**24 + 1))


@pytest.mark.parametrize("mixes_rows", [False, True])
def test_state_whose_batch_is_broadcast(mixes_rows):
    def accumulate(bb, x, start):
        def body(_, state, rows):
            kept = op.cumsum(state[0], 0) if mixes_rows else op.add(state[0], state[0])
            return [elementwise(bb, op.add, kept, rows[0])], []

        return loop(bb, body, [start], scanned=[x])[0][0]

    run = build(accumulate, ["t", "n", 2], ["m", 2])
    for t, n, m in [(2, 3, 3), (2, 3, 1), (2, 1, 3), (0, 3, 1)]:
        state = ramp(m, 2)
        for row in ramp(t, n, 2):
            state = (state.cumsum(0) if mixes_rows else 2 * state) + row
        assert_same(run(ramp(t, n, 2), ramp(m, 2)), state)
    with pytest.raises(ValueError, match=r"batch|broadcast"):
        run(ramp(1, 3, 2), ramp(2, 2))


def test_list_filled_backwards():
    def flip(bb, x):
        length = dims(bb, x)[0]

        def body(_, state, rows):
            i = bb.emit(op.subtract(state[0], ONE))
            row = select(bb, x, 0, length - 1 - integer(bb, i))
            return [i, tl.write(bb, state[1], integer(bb, i), row)], []

        state = [from_scalars(bb, length, "int32"), tl.reserve(bb, length, "float32")]
        return tl.stack(
            bb, loop(bb, body, state, condition=lambda _, s: op.greater(s[0], ZERO))[0][1]
        )

    assert len(loops_of(flip, ["t", 2])) == 1
    run = build(flip, ["t", 2])
    for length in (4, 0, 1):
        assert_same(run(ramp(length, 2)), ramp(length, 2)[::-1])


def test_list_that_is_read_and_written_under_a_branch():
    def fibonacci(bb, x):
        def body(step, state, rows):
            earlier = lambda back: tl.read(bb, state[0], step - back)  # noqa: E731
            (value,) = branch(
                bb, step < 2, lambda: [x], lambda: [elementwise(bb, op.add, earlier(1), earlier(2))]
            )
            return [tl.append(bb, state[0], value)], []

        empty = tl.reserve(bb, 0, "float32", [None])
        return tl.stack(bb, loop(bb, body, [empty], count=dims(bb, x)[0])[0][0])

    run = build(fibonacci, ["n"])
    for n in (6, 1, 6):
        assert_same(run(ramp(n)), np.outer(np.float32([1, 1, 2, 3, 5, 8][:n]), ramp(n)))


def test_nested_loops():
    def nested(bb, x):
        def body(step, state, rows):
            return [], [op.add(running_sum(bb, rows[0])[1], op.sum(x))]

        return loop(bb, body, [], scanned=[x])[1][0]

    run = build(nested, ["a", "b", 2])
    for x in (ramp(3, 4, 2), ramp(0, 2, 2), ramp(2, 1, 2)):
        assert_same(run(x), x.cumsum(1) + x.sum())


@pytest.mark.parametrize(
    "change, message",
    [(lambda x: op.astype(x, "int32"), "float32 to int32"), (op.sum, "rank 1 to 0")],
)
def test_state_keeps_its_type_and_rank(change, message):
    with pytest.raises(ValueError, match=message):
        trace(lambda bb, x: loop(bb, lambda _, s, r: ([change(s[0])], []), [x], count=2)[0], ["n"])


if __name__ == "__main__":
    tvm.testing.main()
