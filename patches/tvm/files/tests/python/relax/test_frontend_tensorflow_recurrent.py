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
# ruff: noqa: E402
"""The fused recurrent operators."""

import numpy as np
import pytest

tf = pytest.importorskip("tensorflow")

from tvm.relax.frontend.tensorflow.testing import Random, check, trace

UNITS = 3
SEQUENCE, STATE = Random(["m", "n", UNITS]), Random(["n", UNITS])


def weights(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype("float32")


@pytest.mark.parametrize("name", ["BlockLSTM", "BlockLSTMV2"])
def test_block_cells(name):
    def function(x, c, h):
        given = dict(zip(["wci", "wcf", "wco"], weights(3, UNITS)), cs_prev=c, h_prev=h)
        given.update(w=weights(2 * UNITS, 4 * UNITS), b=weights(4 * UNITS))
        given.update(use_peephole=True, cell_clip=1.5)
        sequence = getattr(tf.raw_ops, name)(seq_len_max=5, x=x, **given)
        gru = tf.raw_ops.GRUBlockCell(
            x=x[0],
            h_prev=h,
            w_ru=weights(2 * UNITS, 2 * UNITS),
            w_c=weights(2 * UNITS, UNITS),
            b_ru=weights(2 * UNITS),
            b_c=weights(UNITS),
        )
        return sequence.cs, sequence.h, list(tf.raw_ops.LSTMBlockCell(x=x[0], **given)), list(gru)

    check(function, SEQUENCE, STATE, STATE)


def test_two_bidirectional_cudnn_layers():
    """TensorFlow has no CPU kernel for cuDNN's operator, so a plain loop is the reference."""
    widths = [UNITS, UNITS, 2 * UNITS, 2 * UNITS]
    cells = [(weights(UNITS, n) / (i + 1), weights(UNITS, UNITS) * i) for i, n in enumerate(widths)]
    biases = weights(4, 2, UNITS)
    params = np.concatenate([w.ravel() for cell in cells for w in cell] + [biases.ravel()])

    def fused(x, h):
        options = {"rnn_mode": "rnn_tanh", "direction": "bidirectional"}
        return tf.raw_ops.CudnnRNN(input=x, input_h=h, input_c=0, params=params, **options)[:2]

    def plain(x, h):
        runs = []
        for index, ((to_input, to_state), bias) in enumerate(zip(cells, biases.sum(1))):
            rows = (tf.concat(runs[:2], 2) if index > 1 else x) @ to_input.T + bias
            step = lambda state, row: tf.tanh(row + state @ to_state.T)  # noqa: E731
            runs.append(tf.scan(step, rows, h[index], reverse=index % 2 == 1))
        return tf.concat(runs[2:], 2), tf.stack([run[i % 2 - 1] for i, run in enumerate(runs)])

    inputs = SEQUENCE, Random([4, "n", UNITS])
    check(plain, *inputs, export=lambda _: trace(fused, *inputs), tolerance=1e-4)
