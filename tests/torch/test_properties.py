"""Random slices, clamps, pads and recurrent layers, on both importers, against eager PyTorch.

Each example is compiled once and run at several sizes. ANYSHAPE_EXAMPLES sets their number.
"""

import math
import os

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional as F

from support.pytorch import check_export, dynamic_time
from tvm.relax.frontend.torch.testing import IMPORTERS, build, check, compare, load, noise

pytestmark = [pytest.mark.parametrize("importer", IMPORTERS), pytest.mark.filterwarnings("ignore")]
few = settings(max_examples=int(os.environ.get("ANYSHAPE_EXAMPLES", "4")))

SHAPES = [(11, 13), (1, 1), (2, 7), (5, 2), (0, 3), (4, 0), (12, 16)]
small = st.integers(-6, 6)
# A number is a constant, or (a, b, c) for (a * width + b) // c.
integers = small | st.tuples(st.sampled_from([1, -1]), small, st.integers(1, 3))


def value(number, x):
    if not isinstance(number, tuple):
        return number
    factor, offset, divisor = number
    total = factor * x.size(-1) + offset
    return total / divisor if isinstance(divisor, float) else total // divisor


def agree(importer, function, feeds):
    """The result is PyTorch's, or both raise an error. The first feed must be valid."""
    if importer == "export":
        return check_export(function, *feeds)
    run = build(load("fx", function, *feeds))
    for feed in feeds:
        try:
            function(*feed)
        except (IndexError, RuntimeError):
            with pytest.raises(ValueError):
                run(*feed)
        else:
            compare(run, function, feed)


bounds = st.none() | integers
slices = st.builds(slice, bounds, bounds, st.integers(1, 3))


@few
@given(st.tuples(slices | st.integers(-4, 4), st.sampled_from([..., None]), slices), st.booleans())
def test_slices(importer, key, writes):
    def function(x):
        def resolved(part):
            is_slice = isinstance(part, slice)
            return slice(value(part.start, x), value(part.stop, x), part.step) if is_slice else part

        y = x + 1
        part = y[tuple(map(resolved, key))]
        return (part.mul_(2), y) if writes else part

    agree(importer, function, [[noise(*shape)] for shape in SHAPES])


limits = (
    integers
    | st.sampled_from([0.5, -2.5, math.inf, math.nan])
    | st.tuples(st.sampled_from([1, -1]), small, st.just(4.0))
)


@few
@given(
    st.lists(st.none() | limits, min_size=2, max_size=2).filter(lambda pair: pair != [None, None]),
    st.sampled_from([torch.float32, torch.float64, torch.int32, torch.int64]),
    st.sampled_from([None, torch.float32, torch.int64]),
)
def test_clamps(importer, pair, dtype, tensor_type):
    def function(x, other):
        if tensor_type:
            return x.clamp(*(None if b is None else other + value(b, x) for b in pair))
        return x.clamp(*(value(bound, x) for bound in pair))

    def feed(rows, columns):
        x = noise(rows, columns)
        x = x.masked_fill(x > 6, math.nan) if dtype.is_floating_point else x
        return [x.to(dtype), noise(rows, 1, dtype=tensor_type)]

    agree(importer, function, [feed(*shape) for shape in SHAPES])


amounts = st.integers(-2, 4) | st.tuples(st.just(1), st.integers(-3, 3), st.integers(2, 4))


@few
@given(
    st.lists(amounts, min_size=4, max_size=4),
    st.sampled_from(["constant", "reflect", "replicate", "circular"]),
)
def test_pads(importer, pads, mode):
    def function(x):
        fill = x.size(1) / 2 if mode == "constant" else None
        widths = [value(amount, x) for amount in pads]
        # Where it crops, PyTorch's circular padding may leave elements unset.
        return F.pad(x, list(map(abs, widths)) if mode == "circular" else widths, mode, fill)

    agree(importer, function, [[noise(2, *shape)] for shape in SHAPES if all(shape)])


@few
@given(
    st.sampled_from([nn.LSTM, nn.GRU, nn.RNN]),
    st.integers(1, 2),
    st.fixed_dictionaries(dict.fromkeys(["bias", "batch_first", "bidirectional"], st.booleans())),
    st.booleans(),
)
def test_recurrent_layers(importer, kind, layers, options, has_state):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = kind(3, 5, layers, **options)

        def forward(self, x, h):
            state = (h, h * 2) if kind is nn.LSTM else h
            return self.layer(x, state if has_state else None)

    def feed(batch, length):
        # torch.export has no way to keep the length of an nn.RNN dynamic.
        length = 4 if (importer, kind) == ("export", nn.RNN) else length
        shape = (batch, length) if options["batch_first"] else (length, batch)
        return [noise(*shape, 3) / 4, noise(layers * (1 + options["bidirectional"]), batch, 5) / 8]

    torch.manual_seed(0)
    with dynamic_time():
        check(importer, Model(), feed(2, 6), feed(1, 1), feed(3, 40))
