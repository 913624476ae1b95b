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
"""ONNX's Loop and Scan."""

import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import check, noise, parse


def test_loop_with_a_run_time_count():
    model = parse("""(float[N] x, int64 n) => (float[] last, float[] steps) {
        last, steps = Loop(n, "", x) <body = b (int64 i, bool go, float[N] v)
            => (bool on, float[N] w, float[N] row) {
                on = Identity(go) f = Cast <to = 1> (i) w = Add(v, f) row = Sin(v) }> }""")
    check(model, [noise(3), 2], [noise(5), 6])


def test_loop_that_grows_until_its_body_stops_it():
    model = parse(
        """(float[N] x, bool c) => (float[] y) {
            y = Loop("", c, x) <body = b (int64 i, bool go, float[] v) => (bool on, float[] w) {
                w = Concat <axis = 0> (v, v) n = Size(w) on = Less(n, limit) }> }""",
        limit=20,
    )
    check(model, [noise(3), True], [noise(30), True], [noise(2), False])


@pytest.mark.parametrize("ways", ["0, 0", "1, 1", "1, 0"])
def test_scan_with_axes_and_directions(ways):
    model = parse(f"""(float[3] s, float[3, T] x, float[T] z) => (float[] last, float[] y) {{
        last, y = Scan(s, x, z) <num_scan_inputs = 2, scan_input_axes = [1, 0],
            scan_input_directions = [{ways}], scan_output_axes = [-1], scan_output_directions = [1],
            body = b (float[3] v, float[3] row, float k) => (float[3] w, float[3] out) {{
                t = Mul(v, k) w = Add(t, row) out = Tanh(w) }}> }}""")
    check(model, [noise(3), noise(3, 4), noise(4)], [noise(3), noise(3, 1), noise(1)])


if __name__ == "__main__":
    pytest.main([__file__])
