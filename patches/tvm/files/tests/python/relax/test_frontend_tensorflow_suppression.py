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
"""Non-max suppression, against TensorFlow."""

import pytest

tf = pytest.importorskip("tensorflow")

from tvm.relax.frontend.tensorflow.testing import Random, check


def test_suppression():
    def function(boxes, scores):
        given = {"boxes": boxes, "scores": scores, "max_output_size": 6, "iou_threshold": 0.1}
        padded = tf.raw_ops.NonMaxSuppressionV4(
            **given, score_threshold=0, pad_to_max_output_size=True
        )
        soft = tf.raw_ops.NonMaxSuppressionV5(**given, score_threshold=0.2, soft_nms_sigma=0.3)
        return tf.raw_ops.NonMaxSuppressionV2(**given), list(padded), list(soft)

    check(function, Random(["m", 4]), Random(["m"], low=-0.5, high=1))


@pytest.mark.parametrize("sets, pad_per_class", [(1, False), (3, True)])
def test_combined_suppression(sets, pad_per_class):
    def function(boxes, scores):
        options = {"pad_per_class": pad_per_class, "clip_boxes": not pad_per_class}
        return [
            list(
                tf.image.combined_non_max_suppression(boxes, scores, 3, total, 0.2, 0.5, **options)
            )
            for total in (4, 11)
        ]

    check(function, Random(["n", "m", sets, 4]), Random(["n", "m", 3]))
