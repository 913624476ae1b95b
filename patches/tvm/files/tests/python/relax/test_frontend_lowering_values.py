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
"""Run-time integers in the importers' shared lowering."""

import numpy as np
import pytest

import tvm.testing
from tvm import relax
from tvm.relax.frontend import lowering
from tvm.relax.frontend.lowering import scalars
from tvm.relax.frontend.lowering.testing import assert_same, build, ramp, trace


def test_shape_arithmetic_stays_symbolic():
    def body(bb, x):
        n, m = lowering.dims(bb, x)
        shape = lowering.shape_tensor(bb, x, "int32")
        doubled = relax.op.multiply(shape, relax.const(2, "int32"))
        area = relax.op.reshape(relax.op.prod(shape), [1])
        found = lowering.ints(bb, relax.op.concat([relax.op.flip(doubled, 0), area]))
        assert all(map(scalars.same, found, [m * 2, n * 2, n * m]))
        return x

    assert "tensor_to_shape" not in trace(body, ["n", "m"]).script()


def test_known_elements_survive_beside_unread_ones():
    def body(bb, k):
        joined = relax.op.concat([lowering.const([7]), k, k])
        seven, first, second = lowering.ints(bb, joined)
        assert seven == 7 and scalars.same(first, second)
        return lowering.from_scalars(bb, [[seven, first], [second - 1, 0]])

    assert_same(build(body, ([1], "int64"))([-4]), np.array([[7, -4], [-5, 0]]))


def test_constants_are_worked_out_at_any_size():
    def body(bb, x):
        weight = relax.op.negative(relax.op.permute_dims(lowering.const(ramp(30, 20))))
        assert_same(lowering.constant(bb, weight), -ramp(30, 20).T)
        assert lowering.constant(bb, relax.op.add(x, x)) is None
        return x

    trace(body, [2])


def test_a_long_chain_needs_no_recursion():
    def body(bb, x):
        value = lowering.shape_tensor(bb, x)
        for _ in range(3000):
            value = bb.emit(relax.op.add(value, lowering.const(1)))
        assert scalars.same(lowering.integer(bb, value), lowering.dims(bb, x)[0] + 3000)
        return x

    trace(body, ["n"])


def test_scalar_arithmetic_follows_python_for_either_sign():
    operations = [
        (scalars.floordiv, np.floor_divide),
        (scalars.floormod, np.mod),
        (scalars.truncdiv, lambda a, b: int(a / b)),
        (scalars.truncmod, np.fmod),
        (scalars.minimum, min),
        (lambda a, b: scalars.floor(scalars.to_float(a) / scalars.to_float(b)), np.floor_divide),
        (
            lambda a, b: scalars.ceil(scalars.to_float(a) / scalars.to_float(b)),
            lambda a, b: -(-a // b),
        ),
    ]

    def body(bb, k):
        a, b = lowering.ints(bb, k)
        bb.require(scalars.not_equal(b, 0), "division by zero")
        return lowering.from_scalars(bb, [ours(a, b) for ours, _ in operations])

    run = build(body, ([2], "int64"))
    for a in (-7, -6, 0, 5):
        for b in (-3, -1, 2):
            expected = [python(a, b) for _, python in operations]
            assert run([a, b]).tolist() == expected
            assert [ours(a, b) for ours, _ in operations] == expected
    with pytest.raises(ValueError, match="division by zero"):
        run([1, 0])


def test_float_of_a_dim():
    def body(bb, x):
        size = lowering.cast(bb, lowering.shape_tensor(bb, x), "float32")
        scaled = relax.op.ceil(relax.op.multiply(size, relax.const(0.3, "float32")))
        (count,) = lowering.ints(bb, relax.op.astype(scaled, "int64"))
        return [
            lowering.from_scalars(bb, count),
            lowering.as_tensor(bb, scalars.to_float(count) / 8),
        ]

    assert "tensor_to_shape" not in trace(body, ["n"]).script()
    assert [value.item() for value in build(body, ["n"])(ramp(7))] == [3, 0.375]


def test_require_all_checks_contents():
    def body(bb, x):
        lowering.require_all(bb, relax.op.less(x, relax.const(3, "float32")), "too large")
        return x

    run = build(body, ["n"])
    assert_same(run(ramp(0)), ramp(0))
    assert_same(run(ramp(2)), ramp(2))
    with pytest.raises(ValueError, match="too large"):
        run(ramp(3))


def test_sizes_may_be_conformed_to_formulas_of_each_other():
    def body(bb, x, y):
        (n,), (m,) = lowering.dims(bb, x), lowering.dims(bb, y)
        shorter = bb.emit(relax.op.strided_slice(y, [0], [1], [m], assume_inbound=True))
        longer = bb.emit(relax.op.nn.pad(x, [1, 0]))
        return [lowering.conform(bb, a, [size], "sizes") for a, size in ((shorter, n), (longer, m))]

    shorter, longer = build(body, ["n"], ["m"])(ramp(2), ramp(3))
    assert_same(shorter, ramp(3)[1:])
    assert_same(longer, np.pad(ramp(2), (1, 0)))


if __name__ == "__main__":
    tvm.testing.main()
