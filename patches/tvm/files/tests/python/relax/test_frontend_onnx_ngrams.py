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
"""ONNX's TfIdfVectorizer."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")

from tvm.relax.frontend.onnx.testing import check, parse


@pytest.mark.parametrize("mode, shortest", [("TF", 1), ("IDF", 2), ("TFIDF", 1)])
def test_rows_of_any_length(mode, shortest):
    model = parse(f"""(int32[B, N] x) => (float[] y) {{ y = TfIdfVectorizer <mode = "{mode}",
        min_gram_length = {shortest}, max_gram_length = 3, max_skip_count = 2,
        pool_int64s = [0, 2, 1, 1, 2, 0, 0, 1, 2], ngram_counts = [0, 2, 6],
        ngram_indexes = [3, 0, 4, 1, 2], weights = [0.5, 2.0, 3.0, 0.25, 7.0]> (x) }}""")
    draw = np.random.default_rng(0).integers
    check(model, *([draw(3, size=shape, dtype="int32")] for shape in [(3, 40), (1, 4), (2, 1)]))


if __name__ == "__main__":
    pytest.main([__file__])
