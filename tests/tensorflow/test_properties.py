"""Operators with drawn attributes, each compiled once and compared at drawn sizes."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from support import noise, ramp
from support.tensorflow_functions import Compiled, unknown

RUNS = 6
BOUND, STRIDE = st.integers(-7, 7), st.sampled_from([1, 1, 2, 3, -1, -2, -5])


def lists(elements, length):
    return st.lists(elements, min_size=length, max_size=length)


@st.composite
def masks(draw, length):
    """All five masks of a StridedSlice, also with bits that others override."""
    drawn = {
        f"{name}_mask": draw(st.integers(0, 2**length - 1))
        for name in ("begin", "end", "new_axis", "shrink_axis")
    }
    return drawn | {"ellipsis_mask": draw(st.sampled_from([0, *(1 << i for i in range(length))]))}


@st.composite
def slice_bounds(draw, length, shrink_axis_mask):
    begin, end, strides = (draw(lists(item, length)) for item in (BOUND, BOUND, STRIDE))
    for position in range(length):
        if shrink_axis_mask >> position & 1:  # TensorFlow refuses a negative stride here
            begin[position], strides[position] = begin[position] // 3, abs(strides[position])
    return [np.int32(vector) for vector in (begin, end, strides)]


@pytest.mark.parametrize("form", ["static", "unknown dims", "run-time bounds"])
@settings(max_examples=20)
@given(st.data(), st.integers(1, 3), st.integers(3, 4))
def test_strided_slice(form, data, length, rank):
    options = data.draw(masks(length))
    bounds, shapes = (
        slice_bounds(length, options["shrink_axis_mask"]),
        lists(st.integers(0, 5), rank),
    )
    fixed = data.draw(bounds)

    def function(x, *given):
        return tf.strided_slice(x, *(given or fixed), **options)

    if form == "static":
        x = ramp(*data.draw(lists(st.integers(3, 5), rank)))
        Compiled(function, tf.TensorSpec(x.shape)).check(x)
        return
    vectors = [tf.TensorSpec([length], "int32")] * (3 if form == "run-time bounds" else 0)
    compiled = Compiled(function, unknown(rank), *vectors)
    for _ in range(RUNS):
        compiled.check(ramp(*data.draw(shapes)), *(data.draw(bounds) if vectors else []))


@settings(max_examples=4)
@given(st.data(), lists(st.integers(1, 4), 2), lists(st.integers(1, 3), 2), st.booleans())
def test_windows(data, kernel, steps, is_same):
    padding, weight = "SAME" if is_same else "VALID", noise(*kernel, 2, 3)

    def function(x):
        return (
            tf.nn.conv2d(x, weight, steps, padding),
            tf.nn.convolution(x, weight, padding=padding, dilations=steps),
            tf.nn.atrous_conv2d(x, weight, steps[0] + 1, padding),
            tf.nn.max_pool2d(x, kernel, steps, padding),
            tf.nn.avg_pool2d(x, kernel, steps, padding),
        )

    compiled = Compiled(function, tf.TensorSpec([None, None, None, 2]))
    for _ in range(RUNS):
        sizes = data.draw(lists(st.integers(1 if is_same else 13, 18), 2))
        compiled.check(noise(2, *sizes, 2))


@settings(max_examples=10)
@given(st.data(), st.integers(0, 2), st.integers(0, 2), st.integers(0, 2))
def test_gather(data, batch_dims, axis, index_rank):
    assume(batch_dims <= min(axis, index_rank))
    compiled = Compiled(
        lambda x, indices: tf.gather(x, indices, axis=axis, batch_dims=batch_dims),
        unknown(3),
        unknown(index_rank, "int32"),
    )
    for _ in range(RUNS):
        shape = data.draw(lists(st.integers(1, 4), 3))
        picked = shape[:batch_dims] + data.draw(lists(st.integers(0, 3), index_rank - batch_dims))
        indices = data.draw(lists(st.integers(0, shape[axis]), int(np.prod(picked))))
        compiled.check(ramp(*shape), np.int32(indices).reshape(picked))


@pytest.fixture(scope="module")
def array_writer():
    def function(rows, places):
        def step(i, array):
            return i + 1, array.write(places[i], rows[i] + array.read(0))

        array = tf.TensorArray(rows.dtype, 1, True, element_shape=[2])
        return tf.while_loop(lambda i, _: i < tf.size(places), step, [0, array])[1].stack()

    return Compiled(function, tf.TensorSpec([None, 2]), unknown(1, "int32"))


@settings(max_examples=30)
@given(st.lists(st.integers(0, 200), max_size=6))
def test_an_array_written_in_any_order(array_writer, places):
    array_writer.check(ramp(len(places), 2), np.int32(places))


def test_reducing_an_unknown_size_of_zero():
    def function(x):
        reducers = tf.reduce_sum, tf.reduce_prod, tf.reduce_max, tf.reduce_min, tf.reduce_mean
        return [f(x, 0) for f in reducers], tf.reduce_all(x > 0), tf.reduce_any(x > 0)

    compiled = Compiled(function, unknown(2))
    for rows in (2, 0):
        compiled.check(noise(rows, 3))
