"""The loops that PyTorch users write reach the loop compiler."""

import pytest
import torch
from torch import nn
from torch._higher_order_ops.scan import scan
from torch._higher_order_ops.while_loop import while_loop

from support import check, noise
from support.loops import compiled_runner
from tvm.relax.frontend.torch import from_exported_program


class ScannedCell(nn.Module):
    def __init__(self):
        super().__init__()
        self.gates, self.norm = nn.Linear(5 + 18, 2 * 18), nn.LayerNorm(18)

    def forward(self, x):
        def step(h, row):
            keep, news = self.gates(torch.cat([row, h], 1)).chunk(2, 1)
            h = torch.lerp(h, nn.functional.gelu(self.norm(news)), keep.sigmoid())
            return h, h.clone()

        return scan(step, x.new_zeros(x.shape[1], 18), x)


class CountedWhile(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(5, 5)

    def forward(self, x):
        def step(i, h):
            return i + 1, torch.tanh(self.linear(h) + x[0])

        return while_loop(lambda i, _: i < x.shape[0], step, (torch.tensor(0), x[0] * 2))[1]


@pytest.mark.parametrize("make", [ScannedCell, CountedWhile])
def test_own_loops(make):
    torch.manual_seed(0)
    model = make().eval().requires_grad_(False)
    dynamic = dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)
    program = torch.export.export(model, (torch.zeros(4, 3, 5),), dynamic_shapes=(dynamic,))
    run = compiled_runner(from_exported_program(program))
    check(run, lambda x: model(torch.from_numpy(x)), [noise(2, 7, 5)], [noise(6, 2, 5)])
