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
"""ONNX's sequences and optional values."""

import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import check, noise, parse


def test_a_loop_fills_a_sequence():
    model = parse("""(float[N] x, int64 n, int64 at) => (float[] y, float[] z) {
        empty = SequenceEmpty()
        s = Loop(n, "", empty) <body = b (int64 i, bool go, seq(float[]) a)
            => (bool on, seq(float[]) grown) {
                on = Identity(go) f = Cast <to = 1> (i) t = Add(x, f)
                grown = SequenceInsert(a, t) }>
        fewer = SequenceErase(s, at)
        y = ConcatFromSequence <axis = 1, new_axis = 1> (fewer) z = SequenceAt(s, at) }""")
    run = check(model, [noise(3), 4, -2], [noise(2), 2, 0])
    with pytest.raises(ValueError, match="out of range"):
        run(noise(3), 2, 2)


def test_a_sequence_as_an_input_and_split_by_a_run_time_size():
    model = parse("""(seq(float[?]) s, int64 n) => (float[] y, int64[] count) {
        t = ConcatFromSequence <axis = 0> (s) parts = SplitToSequence(t, n)
        count = SequenceLength(parts) last = Constant <value_int = -1> ()
        y = SequenceAt(parts, last) }""")
    check(model, [(noise(2), noise(5)), 3], [(noise(4),), 2])


def test_a_sequence_as_an_output():
    model = parse(
        """(float[2, N] x) => (seq(float[]) y) {
            s = SplitToSequence <keepdims = 0> (x) t = ReduceSum(x, a) u = Squeeze(t, a)
            y = SequenceInsert(s, u, at) }""",
        a=[0],
        at=-1,
    )
    check(model, [noise(2, 3)])


def test_an_optional_that_is_empty_on_one_side():
    model = parse("""(bool c, float[N] x) => (bool y) {
        o = If(c) <then_branch = a () => (optional(float[N]) u) { u = Optional(x) },
                   else_branch = b () => (optional(float[N]) v) {
                       v = Optional <type: type_proto = float[N]> () }>
        y = OptionalHasElement(o) }""")
    check(model, [True, noise(2)], [False, noise(2)])


@pytest.mark.parametrize("split", ["x", "x, n"])
def test_an_output_whose_length_is_known_at_run_time(split):
    model = parse(
        f"(float[N, 2] x, int64 n) => (seq(float[]) y) {{ y = SplitToSequence({split}) }}"
    )
    run = check(model, [noise(7, 2), 3], [noise(1, 2), 1], [noise(300, 2), 2])
    assert run(noise(0, 2), 1) == [[]]


if __name__ == "__main__":
    pytest.main([__file__])
