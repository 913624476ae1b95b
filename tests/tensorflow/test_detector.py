"""The steps around a detector's network, on images of any size."""

import numpy as np
import tensorflow as tf

from support import noise
from support.tensorflow_functions import Compiled

SIDE, CELL = 32, 8


def letterbox(images):
    """Scale the longer side to SIDE and pad the other, and return the size that is image."""
    size = tf.cast(tf.shape(images)[1:3], "float32")
    kept = tf.cast(tf.round(size * SIDE / tf.reduce_max(size)), "int32")
    resized = tf.image.resize(images, kept) / 127.5 - 1
    return tf.image.pad_to_bounding_box(resized, 0, 0, SIDE, SIDE), tf.cast(kept, "float32")


def detect(images):
    pixels, kept = letterbox(images)
    heads = tf.nn.conv2d(pixels, noise(CELL, CELL, 3, 5) / CELL, CELL, "VALID")
    centers = np.float32(np.indices([SIDE // CELL] * 2).reshape(2, -1).T + 0.5) * CELL

    def pick(operands):
        image, head = operands[0], tf.reshape(operands[1], [-1, 5])
        reach = tf.exp(head[:, :4] / 2) * CELL
        boxes = tf.concat([centers - reach[:, :2], centers + reach[:, 2:]], 1)
        boxes = tf.clip_by_value(boxes, 0.0, tf.tile(kept, [2])) / SIDE
        scores = tf.sigmoid(head[:, 4])
        likely = tf.where(scores > 0.55)[:, 0]
        scores, order = tf.math.top_k(tf.gather(scores, likely), tf.minimum(tf.size(likely), 6))
        boxes = tf.gather(boxes, tf.gather(likely, order))
        boxes = tf.gather(boxes, tf.image.non_max_suppression(boxes, scores, 4, 0.3))
        count = tf.shape(boxes)[0]
        crops = tf.image.crop_and_resize(image[None], boxes, tf.zeros([count], "int32"), [3, 3])
        rows = tf.concat([boxes, tf.reduce_mean(crops, [1, 2])], 1)
        return tf.pad(rows, [[0, 4 - count], [0, 0]]), count

    return tf.map_fn(pick, (pixels, heads), fn_output_signature=(tf.float32, tf.int32))


def test_pre_and_post_processing():
    compiled = Compiled(detect, tf.TensorSpec([None, None, None, 3], "uint8"))
    for shape in [(2, 40, 27, 3), (1, 13, 19, 3), (3, 64, 64, 3)]:
        compiled.check(np.random.default_rng(0).integers(0, 256, shape, "uint8"))
