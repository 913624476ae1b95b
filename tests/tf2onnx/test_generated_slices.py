"""Generated StridedSlice nodes: every mask and sign, with constant and run-time bounds."""

import numpy as np
import tensorflow as tf
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from support import ramp
from support.conversion import check_function

BOUNDS = st.integers(-7, 7) | st.sampled_from([-(2**31), 2**31 - 1])
MASKS = ["begin_mask", "end_mask", "new_axis_mask", "shrink_axis_mask"]


@st.composite
def slices(draw):
    shape = draw(st.lists(st.integers(0, 5), min_size=1, max_size=3))
    length = draw(st.integers(1, len(shape) + 1))
    strides = st.sampled_from([1, 1, 2, -1, -1, -3])
    bounds = [
        np.int32(draw(st.lists(entries, min_size=length, max_size=length)))
        for entries in (BOUNDS, BOUNDS, strides)
    ]
    masks = {name: draw(st.just(0) | st.integers(0, 2**length - 1)) for name in MASKS}
    masks["ellipsis_mask"] = draw(st.sampled_from([0, 0, *(1 << i for i in range(length))]))
    return ramp(*shape), bounds, masks


@settings(max_examples=60)
@given(slices(), st.sets(st.integers(0, 2)), st.booleans(), st.sampled_from([10, 12, 13, 18]))
def test_strided_slice(runtime, case, at_run_time, is_static, opset):
    x, bounds, masks = case
    try:
        tf.strided_slice(x, *bounds, **masks)
    except tf.errors.InvalidArgumentError:
        assume(False)
    fed = sorted(at_run_time)

    def function(x, *values):
        given_now = dict(zip(fed, values, strict=True))
        return tf.strided_slice(x, *(given_now.get(i, bounds[i]) for i in range(3)), **masks)

    shapes = [x.shape if is_static else [None] * x.ndim, *(bounds[i].shape for i in fed)]
    check_function(function, shapes, runtime, [x, *(bounds[i] for i in fed)], opset=opset)
