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
"""ONNX's RNN, GRU and LSTM."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")


from tvm.relax.frontend.onnx.testing import assert_close, build, check, noise, parse


def layer(name, attributes="", ways=1):
    rows = {"RNN": 1, "GRU": 3, "LSTM": 4}[name] * 4
    more = (", h, p", ", float[] c", ", c") if name == "LSTM" else ("", "", "")
    return parse(
        f"""(float[T, N, 3] x, int32[N] n, float[{ways}, N, 4] h)
            => (float[] y, float[] s{more[1]}) {{
            y, s{more[2]} = {name} <hidden_size = 4 {attributes}> (x, w, r, b, n, h{more[0]}) }}""",
        w=noise(ways, rows, 3),
        r=noise(ways, rows, 4) / 2,
        b=noise(ways, 2 * rows),
        p=noise(ways, 12),
    )


@pytest.mark.parametrize(
    "name, attributes, ways",
    [
        ("LSTM", ', direction = "bidirectional"', 2),
        ("LSTM", ", clip = 0.7, input_forget = 1", 1),
        ("GRU", ', direction = "reverse", linear_before_reset = 1', 1),
        (
            "GRU",
            ', activations = ["HardSigmoid", "ScaledTanh"],'
            " activation_alpha = [0.3, 0.8], activation_beta = [0.4, 1.5]",
            1,
        ),
        ("RNN", ', direction = "bidirectional", activations = ["Softsign", "Relu"]', 2),
    ],
)
def test_layer(name, attributes, ways):
    check(
        layer(name, attributes, ways),
        [noise(5, 3, 3), np.int32([5, 0, 2]), noise(ways, 3, 4)],
        [noise(2, 1, 3), np.int32([2]), noise(ways, 1, 4)],
        tolerance=1e-4,
    )


def test_batch_first_layout():
    def run(layout, x):
        body = f"y, s = GRU <hidden_size = 4, layout = {layout}> (x, w, r)"
        signature = "(float[A, B, 3] x) => (float[] y, float[] s)"
        model = parse(f"{signature} {{ {body} }}", w=noise(1, 12, 3), r=noise(1, 12, 4))
        return (build(model) if layout else check(model, [x], tolerance=1e-4))(x)

    y, state = run(0, noise(5, 2, 3))
    expected = [y.transpose(2, 0, 1, 3), state.transpose(1, 0, 2)]
    assert_close(run(1, noise(5, 2, 3).transpose(1, 0, 2).copy()), expected)


if __name__ == "__main__":
    pytest.main([__file__])
