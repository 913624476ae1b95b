"""Generated recurrent layers of Keras 2 and Keras 3."""

import importlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import flatten, noise
from support.conversion import check_function, operators

FLAGS = ["use_bias", "return_sequences", "return_state", "go_backwards"]


@st.composite
def layer_options(draw):
    kind = draw(st.sampled_from(["LSTM", "GRU", "SimpleRNN"]))
    options = {flag: draw(st.booleans()) for flag in FLAGS}
    options["activation"] = draw(st.sampled_from(["tanh", "relu", "softsign"]))
    if kind != "SimpleRNN":
        options["recurrent_activation"] = draw(st.sampled_from(["sigmoid", "hard_sigmoid"]))
        options["recurrent_dropout"] = draw(st.sampled_from([0.0, 0.5]))
    if kind == "GRU":
        options["reset_after"] = draw(st.booleans())
    return kind, options


@pytest.mark.parametrize("package", ["keras", pytest.param("tf_keras", marks=pytest.mark.slow)])
@settings(max_examples=15)
@given(layer_options(), st.booleans(), st.booleans(), st.booleans(), st.booleans())
def test_recurrent_layer(runtime, package, layer, both_ways, masked, with_state, is_static):
    kind, options = layer
    layers = importlib.import_module(package).layers
    rnn = getattr(layers, kind)(4, **options | ({"go_backwards": False} if both_ways else {}))
    rnn = layers.Bidirectional(rnn) if both_ways else rnn
    rnn(noise(1, 1, 3))
    rnn.set_weights([noise(*w.shape, seed=i) / 3 for i, w in enumerate(rnn.get_weights())])
    states = (1 + (kind == "LSTM")) * (1 + both_ways)

    def function(x, mask, state):
        initial = [state * (i + 1) for i in range(states)] if with_state else None
        result = rnn(x, mask=mask if masked else None, initial_state=initial)
        return list(result) if options["return_state"] else [result]

    def feed(batch, steps):
        mask = (noise(batch, steps) > 0) & (np.arange(batch) != 1)[:, None]
        return [noise(batch, steps, 3), mask, noise(batch, 4)]

    feeds = [feed(3, 5)] if is_static else [feed(3, 5), feed(1, 2)]
    shapes = (
        [x.shape for x in flatten(feeds)]
        if is_static
        else [[None, None, 3], [None, None], [None, 4]]
    )
    model = check_function(function, shapes, runtime, *feeds)
    is_fused = kind != "SimpleRNN" and options["activation"] != "softsign"
    assert ("Loop" not in operators(model)) == is_fused
