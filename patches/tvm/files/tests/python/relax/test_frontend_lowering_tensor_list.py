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
"""Tensor lists of the shared lowering."""

import numpy as np
import pytest

import tvm.testing
from tvm.relax import op
from tvm.relax.frontend.lowering import dims, integer
from tvm.relax.frontend.lowering import tensor_list as tl
from tvm.relax.frontend.lowering.loop_form import repeat
from tvm.relax.frontend.lowering.slicing import select, slice_axes
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp

INDEX = ([], "int64")


def test_versions_of_a_list_are_independent():
    def fork(bb, x, i):
        blank = tl.reserve(bb, dims(bb, x)[0], "float32")
        first = tl.write(bb, blank, integer(bb, i), x)
        others = tl.write(bb, first, 0, op.negative(x)), tl.write(bb, blank, 0, x)
        return [tl.stack(bb, version) for version in (first, *others)]

    run = build(fork, ["n"], INDEX)
    for n, i in [(3, 2), (3, 1), (130, 129), (1, 0)]:
        expected = np.zeros((3, n, n), "float32")
        expected[:2, i] = ramp(n)
        expected[1:, 0] = -ramp(n), ramp(n)
        assert_same(np.stack(run(ramp(n), i)), expected)
    for i in (-1, 3):
        with pytest.raises(ValueError, match="out of range for a list"):
            run(ramp(3), i)


def test_long_list():
    def replace_row(bb, x, i):
        changed = tl.write(
            bb, tl.from_tensor(bb, x), integer(bb, i), op.zeros([1], "float32"), True
        )
        return tl.stack(bb, changed)

    run = build(replace_row, ["n", 1], INDEX)
    assert_same(run(ramp(20_000, 1), 20_001), np.pad(ramp(20_000, 1), [(0, 2), (0, 0)]))


@pytest.mark.parametrize("length", [3, "n"])
def test_insert_erase_and_resize(length):
    def edit(bb, x, i):
        i = integer(bb, i) if length == "n" else 1
        rows = tl.from_tensor(bb, x)
        rows = rows if length == "n" else tl.from_items(bb, tl.items(bb, rows))
        return (
            tl.stack(bb, tl.insert(bb, rows, i, op.negative(select(bb, x, 0, 0)))),
            tl.stack(bb, tl.erase(bb, rows, i)),
            tl.stack(bb, tl.resize(bb, tl.resize(bb, rows, i), 4)),
        )

    x = ramp(3, 2)
    inserted, erased, resized = build(edit, [length, 2], INDEX)(x, 1)
    assert_same(inserted, np.insert(x, 1, -x[0], 0))
    assert_same(erased, np.delete(x, 1, 0))
    assert_same(resized, np.pad(x[:1], [(0, 3), (0, 0)]))


def test_elements_of_different_lengths():
    def prefixes(bb, x, join):
        count = dims(bb, x)[0]

        def add_prefix(step, state):
            earlier = tl.TensorList("float32", None, (None, 2), tl.Slots(state[0]), count)
            prefix = slice_axes(bb, x, {0: slice(None, step)})
            return [tl.to_slots(bb, tl.write(bb, earlier, step, prefix))], []

        start = tl.to_slots(bb, tl.reserve(bb, count, "float32"))
        (array,), _ = repeat(bb, count, [start], add_prefix)
        ragged = tl.TensorList("float32", None, (None, 2), tl.Slots(array), count)
        return join(bb, ragged)

    run = build(lambda bb, x: prefixes(bb, x, tl.concat), ["n", 2])
    for n in (5, 0, 1):
        x = ramp(n, 2)
        assert_same(run(x), np.concatenate([x[:i] for i in range(n)] or [x]))
    with pytest.raises(RuntimeError, match="mismatch"):
        build(lambda bb, x: prefixes(bb, x, tl.stack), ["n", 2])(ramp(3, 2))


if __name__ == "__main__":
    tvm.testing.main()
