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


def test_two_axes():
    def function(x):
        spectrum = tf.signal.rfft2d(x, [4, 6])
        mixed = tf.signal.ifft2d(tf.signal.fft2d(tf.cast(x, "complex64")) * (1 - 2j))
        return tf.abs(spectrum), tf.signal.irfft2d(spectrum, [4, 6]), tf.math.imag(mixed)

    check(function, Random([2, "m", "k"]), tolerance=1e-4)


def test_cepstral_coefficients():
    check(tf.signal.mfccs_from_log_mel_spectrograms, Random(["n", "m", 8]))


def test_a_spectrum_is_rearranged_and_filtered():
    def function(x):
        spectrum = tf.transpose(tf.signal.rfft(x, [8]))[1:]
        filtered = tf.math.conj(spectrum) / (tf.exp(spectrum[:1] * 0.1j) + 3)
        joined = tf.concat([filtered, -spectrum], 1)
        return tf.math.real(joined), tf.math.imag(tf.reduce_sum(joined, 0)), tf.shape(joined)

    check(function, SIGNAL)


def test_other_operators_refuse_complex_tensors():
    concrete = trace(lambda x: tf.abs(tf.sqrt(tf.signal.rfft(x, [8]))), SIGNAL)
    with pytest.raises(tvm.error.OpNotImplemented, match="Sqrt on complex64 tensors"):
        from_tensorflow(concrete)
