"""Programs on which TVM's stock PyTorch importers fail, or give a wrong result."""

import math

import pytest
import torch
from torch import nn

from support.pytorch import dynamic_time
from tvm.relax.frontend.torch.testing import check, noise

pytestmark = pytest.mark.filterwarnings("ignore")

ROUTES = {
    "decomposed": ("export", {}),
    "undecomposed": ("export", {"run_ep_decomposition": False}),
    "fx": ("fx", {}),
}


@pytest.mark.parametrize("route", ROUTES)
def test_static_programs(route):
    def programs(x, low):
        whole, with_nan = x.long(), x.masked_fill(x > 3, math.nan)
        return {
            "clamp_max ignored a positional bound": torch.clamp_max(x, 2.0),
            "clamp replaced NaN": with_nan.clamp(0, 6),
            "min won over max": x.clamp(5, 2),
            "integers were not promoted": whole.clamp(2.5, 3.5),
            "a missing bound was an infinite integer": whole.clamp(min=2),
            "the input was not broadcast": x.clamp(min=low),
            "a bound from a static shape": torch.clip(x, max=x.shape[0] / 2),
            "narrow took its length for an end": x.narrow(0, 1, 3),
            "a negative index": x[:, -1],
            "an integer index": x[1],
        }

    importer, options = ROUTES[route]
    check(importer, programs, [noise(4, 3), noise(2, 4, 3)], **options)


def test_dynamic_programs():
    def programs(x, table):
        n = x.shape[0]
        picked = x[torch.nonzero(x > 0, as_tuple=True)]
        return {
            # https://github.com/apache/tvm/pull/7712
            "bounds from a size": (x.clamp(0, n), x.clamp(-1, n / 8), x.clamp(max=n - 2)),
            # https://github.com/apache/tvm/issues/19579
            "clamp replaced NaN": x.sqrt().clamp(-0.25, 0.5),
            # https://github.com/apache/tvm/issues/9237
            "rows under a mask": x[x[:, 0] > 0],
            # https://github.com/apache/tvm/issues/15832
            "nonzero feeds other operators": (picked[:, None] * torch.tensor([1.0, 3.0])).sin(),
            # https://github.com/apache/tvm/pull/7549
            "a slice to another's length": table[:n] + x,
            # https://github.com/apache/tvm/issues/18442
            "squeeze dropped a long axis": x.squeeze(0),
            "two slices of one length": x[1:] - x[:-1],
        }

    check("export", programs, *([noise(n, 3), noise(12, 3)] for n in (4, 7)))


# https://github.com/apache/tvm/issues/18340
@pytest.mark.parametrize("kind, options", [(nn.GRU, {}), (nn.LSTM, {"proj_size": 2})])
def test_undecomposed_layers_return_their_states(kind, options):
    check("export", kind(3, 4, **options), [noise(5, 2, 3)], run_ep_decomposition=False)


def test_an_lstm_had_the_length_of_the_example():
    with dynamic_time():
        check("export", nn.LSTM(3, 4, batch_first=True), [noise(2, 5, 3)], [noise(2, 8, 3)])


def test_boxes_are_clipped_as_torchvision_does():
    def clip_boxes(boxes, image):
        height, width = image.shape[-2:]
        xs, ys = boxes[..., 0::2].clamp(min=0, max=width), boxes[..., 1::2].clamp(min=0, max=height)
        return torch.stack((xs, ys), dim=boxes.dim()).reshape(boxes.shape)

    for importer in ("export", "fx"):
        check(
            importer,
            clip_boxes,
            [noise(5, 4), noise(3, 4, 6)],
            [noise(0, 4), noise(3, 2, 3)],
            [noise(9, 4), noise(3, 7, 2)],
        )
