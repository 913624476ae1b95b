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
"""Fourier transforms, against TensorFlow."""

import pytest

tf = pytest.importorskip("tensorflow")

import tvm
from tvm.relax.frontend.tensorflow import from_tensorflow
from tvm.relax.frontend.tensorflow.testing import Random, check, trace

SIGNAL = Random(["n", "m"])


def test_spectrogram():
    check(lambda x: tf.abs(tf.signal.stft(x, 6, 2, pad_end=True)), SIGNAL)


@pytest.mark.parametrize("length", [8, 9])
def test_there_and_back(length):
    def function(x):
        spectrum = tf.signal.rfft(x, [length])
        parts = tf.math.real(spectrum), tf.math.imag(spectrum)
        return parts, tf.signal.irfft(tf.complex(*parts[::-1]), [length])

    check(function, SIGNAL)


def test_complex_signals_of_an_unknown_length():
    def function(x):
        signal = tf.complex(x, tf.abs(x))
        return tf.math.real(tf.signal.fft(signal)), tf.math.imag(tf.signal.ifft(signal))

    check(function, SIGNAL)


def test_other_operators_refuse_complex_tensors():
    concrete = trace(lambda x: tf.abs(tf.exp(tf.signal.rfft(x, [8]))), SIGNAL)
    with pytest.raises(tvm.error.OpNotImplemented, match="Exp on complex64 tensors"):
        from_tensorflow(concrete)
