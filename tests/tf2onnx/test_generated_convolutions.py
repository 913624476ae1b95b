"""Generated dilated convolutions, and convolutions between SpaceToBatchND and BatchToSpaceND."""

import numpy as np
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from support import noise, ramp
from support.conversion import check_function, operators


def vectors(length, low, high):
    return st.lists(st.integers(low, high), min_size=length, max_size=length)


@settings(max_examples=25)
@given(
    st.data(), st.integers(1, 3), st.sampled_from(["SAME", "VALID", "causal"]), st.integers(9, 18)
)
def test_dilated_convolution_is_one_conv(runtime, data, rank, padding, opset):
    sizes, rates = data.draw(vectors(rank, 1, 3)), data.draw(vectors(rank, 1, 3))
    rates[0] += 1
    is_depthwise = rank == 2 and data.draw(st.booleans())
    kernel = noise(*sizes, 2, 3)
    spans = [(size - 1) * rate for size, rate in zip(sizes, rates, strict=True)]

    def function(x):
        if padding == "causal":
            x = tf.pad(x, [[0, 0], *([span, 0] for span in spans), [0, 0]])
        mode = padding.replace("causal", "VALID")
        if is_depthwise:
            return tf.nn.depthwise_conv2d(x, kernel, [1] * 4, mode, dilations=rates)
        return tf.nn.convolution(x, kernel, padding=mode, dilations=rates)

    feeds = [[noise(n, *(span + n + 1 for span in spans), 2)] for n in (1, 2)]
    model = check_function(function, [[None] * (rank + 1) + [2]], runtime, *feeds, opset=opset)
    assert set(operators(model)) <= {"Conv", "Transpose", "Squeeze", "Unsqueeze"}


@settings(max_examples=25)
@given(st.data(), st.integers(1, 3), st.booleans(), st.booleans(), st.integers(11, 18))
def test_blocks(runtime, data, rank, at_run_time, with_convolution, opset):
    block = np.int32(data.draw(vectors(rank, 1, 3)))
    paddings, crops = (np.int32([data.draw(vectors(2, 0, 1)) for _ in block]) for _ in range(2))
    if with_convolution:
        dtype, counts, stride = (
            "float32",
            data.draw(vectors(rank, 4, 5)),
            data.draw(st.integers(1, 2)),
        )
    else:
        dtype = data.draw(st.sampled_from(["float16", "int8", "int16", "int64"]))
        counts = data.draw(vectors(rank, 2, 3))
    x = (ramp(2, *(block * counts - paddings.sum(1)), 2) % 7).astype(dtype)

    def function(x, paddings=paddings, crops=crops):
        y = tf.space_to_batch_nd(x, block, paddings)
        if with_convolution:
            y = tf.nn.convolution(y, noise(*[2] * rank, 2, 2), stride)
        return y, tf.batch_to_space(y, block, crops)

    feed = [x, paddings, crops] if at_run_time else [x]
    shapes = [[None] * (rank + 1) + [2], [rank, 2], [rank, 2]][: len(feed)]
    check_function(function, shapes, runtime, feed, opset=opset)
