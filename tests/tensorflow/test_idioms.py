"""Functions of TensorFlow's Python API that expand into many operators, with unknown dims."""

import numpy as np
import pytest
import tensorflow as tf

from support import noise
from support.tensorflow_functions import Compiled

pytestmark = pytest.mark.slow


def greedy_decoding(x):
    """AutoGraph's form of a loop with a break, a growing array and a growing cache."""

    @tf.function
    def decode(table):
        tokens, cache = tf.TensorArray("int64", 0, dynamic_size=True), table[:1]
        for step in tf.range(tf.shape(table)[0]):
            tf.autograph.experimental.set_loop_options(
                shape_invariants=[(cache, tf.TensorShape([None, None]))]
            )
            token = tf.argmax(tf.reduce_sum(cache, 0) * table[step])
            tokens, cache = tokens.write(step, token), tf.concat([cache, table[token][None]], 0)
            if token == 0:
                break
        return tokens.stack(), cache

    return decode(x[0, :, :5, 0])


def counts(x):
    return tf.cast(tf.abs(x[0, :, 0, 0]) * 2, "int32")


IDIOMS = {
    "greedy_decoding": greedy_decoding,
    "repeat": lambda x: (tf.repeat(x, 2, 1), tf.repeat(x, counts(x), 1)),
    "sequence_mask": lambda x: tf.sequence_mask(counts(x)),
    "linspace": lambda x: tf.linspace(x[0, 0], x[0, 1], tf.shape(x)[1], axis=1),
    "meshgrid": lambda x: tf.meshgrid(x[0, 0, :, 0], x[0, :, 0, 0]),
    "eye": lambda x: tf.eye(tf.shape(x)[1], tf.shape(x)[2], tf.shape(x)[:1]),
    "statistics": lambda x: (tf.norm(x, 1, 2), tf.nn.moments(x, [1, 2]), tf.reduce_logsumexp(x, 1)),
    "sort": lambda x: (tf.sort(x, 1), tf.argsort(x, 2, "DESCENDING")),
    "tensordot": lambda x: (tf.tensordot(x, x[0], [[1, 2], [0, 1]]), tf.linalg.trace(x)),
    "softmax": lambda x: tf.nn.softmax(x, 1),
    "frame": lambda x: tf.signal.frame(x, 4, 3, pad_end=True, axis=1),
    "overlap_and_add": lambda x: tf.signal.overlap_and_add(x, 2),
    "vectorized_map": lambda x: tf.vectorized_map(lambda image: image[1] @ tf.eye(3), x),
    "boolean_mask": lambda x: tf.boolean_mask(x, x[0, :, :, 0] > 0, axis=1),
    "resize_with_pad": lambda x: tf.image.resize_with_pad(x, 8, 16),
    "crop_or_pad": lambda x: tf.image.resize_with_crop_or_pad(x, 8, 7),
    "central_crop": lambda x: tf.image.central_crop(x, 0.6),
    "rot90": lambda x: tf.image.rot90(x, tf.shape(x)[0]),
    "standardization": tf.image.per_image_standardization,
    "grayscale": lambda x: tf.image.convert_image_dtype(
        tf.image.rgb_to_grayscale(x), "uint8", True
    ),
    "sobel_edges": tf.image.sobel_edges,
    "padded_suppression": lambda x: tf.image.non_max_suppression_padded(
        tf.concat([x[:, :, 0, :2], x[:, :, 0, :2] + 2], 2), x[:, :, 1, 0], 4, 0.2, 0.0, True
    ),
    "bfloat16": lambda x: tf.cast(tf.nn.relu(tf.cast(x, "bfloat16")) * 2, "float32"),
    "bitcast": lambda x: tf.bitcast(x, "int32"),
}


@pytest.mark.parametrize("name", IDIOMS)
def test_idiom(name):
    compiled = Compiled(IDIOMS[name], tf.TensorSpec([None, None, None, 3]))
    for shape in [(2, 7, 10, 3), (1, 12, 5, 3)]:
        compiled.check(noise(*shape))


UNARY = """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Elu Erf Erfc Exp Expm1 Floor IsFinite
IsInf IsNan LeakyRelu Log Log1p Neg Reciprocal Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin
Sinh Softplus Softsign Sqrt Square Tanh""".split()
BINARY = """Atan2 DivNoNan FloorDiv FloorMod Maximum Minimum Mod MulNoNan NotEqual Pow RealDiv
SquaredDifference TruncateDiv Xdivy Xlog1py Xlogy""".split()
EDGES = np.float32([np.nan, np.inf, -np.inf, 0, -0.0, 1, -1, 0.5, -2.5, 3, 50, -50, 1e-20, 1e20])


@pytest.mark.parametrize("name", UNARY + BINARY)
def test_edge_values(name):
    kernel = getattr(tf.raw_ops, name)
    keys = [arg.name for arg in tf.Graph().op_def_for_type(name).input_arg]
    operands = [grid.ravel() for grid in np.meshgrid(*[EDGES] * len(keys))]
    specs = [tf.TensorSpec(x.shape) for x in operands]
    Compiled(lambda *xs: kernel(**dict(zip(keys, xs))), *specs).check(*operands)
